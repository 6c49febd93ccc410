package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

const maxLimit = 200

type page struct {
	Items       []event `json:"items"`
	NextCursor  *string `json:"next_cursor"`
	Total       *int    `json:"total_in_scope"`
	AsOf        int     `json:"as_of"`
	Unjudged    int     `json:"unjudged"`
	Fingerprint string  `json:"fingerprint"`
}

// A walk is a read in progress. Any caller can take its next step.
type walk struct {
	resource    string // events, unless it is set
	query       url.Values
	first, last *page
	items       []event
}

// over returns a walk that has not begun, of a query that the test itself has written.
func over(query string) *walk {
	values, err := url.ParseQuery(query)
	if err != nil {
		panic(err)
	}
	return &walk{query: values}
}

func (w *walk) String() string {
	return fmt.Sprintf("the walk of %s %.400q", w.resource, w.query.Encode())
}

func (w *walk) done() bool { return w.last != nil && w.last.NextCursor == nil }

// next returns the request for the next page. The cursor goes in unescaped, as a shell loop would send it.
func (w *walk) next(limit int) harness.Request {
	query := maps.Clone(w.query)
	query.Set("limit", strconv.Itoa(limit))
	target := "/v1/" + cmp.Or(w.resource, "events") + "?" + query.Encode()
	if w.last != nil {
		target += "&cursor=" + *w.last.NextCursor
	}
	return get(target)
}

// step reads one page, and ends the test if the envelope breaks a promise.
func (c caller) step(w *walk, limit int) *walk {
	c.t.Helper()
	p := call[*page](c, w.next(limit))
	if w.first == nil {
		w.first = p
	}
	w.last, w.items = p, append(w.items, p.Items...)

	switch counted := w.query.Get("include_total") != "false"; {
	case len(p.Items) > limit:
		c.t.Fatalf("%s: %d items with limit=%d", w, len(p.Items), limit)
	case len(p.Items) == 0 && limit > 0 && (p.NextCursor != nil || p != w.first):
		c.t.Fatalf("%s: an empty page after %d items", w, len(w.items))
	case p.AsOf != w.first.AsOf || p.Fingerprint != w.first.Fingerprint:
		c.t.Fatalf("%s: the snapshot moved from %d %s to %d %s", w, w.first.AsOf, w.first.Fingerprint, p.AsOf, p.Fingerprint)
	case w.query.Has("as_of") && w.query.Get("as_of") != strconv.Itoa(p.AsOf):
		c.t.Fatalf("%s: as_of is %d", w, p.AsOf)
	case counted != (p.Total != nil):
		c.t.Fatalf("%s: total_in_scope is present: %t", w, !counted)
	case counted && *p.Total != *w.first.Total:
		c.t.Fatalf("%s: the total moved from %d to %d", w, *w.first.Total, *p.Total)
	case counted && (len(w.items) > *p.Total || w.done() != (len(w.items) == *p.Total)):
		c.t.Fatalf("%s: %d of %d items are delivered, and next_cursor is null: %t", w, len(w.items), *p.Total, w.done())
	}
	return w
}

// finish reads all that is left of a walk.
func (c caller) finish(w *walk) *walk {
	c.t.Helper()
	for !w.done() {
		c.step(w, maxLimit)
	}
	return w
}

func (c caller) all(query string) []event {
	c.t.Helper()
	return c.finish(over(query)).items
}

func (c caller) count(query string) int {
	c.t.Helper()
	return *c.step(over(query), 0).first.Total
}
