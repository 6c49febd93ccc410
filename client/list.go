package client

import (
	"context"
	"maps"
	"net/url"
	"strconv"

	"github.com/auditapi/auditapi/internal/completeness"
)

// list is a scope of any resource that answers with the list envelope.
type list[T any] struct {
	client *Client
	path   string
	// query is what every page of a walk has in common.
	query  url.Values
	decode func(*decoder, *T)
}

// name identifies the list to a Position. It leaves out the server, so that a
// walk can go on at another replica.
func (l list[T]) name() string { return l.path + "?" + l.query.Encode() }

// page fetches up to limit items, and tells r.Hint the next cursor before it decodes them.
func (l list[T]) page(ctx context.Context, limit int, r completeness.Request) (completeness.Page[T], error) {
	if r.CountOnly {
		limit = 0
	}
	query := maps.Clone(l.query)
	query.Set("limit", strconv.Itoa(limit))
	setText(query, "cursor", r.Cursor)
	var page completeness.Page[T]
	err := l.client.do(ctx, request{path: l.path, query: query, decode: func(body []byte) error {
		return decodeAll(body, func(d *decoder) { page = l.envelope(d, limit, r.Hint) })
	}})
	if err != nil {
		return completeness.Page[T]{}, err
	}
	return page, nil
}

func (l list[T]) envelope(d *decoder, limit int, hint func(string)) completeness.Page[T] {
	var page completeness.Page[T]
	var asOf *int64
	var hasCursor bool
	for name := range d.members() {
		switch string(name) {
		case "items":
			// No event is shorter than its three keys, so a small page gets a small slice.
			const shortestItem = 80
			page.Items = array(d, min(limit, len(d.data)/shortestItem), l.decode)
		case "next_cursor":
			page.NextCursor, hasCursor = string(d.unquoted()), true
			if hint != nil {
				hint(page.NextCursor)
			}
		case "total_in_scope":
			page.TotalInScope = d.integer()
		case "as_of":
			asOf = d.integer()
		case "fingerprint":
			page.Fingerprint = string(d.unquoted())
		case "unmatched_final_steps":
			page.UnmatchedFinalSteps = array(d, 0, func(d *decoder, step *string) { *step = string(d.unquoted()) })
		case "purged":
			page.Purged = d.boolean()
		case "unjudged":
			if n := d.integer(); n != nil {
				page.Unjudged = *n
			}
		default:
			d.value()
		}
	}
	if page.Items == nil || !hasCursor || asOf == nil || page.Fingerprint == "" {
		d.fail("lacks items, next_cursor, as_of or fingerprint")
		return page
	}
	page.AsOf = *asOf
	return page
}
