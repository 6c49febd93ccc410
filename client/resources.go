package client

import (
	"cmp"
	"context"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/completeness"
	"github.com/auditapi/auditapi/internal/keyset"
)

// resources returns a read of a list of resources that change, which comes in the order of their member "seq".
func resources[T any](c *Client, path string, seqOf func(T) int64) CompletenessRead[T] {
	l := list[T]{client: c, path: path, query: url.Values{}, decode: func(d *decoder, resource *T) {
		if err := json.Unmarshal(d.value(), resource); err != nil || seqOf(*resource) == 0 {
			d.fail("has an item that is malformed or lacks its seq")
		}
	}}
	return CompletenessRead[T]{source: completeness.Source[T]{
		Name: l.name(),
		Fetch: func(ctx context.Context, r completeness.Request) (completeness.Page[T], error) {
			return l.page(ctx, keyset.MaxLimit, r)
		},
		Compare: func(a, b T) int { return cmp.Compare(seqOf(a), seqOf(b)) },
		Key:     func(resource T) any { return map[string]int64{"seq": seqOf(resource)} },
	}}
}
