package read

import (
	"context"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// Scan is [Reader.Events] for a caller that writes events in a form of its own, so the page has no Items. It
// offers each event to take, which may return false to leave that one, unless it is the first, for the next
// page. Nothing made of the events may leave the server unless Scan succeeds.
//
//completeness:page
func (r Reader) Scan(ctx context.Context, p *auth.Principal, req *scope.Request, take func(*event.Event) bool) (Page, error) {
	grant, err := admit(p, req)
	if err != nil {
		return Page{}, err
	}
	return r.walk(ctx, p, req, "events", nil, func(q *store.PageQuery, d *delivery) (store.Page, error) {
		return r.log(p, grant).Page(ctx, q, func(e *event.Event) bool {
			if !take(e) {
				return false
			}
			d.ids, d.last = append(d.ids, e.ID), insight.KeyOf(e)
			return true
		})
	})
}
