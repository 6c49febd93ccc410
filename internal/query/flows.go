package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
)

// SumFlows gives stats the whole of each flow that has an event in a selection.
func (l *Log) SumFlows(ctx context.Context, sel Selection, stats *insight.FlowStats) error {
	f := &fold[insight.History, *insight.History]{Log: l, class: insight.Flows, history: []Selection{Everything.Between(0, sel.Seqs.Max)}}
	f.done = func(_, _ []byte, h *insight.History) error {
		if err := stats.Add(h); err != nil {
			return err
		}
		return l.need(stats.Memory() + f.fixed + f.memory)
	}
	return f.over(ctx, sel)
}

// Tree returns the tree of the flow that a selection names with its one filter, on correlation_id. It returns nil if
// no event names that flow.
func (l *Log) Tree(ctx context.Context, sel Selection) ([]*insight.Node, error) {
	root, size := insight.Text(sel.Filters[0].Values[0]), 0
	nodes, err := insight.Tree(root, func(flows []insight.Subject, yield func(*event.Event) error) error {
		return l.Walk(ctx, Everything.Between(0, sel.Seqs.Max).ofSubjects(insight.Flows, flows), insight.TreeFields, func(e *event.Event) error {
			size += 4 * (128 + e.Size()) // in its node, and in the answer as that grows
			if err := l.need(size); err != nil {
				return err
			}
			return yield(e)
		})
	})
	if err != nil || nodes[0].Events > 0 {
		return nodes, err
	}
	link, err := l.First(ctx, sel, keyset.BySeq, 1)
	if err != nil || len(link) == 0 {
		return nil, err
	}
	return nodes, l.Read(ctx, link, event.TargetFlowType.Set(), func(e *event.Event) error {
		nodes[0].Type = insight.Text(e.Values[event.TargetFlowType])
		return nil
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
