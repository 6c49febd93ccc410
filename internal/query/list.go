package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// A List is the entities or flows of a selection. It is a walk over the events that keeps only the first event of
// each, so it has the order, the keys and the cursor of that walk, and reads each event about once however many
// pages it takes. A list in any other order needs a [Ranking].
type List struct {
	*Log
	scope.Subjects
	InScope Selection
}

// A Listed is a subject in a list.
type Listed struct {
	insight.Subject
	Key    keyset.Key
	Figure int64 // by which the list is sorted, if it is

	Drift *Drift // in a list of those that have drifted

	// After [List.Describe], an entity has the Activity of its events in scope, and a flow all of it.
	Figures insight.Flow
}

// walked returns the events that give subjects their places.
func (l *List) walked() Selection {
	if l.Unrecovered {
		return l.InScope.withOutcome(insight.Failure)
	}
	return l.InScope
}

// snapshot returns all the events up to the list's as_of.
func (l *List) snapshot() Selection { return Everything.Between(0, l.InScope.Seqs.Max) }

// A folding is a fold of any type.
type folding interface {
	over(context.Context, Selection) error
	of(context.Context, []insight.Subject) error
}

// sieve returns a fold that calls keep with each subject that passes the filters which depend on its whole history.
// The activity is given only for flows.
func (l *List) sieve(keep func(typ, id []byte, a *insight.Activity)) folding {
	if l.Class == insight.Flows {
		return &fold[insight.Flow, *insight.Flow]{
			Log: l.Log, class: l.Class, history: []Selection{l.snapshot()}, having: l.snapshot().neededBy(&l.FlowFilter),
			done: func(typ, id []byte, f *insight.Flow) error {
				if l.FlowFilter.Keeps(f) {
					keep(typ, id, &f.Activity)
				}
				return nil
			},
		}
	}
	successes := l.snapshot().During(l.InScope.from.at, event.MaxTime).withOutcome(insight.Success)
	return &fold[insight.Recovery, *insight.Recovery]{
		Log: l.Log, class: l.Class, history: []Selection{l.walked(), successes},
		done: func(typ, id []byte, r *insight.Recovery) error {
			if r.Pending() {
				keep(typ, id, nil)
			}
			return nil
		},
	}
}

// Count returns the exact size of the list.
func (l *List) Count(ctx context.Context) (total int64, err error) {
	if !l.Narrows() {
		return l.CountSubjects(ctx, l.Class, l.walked())
	}
	err = l.sieve(func(_, _ []byte, _ *insight.Activity) { total++ }).over(ctx, l.walked())
	return total, err
}

const (
	maxChunk      = 8192    // events that a page reads at a time
	maxRemembered = 1 << 15 // subjects that it does not ask about twice

	// Once a walk has its total, the rest of the scope can only repeat subjects. It reads so many more events
	// for the tripwire, and not all: that would make the one page of a few busy entities a walk of their events.
	lookAhead = 10_000
)

// Next returns at least limit subjects after a key, if there are so many. left is how many the walk expects, or
// negative if it does not know.
func (l *List) Next(ctx context.Context, sort keyset.Sort, after *keyset.Key, limit int, left int64) (listed []Listed, err error) {
	since, seen := after, map[insight.Subject]bool{} // seen has every subject with an event after since
	for chunk, ahead := 2*limit, 0; len(listed) < limit && ahead < lookAhead; chunk = min(4*chunk, maxChunk) {
		if int64(len(listed)) == left {
			ahead += chunk
		}
		if len(seen) > maxRemembered {
			since, seen = after, map[insight.Subject]bool{}
		}
		hits, err := l.First(ctx, l.walked().After(sort, after), sort, chunk)
		if err != nil {
			return nil, err
		}
		var fresh []Listed
		err = l.Read(ctx, hits, l.Class.Fields(), func(e *event.Event) error {
			if s, ok := l.Class.Of(e); ok && !seen[s] {
				seen[s], fresh = true, append(fresh, Listed{Subject: s, Key: insight.KeyOf(e)})
			}
			return nil
		})
		if err == nil {
			fresh, err = l.admit(ctx, fresh, sort, since)
		}
		if listed = append(listed, fresh...); err != nil || len(hits) < chunk {
			return listed, err
		}
		after = &hits[chunk-1].Key
	}
	return listed, nil
}

// admit returns those of some candidates that have no event up to a key, and that the list keeps.
func (l *List) admit(ctx context.Context, candidates []Listed, sort keyset.Sort, since *keyset.Key) ([]Listed, error) {
	if since != nil {
		earlier, err := l.Present(ctx, l.Class, subjectsOf(candidates), l.walked().Through(sort, *since))
		if err != nil {
			return nil, err
		}
		candidates = slices.DeleteFunc(candidates, func(c Listed) bool { return earlier[c.Subject] })
	}
	if !l.Narrows() {
		return candidates, nil
	}
	kept := map[insight.Subject]bool{}
	err := l.sieve(func(typ, id []byte, _ *insight.Activity) { kept[subjectOf(typ, id)] = true }).of(ctx, subjectsOf(candidates))
	return slices.DeleteFunc(candidates, func(c Listed) bool { return !kept[c.Subject] }), err
}

// Describe gives some of the list's subjects their figures.
func (l *List) Describe(ctx context.Context, page []Listed) error {
	figures := map[insight.Subject]*insight.Flow{}
	for i := range page {
		figures[page[i].Subject] = &page[i].Figures
	}
	if l.Class == insight.Entities {
		return (&fold[insight.Activity, *insight.Activity]{
			Log: l.Log, class: l.Class, history: []Selection{l.InScope}, withIDs: true,
			done: func(typ, id []byte, a *insight.Activity) error {
				figures[subjectOf(typ, id)].Activity = *a
				return nil
			},
		}).of(ctx, subjectsOf(page))
	}
	memory := 0
	return (&fold[insight.Flow, *insight.Flow]{
		Log: l.Log, class: l.Class, history: []Selection{l.snapshot()},
		done: func(typ, id []byte, f *insight.Flow) error {
			if memory += f.Memory(); memory > 2*foldMemory {
				return errFoldTooLarge
			}
			*figures[subjectOf(typ, id)], *f = *f, insight.Flow{}
			return l.need(memory)
		},
	}).of(ctx, subjectsOf(page))
}

func subjectsOf(listed []Listed) []insight.Subject {
	subjects := make([]insight.Subject, len(listed))
	for i := range listed {
		subjects[i] = listed[i].Subject
	}
	return subjects
}
