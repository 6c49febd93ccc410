package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// Ask checks a snapshot, and calls ask with the log and the scope's selection. If a rewrite interferes it calls ask a
// second time, so ask must not keep state from the first.
func (l Log) Ask(ctx context.Context, sc *scope.Scope, snapshot Snapshot, ask func(*query.Log, query.Selection) error) (Page, error) {
	return l.survey(ctx, sc, snapshot, func(v *view, sel query.Selection) error { return ask(v.query(), sel) })
}

func (l Log) survey(ctx context.Context, sc *scope.Scope, snapshot Snapshot, work func(*view, query.Selection) error) (page Page, err error) {
	err = l.read(ctx, func(v *view) error {
		page = Page{}
		sel, err := v.open(ctx, sc, snapshot, func(s query.Selection) query.Selection { return s }, &page)
		if err != nil {
			return err
		}
		return work(v, sel)
	})
	return page, err
}

// Subjects returns up to Limit entities or flows in order.
//
//completeness:page
func (l Log) Subjects(ctx context.Context, q *PageQuery, asked scope.Subjects) (page Page, listed []query.Listed, err error) {
	var found Page
	var notes flowNotes
	page, err = l.survey(ctx, &q.Scope, q.Snapshot, func(v *view, sel query.Selection) (err error) {
		list := &query.List{Log: v.query(), Subjects: asked, InScope: sel}
		if notes, err = beginFlows(ctx, list, q.After == nil); err != nil {
			return err
		}
		if asked.Drifted || asked.Ranked() && (q.Limit > 0 || !q.Count) {
			listed, found, err = l.rankedSubjects(ctx, list, q)
		} else {
			listed, found.Total, found.More, err = walkedSubjects(ctx, list, q)
		}
		if err != nil || len(listed) == 0 || len(asked.Figures) == 0 {
			return err
		}
		return v.describe(ctx, list, listed, q.Snapshot, &notes)
	})
	page.Unmatched, page.Purged = notes.unmatched, page.Purged || notes.purged
	if page.Total, page.More, page.Unjudged = q.Total, found.More, page.Unjudged+found.Unjudged; q.Count {
		page.Total = found.Total
	}
	return page, listed, err
}

// walkedSubjects is [Log.Subjects] for a list in the order of its events.
func walkedSubjects(ctx context.Context, list *query.List, q *PageQuery) (listed []query.Listed, total int64, more bool, err error) {
	if total = q.Total; q.Count {
		total, err = list.Count(ctx)
	}
	if err != nil || q.Limit == 0 && total != keyset.Uncounted {
		return nil, total, total > q.Delivered, err
	}
	listed, err = list.Next(ctx, q.Sort, q.After, q.Limit+1, total-q.Delivered)
	return listed[:min(len(listed), q.Limit)], total, len(listed) > q.Limit, err
}

// Latest calls yield, in the order of some distinct entities and until it returns false, with the latest
// event in scope of each that has one. If fields has the after value, each is followed by the entity's
// latest event that has a before or an after value, marked as its state. Events are as in [Log.Page].
func (l Log) Latest(ctx context.Context, sc *scope.Scope, snapshot Snapshot, entities []insight.Subject, fields event.Set,
	yield func(e *event.Event, state bool) bool,
) (Page, error) {
	return l.survey(ctx, sc, snapshot, func(v *view, sel query.Selection) error {
		latest, err := v.query().Latest(ctx, entities, sel)
		if err != nil {
			return err
		}
		var ids []uuid.UUID
		var states []bool
		for _, found := range latest {
			if found.Event.Seq != 0 {
				ids, states = append(ids, found.Event.ID), append(states, false)
			}
			if found.Change.Seq != 0 && fields.Has(event.EntityAfter) {
				ids, states = append(ids, found.Change.ID), append(states, true)
			}
		}
		hits, err := v.query().Find(ctx, ids)
		if err != nil {
			return err
		}
		_, err = v.deliver(ctx, hits, fields|insight.Entities.Fields(), func(e *event.Event) bool {
			state := states[0]
			states = states[1:]
			return yield(e, state)
		})
		return err
	})
}
