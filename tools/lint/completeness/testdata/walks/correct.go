package walks

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

func handler(w http.ResponseWriter, r *http.Request) {
	p := fetch(r.FormValue("cursor"))
	for _, e := range p.Items {
		fmt.Fprintln(w, e.ID, p.NextCursor)
	}
}

func twoPages() {
	p := fetch("")
	p = fetch(p.NextCursor)
	show(p)
}

func twoPagesOfEach(scopes []client.Scope) {
	for _, scope := range scopes {
		p, _ := c.EventPage(ctx, scope, client.PageOptions{})
		if p.NextCursor != "" {
			p, _ = c.EventPage(ctx, scope, client.PageOptions{Cursor: p.NextCursor})
		}
		show(p)
	}
}

func (e *exporter) retriesOnePage() {
	for range 3 {
		if p, err := c.EventPage(ctx, scope, client.PageOptions{Cursor: e.cursor}); err == nil {
			e.cursor = p.NextCursor
			break
		}
	}
}

func retriesSecondPage() {
	first := fetch("")
	for range 3 {
		show(fetch(first.NextCursor))
	}
}

func cursorOfEachTab(tabs []*exporter) {
	for _, tab := range tabs {
		tab.cursor = fetch(tab.cursor).NextCursor
	}
}

func cursorsByName(cursors map[string]string) {
	for name := range cursors {
		cursors[name] = fetch(cursors[name]).NextCursor
	}
}

func retriedPageOfEach(cursors []string) {
	for _, cursor := range cursors {
		lib.Retry(3, func() error { cursor = fetch(cursor).NextCursor; return nil })
	}
}

func pagesOnRequest(asked <-chan string, next chan<- string) {
	for cursor := range asked {
		next <- fetch(cursor).NextCursor
	}
}

func stepOfEachPager(pagers []*lib.Pager) {
	for _, p := range pagers {
		p.Next(ctx)
	}
}

func loadMoreButton(p *lib.Pager) { p.Next(ctx) }

func pollsFirstPage(tick <-chan struct{}) {
	more := false
	for range tick {
		p, _ := c.EventPage(ctx, scope, client.PageOptions{SkipTotal: more})
		more = p.NextCursor != ""
	}
}

func (e *exporter) top() page { return fetch("") }

func (e *exporter) remembersButStartsOver() {
	for {
		e.cursor = e.top().NextCursor
	}
}

func resetsCursor(scopes []client.Scope) {
	var options client.PageOptions
	for _, scope := range scopes {
		options.Cursor = ""
		p, _ := c.EventPage(ctx, scope, options)
		options.Cursor = p.NextCursor
		show(options)
	}
}

func helperInLoop(cursors []string) {
	for _, cursor := range cursors {
		items, next, _ := lib.List(ctx, c, cursor)
		show(items, next)
	}
}

func namesake(get func(string) struct{ NextCursor string }) {
	for cursor := ""; ; {
		cursor = get(cursor).NextCursor
	}
}

func walkerDoesIt(b lib.Billing) client.CompletenessRead[string] {
	return client.NewRead(func(ctx context.Context, cursor string) (p client.Page[string], err error) {
		for range 3 {
			var answer *lib.Invoices
			if answer, err = b.Invoices(ctx, cursor); err == nil {
				p.Items, p.NextCursor = answer.Numbers, answer.NextPageToken
				break
			}
		}
		return p, err
	}, strings.Compare)
}

func resumesFromPosition(saved client.Position) {
	for {
		_, err := c.Events(scope).Batches(ctx, saved, func(_ []client.Event, next client.Position) error {
			saved = next
			return nil
		})
		if err == nil {
			return
		}
	}
}
