package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// A list of entities or flows is a walk over the events in scope that keeps only the first event of each.
// So it has the order, the keys and the cursor of that walk, and reads each event about once however many
// pages it takes. Whether an earlier page had a subject is one probe of its index.

// A SubjectQuery asks for the next entities or flows of a scope.
type SubjectQuery struct {
	PageQuery
	scope.Subjects
}

// A Listed is a subject in a list.
type Listed struct {
	insight.Subject
	Key keyset.Key
	// If figures were asked for, an entity has the Activity of its events in scope, and a flow all of it.
	Figures insight.Flow
}

const (
	maxChunk      = 4096    // events that a page of subjects reads at a time
	maxRemembered = 1 << 15 // subjects that it does not probe twice
	// Once a walk has its total, the rest of the scope can only repeat subjects. It reads so many more events
	// for the tripwire, and not all: that would make the one page of a few busy entities a walk of their events.
	lookAhead = 10_000
)

// Subjects returns up to Limit subjects in order.
func (s *Store) Subjects(ctx context.Context, log LogID, q *SubjectQuery) (Page, []Listed, error) {
	r := subjectRead{SubjectQuery: q, walk: q.PageQuery, total: q.Total}
	page, err := s.survey(ctx, log, &q.Scope, q.Snapshot, func(v *view, p *plan) (err error) {
		r.view, r.inScope = v, p
		if q.Unrecovered {
			r.walk.Filters = q.Filters.OnlyFailures()
		}
		r.walked = newPlan(selection{period: p.period, afterSeq: p.afterSeq, asOf: p.asOf}, r.walk.Filters, v.dict)
		if q.Count {
			r.total, err = r.countSubjects(ctx)
		}
		if err != nil || q.Limit == 0 && r.total != keyset.Uncounted {
			return err
		}
		if err := r.list(ctx); err != nil {
			return err
		}
		return r.describe(ctx)
	})
	page.Total, page.More = r.total, len(r.listed) > q.Limit || q.Limit == 0 && r.total > q.Delivered
	return page, r.listed[:min(len(r.listed), q.Limit)], err
}

type subjectRead struct {
	*SubjectQuery
	*view
	walk            PageQuery // over the events that give subjects their places
	inScope, walked *plan
	total           int64
	listed          []Listed
}

// list finds the first Limit+1 subjects after the key.
func (r *subjectRead) list(ctx context.Context) error {
	w := &r.walk
	w.Snapshot, w.Count, w.Total, w.Fields = Snapshot{AsOf: r.walked.asOf}, false, keyset.Uncounted, r.Class.Fields()
	w.Limit = 2 * (r.Limit + 1)
	since, seen := w.After, map[insight.Subject]bool{} // seen has every subject with an event after since
	for more, ahead := true, 0; more && len(r.listed) <= r.Limit && ahead < lookAhead; {
		if r.Delivered+int64(len(r.listed)) == r.total {
			ahead += w.Limit
		}
		if len(seen) > maxRemembered {
			since, seen = w.After, map[insight.Subject]bool{}
		}
		var fresh []Listed
		var last keyset.Key
		r.reset()
		chunk := newPageRead(w)
		err := chunk.run(ctx, r.view, func(e *event.Event) bool {
			last = insight.KeyOf(e)
			if s, ok := r.Class.Of(e); ok && !seen[s] {
				seen[s], fresh = true, append(fresh, Listed{Subject: s, Key: last})
			}
			return true
		})
		if err == nil {
			err = r.admit(ctx, fresh, since)
		}
		if err != nil {
			return err
		}
		more, w.After, w.Delivered, w.Limit = chunk.page.More, &last, w.Delivered+int64(w.Limit), min(2*w.Limit, maxChunk)
	}
	return nil
}

