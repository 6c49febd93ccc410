package walks

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

var (
	ctx   context.Context
	c     *client.Client
	scope client.Scope
)

type page = client.Page[client.Event]

func show(...any) {}

func fetch(cursor string) page {
	p, _ := c.EventPage(ctx, scope, client.PageOptions{Cursor: cursor})
	return p
}

func classic() error {
	cursor := ""
	for {
		p, err := c.EventPage(ctx, scope, client.PageOptions{Cursor: cursor})
		if err != nil || p.NextCursor == "" {
			return err
		}
		cursor = p.NextCursor // want `hand-written walk: this cursor is fed back to fetch the next page, and nothing proves that the pages add up to the whole set: use All`
	}
}

func inOptions() {
	options := client.PageOptions{Limit: 200}
	for more := true; more; more = options.Cursor != "" {
		p, _ := c.EventPage(ctx, scope, options)
		options.Cursor = p.NextCursor // want `hand-written walk`
	}
}

func inPostStatement() {
	for p := fetch(""); len(p.Items) > 0; p = fetch(p.NextCursor) { // want `hand-written walk`
		show(p.Items)
	}
}

func boundedByCount() {
	var p page
	for range 10 {
		next := p.NextCursor // want `hand-written walk`
		p = fetch(next)
	}
}

func byGoto() {
	cursor := ""
more:
	if cursor = fetch(cursor).NextCursor; cursor != "" { // want `hand-written walk`
		goto more
	}
}

func byRecursion(cursor string) []client.Event {
	p := fetch(cursor)
	if p.NextCursor == "" {
		return p.Items
	}
	return append(p.Items, byRecursion(p.NextCursor)...) // want `hand-written walk`
}

func inIterator(yield func([]client.Event) bool) {
	var cursor *string
	for {
		p := fetch(*cursor)
		if !yield(p.Items) {
			return
		}
		cursor = &p.NextCursor // want `hand-written walk`
	}
}

type exporter struct{ cursor string }

func (e *exporter) next() page { return fetch(e.cursor) }

func (e *exporter) inField() {
	for {
		e.cursor = e.next().NextCursor // want `hand-written walk`
	}
}

func generic[T any](get func(string) (*client.Page[T], error)) {
	for cursor := ""; ; {
		p, _ := get(cursor)
		cursor = p.NextCursor // want `hand-written walk`
	}
}

func overHTTP(query url.Values) {
	for {
		resp, _ := http.Get("/v1/events?" + query.Encode())
		var p page
		_ = json.NewDecoder(resp.Body).Decode(&p)
		query.Set("cursor", p.NextCursor) // want `hand-written walk`
	}
}

func helperReturnsCursor() {
	for cursor := ""; ; {
		items, next, _ := lib.List(ctx, c, cursor) // want `hand-written walk`
		show(items)
		cursor = next
	}
}

func helperKeepsCursor(p *lib.Pager) {
	for p.Next(ctx) { // want `hand-written walk: Pager.Next goes on from its last cursor each time round the loop`
		show(p.Items)
	}
}

func closureKeepsCursor() {
	cursor := ""
	next := func() bool {
		cursor = fetch(cursor).NextCursor
		return cursor != ""
	}
	for next() { // want `hand-written walk: next goes on`
	}
}

func markedClient(b lib.Billing) {
	for token := ""; ; {
		answer, _ := b.Invoices(ctx, token)
		token = answer.NextPageToken // want `hand-written walk`
	}
}

func markedInterface(d lib.Directory) {
	for after := ""; ; {
		_, after, _ = d.Users(ctx, after) // want `hand-written walk`
	}
}

func pageFromRetry() {
	cursor := ""
	for {
		var p page
		lib.Retry(3, func() error { p = fetch(cursor); return nil })
		cursor = p.NextCursor // want `hand-written walk`
	}
}

func stepInRetry() {
	cursor := ""
	for {
		lib.Retry(3, func() error { cursor = fetch(cursor).NextCursor; return nil }) // want `this function goes on from its last cursor`
	}
}

func cursorOfEachTenant(cursors map[string]string) {
	for tenant := range cursors {
		for cursors[tenant] != "" {
			cursors[tenant] = fetch(cursors[tenant]).NextCursor // want `hand-written walk`
		}
	}
}

func throughChannel(cursors chan string) {
	for cursor := range cursors {
		cursors <- fetch(cursor).NextCursor // want `hand-written walk`
	}
}

func turn(options *client.PageOptions, each func(client.Event)) bool {
	p, _ := c.EventPage(ctx, scope, *options)
	for _, e := range p.Items {
		each(e)
	}
	options.Cursor = p.NextCursor
	return p.NextCursor != ""
}

func stepWithCallback(options *client.PageOptions) {
	for turn(options, func(e client.Event) { show(e) }) { // want `walks.turn goes on from its last cursor`
	}
}
