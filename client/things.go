package client

import (
	"cmp"
	"context"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/completeness"
	"github.com/auditapi/auditapi/internal/keyset"
)

// things returns a read of a list of things that change, which comes in the order of their member "seq".
func things[T any](c *Client, path string, seqOf func(T) int64) CompletenessRead[T] {
	l := list[T]{client: c, path: path, query: url.Values{}, decode: func(d *decoder, thing *T) {
		if err := json.Unmarshal(d.value(), thing); err != nil || seqOf(*thing) == 0 {
			d.fail("has an item that is malformed or lacks its seq")
		}
	}}
	return CompletenessRead[T]{source: completeness.Source[T]{
		Name: l.name(),
		Fetch: func(ctx context.Context, r completeness.Request) (completeness.Page[T], error) {
			return l.page(ctx, keyset.MaxLimit, r)
		},
		Compare: func(a, b T) int { return cmp.Compare(seqOf(a), seqOf(b)) },
		Key:     func(thing T) any { return map[string]int64{"seq": seqOf(thing)} },
	}}
}
