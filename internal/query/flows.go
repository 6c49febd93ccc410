package query

import (
	"context"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// maxPartBytes is the size at which a worker's own figures join those of the others.
const maxPartBytes = 2 << 20

// SumFlows gives stats the whole of each flow that has an event in a selection. groupBy may be nil.
func (l *Log) SumFlows(ctx context.Context, sel Selection, groupBy *filter.Path, stats *insight.FlowStats) error {
	if err := l.FindTypes(ctx, stats.FinalSteps, sel); err != nil {
		return err
	}
	f := &fold[insight.History, *insight.History]{Log: l, class: insight.Flows, history: []Selection{sel.snapshot()}, groupBy: groupBy}
	var mu sync.Mutex
	var idle []*insight.FlowStats // parts that no worker is adding to
	parts := 0
	f.doneMany = func(flows []*insight.History) (err error) {
		mu.Lock()
		if len(idle) == 0 {
			idle, parts = append(idle, stats.Part()), parts+1
		}
		part := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mu.Unlock()
		for i := 0; err == nil && i < len(flows); i++ {
			err = part.Add(flows[i])
		}
		mu.Lock()
		defer mu.Unlock()
		memory := parts*part.Memory() + stats.Memory() + int(f.held.Load())
		if err == nil && part.Memory() > maxPartBytes {
			err, part = stats.Merge(part), stats.Part()
		}
		if idle = append(idle, part); err != nil {
			return err
		}
		return l.need(memory)
	}
	err := f.over(ctx, sel)
	for i := 0; err == nil && i < len(idle); i++ {
		err = stats.Merge(idle[i])
	}
	return err
}

// snapshot returns all the events up to the as_of of s.
func (s Selection) snapshot() Selection { return Everything.Between(0, s.Seqs.Max) }

// GrowTree fills the tree of a flow, as of a selection's snapshot.
func (l *Log) GrowTree(ctx context.Context, tree *insight.Tree, root insight.Text, sel Selection) error {
	if err := l.FindTypes(ctx, tree.FinalSteps, sel); err != nil {
		return err
	}
	return tree.Grow(root, func(field event.Field, flows []insight.Subject, yield func(*event.Event) error) error {
		ids := make([]insight.Text, len(flows))
		for i := range flows {
			ids[i] = flows[i].ID
		}
		return l.Walk(ctx, sel.snapshot().with(field, ids), insight.TreeFields, func(e *event.Event) error {
			if err := yield(e); err != nil {
				return err
			}
			return l.need(tree.Memory())
		})
	})
}

// EachFlow calls yield, one call at a time and at least once, with the id of each flow in a selection.
func (l *Log) EachFlow(ctx context.Context, sel Selection, yield func(id []byte) error) error {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return err
	}
	return l.eachSighting(ctx, insight.Flows, sel, targets, share{}, func(_ int, found []sighting) (err error) {
		for i := 0; err == nil && i < len(found); i++ {
			err = yield(found[i].id)
		}
		return err
	})
}

// Latest returns the latest event and the latest change that each of some distinct entities has in a selection.
func (l *Log) Latest(ctx context.Context, entities []insight.Subject, sel Selection) ([]insight.Latest, error) {
	latest := make([]insight.Latest, len(entities))
	err := (&fold[insight.Latest, *insight.Latest]{
		Log: l, class: insight.Entities, history: []Selection{sel}, withIDs: true, changes: true,
		done: func(typ, id []byte, found *insight.Latest) error {
			latest[slices.Index(entities, subjectOf(typ, id))] = *found
			return nil
		},
	}).of(ctx, entities)
	return latest, err
}
