package query

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/segment"
)

// This file finds what the figures of a flow need to know of other flows.

// with narrows s to the events whose field has one of texts.
func (s Selection) with(field event.Field, texts []insight.Text) Selection {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = string(text)
	}
	slices.Sort(values)
	return s.Where(filter.In(field.Set(), slices.Compact(values)...))
}

// neededBy narrows s to events of which every flow that passes ff has at least one. It returns nil if ff implies
// none.
func (s Selection) neededBy(ff *insight.FlowFilter) *Selection {
	switch {
	case slices.Equal(ff.Statuses, []insight.Text{insight.Failed}):
		return new(s.withOutcome(insight.Failure))
	case len(ff.Types) > 0:
		return new(s.with(event.ParentFlowType, ff.Types))
	case len(ff.LastSteps) > 0:
		return new(s.with(event.ActivityType, ff.LastSteps))
	}
	return nil
}

// eachPair calls use, one call at a time and at least once, with each pair of values that an event of a selection
// has in two fields. An absent value is nil.
func (l *Log) eachPair(ctx context.Context, sel Selection, first, second event.Field, use func(a, b []byte) error) error {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return l.scan(ctx, sel, targets, func(_ int, m *match) (err error) {
		c := m.newCounter(0, segment.NameOf(first), segment.NameOf(second))
		cells := m.count(c)
		pairs := make([][2][]byte, len(cells))
		for i := range cells {
			pairs[i] = [2][]byte{m.value(c, &cells[i], 0), m.value(c, &cells[i], 1)}
		}
		mu.Lock()
		defer mu.Unlock()
		for i := 0; err == nil && !m.Missed() && i < len(pairs); i++ {
			err = use(pairs[i][0], pairs[i][1])
		}
		return err
	})
}

// entryBytes is about what a map takes for an entry, besides its text.
const entryBytes = 96

// grow adds an entry to the memory of a map.
func (l *Log) grow(memory *int, text int) error {
	if *memory += entryBytes + text; *memory > 2*foldMemory {
		return errFoldTooLarge
	}
	return l.need(*memory)
}

// withoutFlowType selects the events that give their flow no type.
var withoutFlowType, _ = filter.Parse(url.Values{filter.Parameter: {`NOT parent_flow.type:*`}})

// FindTypes sets the types that have some final steps, which may be nil, as of a selection's snapshot.
//
// It looks beyond the selection, so that a flow has the same status in every scope. Otherwise a narrow one, in which
// no flow has finished yet, would seem to have no use for the final step.
func (l *Log) FindTypes(ctx context.Context, final *insight.FinalSteps, sel Selection) error {
	if final == nil {
		return nil
	}
	final.Types = map[insight.Text]bool{}
	memory, untyped := 0, false
	add := func(typ insight.Text) error {
		if final.Types[typ] {
			return nil
		}
		final.Types[typ] = true
		return l.grow(&memory, len(typ))
	}
	steps := sel.snapshot().with(event.ActivityType, final.Names)
	err := l.eachPair(ctx, steps, event.ActivityType, event.ParentFlowType, func(_, typ []byte) error {
		if len(typ) == 0 {
			untyped = true
			return nil
		}
		return add(insight.Text(typ))
	})
	if err != nil || !untyped {
		return err
	}
	return (&fold[insight.Flow, *insight.Flow]{
		Log: l, class: insight.Flows, history: []Selection{sel.snapshot()},
		done: func(_, _ []byte, f *insight.Flow) error { return add(f.Type) },
	}).over(ctx, steps.Where(withoutFlowType))
}

var errAllMatched = errors.New("every final step has been found")

// Unmatched returns the final steps that no flow with an event in a selection has.
func (l *Log) Unmatched(ctx context.Context, final *insight.FinalSteps, sel Selection) ([]insight.Text, error) {
	left := slices.Clone(final.Given())
	if len(left) == 0 {
		return nil, nil
	}
	err := (&fold[insight.Flow, *insight.Flow]{
		Log: l, class: insight.Flows, history: []Selection{sel.snapshot().with(event.ActivityType, left)},
		done: func(_, _ []byte, f *insight.Flow) error {
			if left = slices.DeleteFunc(left, f.Has); len(left) == 0 {
				return errAllMatched
			}
			return nil
		},
	}).over(ctx, sel)
	if errors.Is(err, errAllMatched) {
		return nil, nil
	}
	return left, err
}

// CountFailedChildren gives each of some flows the number of failed flows that it names as targets. It returns the ids
// of all their targets.
func (l *Log) CountFailedChildren(ctx context.Context, flows []Listed, final *insight.FinalSteps, sel Selection) ([]insight.Subject, error) {
	if len(flows) == 0 {
		return nil, nil
	}
	figures := map[insight.Text]*insight.Flow{}
	for i := range flows {
		figures[flows[i].ID] = &flows[i].Figures
	}
	parents, memory := map[insight.Subject][]*insight.Flow{}, 0
	own := sel.snapshot().ofSubjects(insight.Flows, subjectsOf(flows))
	err := l.eachPair(ctx, own, event.ParentCorrelationID, event.TargetCorrelationID, func(id, target []byte) error {
		parent, child := figures[insight.Text(id)], subjectOf(nil, target)
		if target == nil || string(target) == string(id) || slices.Contains(parents[child], parent) {
			return nil
		}
		parents[child] = append(parents[child], parent)
		return l.grow(&memory, len(target))
	})
	children := slices.Collect(maps.Keys(parents))
	if err != nil || len(children) == 0 {
		return nil, err
	}
	return children, (&fold[insight.Flow, *insight.Flow]{
		Log: l, class: insight.Flows, history: []Selection{sel.snapshot()},
		done: func(_, id []byte, f *insight.Flow) error {
			if f.Status(final) == insight.Failed {
				for _, parent := range parents[subjectOf(nil, id)] {
					parent.FailedChildren++
				}
			}
			return nil
		},
	}).of(ctx, children)
}