// admit lists those of the candidates that have no event up to since, and that the query keeps.
func (r *subjectRead) admit(ctx context.Context, candidates []Listed, since *keyset.Key) error {
	if since != nil {
		sel, order := r.upTo(*since)
		earlier, err := r.probe(ctx, r.Class, subjectsOf(candidates), sel, order)
		if err != nil {
			return err
		}
		candidates = slices.DeleteFunc(candidates, func(c Listed) bool { return earlier[c.Subject].Seq != 0 })
	}
	if r.Narrows() && len(candidates) > 0 {
		kept := map[insight.Subject]bool{}
		if err := r.sift(ctx, rosterOf(r.Class, subjectsOf(candidates)), func(s insight.Subject) { kept[s] = true }); err != nil {
			return err
		}
		candidates = slices.DeleteFunc(candidates, func(c Listed) bool { return !kept[c.Subject] })
	}
	r.listed = append(r.listed, candidates...)
	return nil
}

// upTo returns the walk's events up to and with a key, and the order that reaches the nearest ones first.
func (r *subjectRead) upTo(key keyset.Key) (sel selection, order string) {
	sel, comparison, dir := r.walked.selection, " <= ", backward
	switch r.Sort {
	case keyset.BySeq:
		return sel.between(0, key.Seq), "lookup_span(ts)"
	case keyset.NewestFirst:
		sel, comparison, dir = sel.within(period{key.Timestamp, sel.to}), " >= ", forward
	default:
		sel = sel.within(period{sel.from, key.Timestamp + 1})
	}
	return sel.and(func(q *query) string {
		return "(ts, id)" + comparison + "(" + q.time(key.Timestamp) + ", " + q.bind([16]byte(key.ID)) + "::uuid)"
	}), "lookup_span(ts)" + dir.sql()
}

// sift calls keep with each subject that passes the query's filters on whole histories.
func (r *subjectRead) sift(ctx context.Context, subjects roster, keep func(insight.Subject)) error {
	whole := everything.between(0, r.walked.asOf)
	if r.Class == insight.Flows {
		return r.siftFlows(ctx, subjects.histories(whole, inAnyOrder), keep)
	}
	attempts := whole.within(period{r.From, event.MaxTime}).and(func(q *query) string {
		return "(" + hasOutcome(insight.Success)(q) + " OR true" + q.during(r.walked.selection) + ")"
	})
	histories := subjects.histories(attempts, inAnyOrder)
	return foldEach(ctx, r.view, r.Class, histories, insight.RecoveryFields, false, func(s insight.Subject, recovery *insight.Recovery) {
		if recovery.Pending() {
			keep(s)
		}
	})
}

// siftFlows is sift for a route to whole flows.
func (r *subjectRead) siftFlows(ctx context.Context, flows route, keep func(insight.Subject)) error {
	return foldEach(ctx, r.view, insight.Flows, flows, insight.FlowFields, false, func(s insight.Subject, f *insight.Flow) {
		if r.FlowFilter.Keeps(f) {
			keep(s)
		}
	})
}

// describe gives the page's subjects their figures, if any were asked for.
func (r *subjectRead) describe(ctx context.Context) error {
	page := r.listed[:min(len(r.listed), r.Limit)]
	if len(r.Figures) == 0 || len(page) == 0 {
		return nil
	}
	figures := map[insight.Subject]*insight.Flow{}
	for i := range page {
		figures[page[i].Subject] = &page[i].Figures
	}
	subjects := rosterOf(r.Class, subjectsOf(page))
	if r.Class == insight.Flows {
		whole := subjects.histories(everything.between(0, r.walked.asOf), inAnyOrder)
		return foldEach(ctx, r.view, r.Class, whole, insight.FlowFields, true, func(s insight.Subject, f *insight.Flow) { *figures[s] = *f })
	}
	inScope := subjects.histories(r.inScope.selection, inAnyOrder)
	return foldEach(ctx, r.view, r.Class, inScope, event.Outcome.Set(), true, func(s insight.Subject, a *insight.Activity) {
		if f := figures[s]; f != nil {
			f.Activity = *a
		}
	})
}

func subjectsOf(listed []Listed) []insight.Subject {
	subjects := make([]insight.Subject, len(listed))
	for i := range listed {
		subjects[i] = listed[i].Subject
	}
	return subjects
}
