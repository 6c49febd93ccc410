package store

import (
	"context"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// SumFlows gives stats the whole of each flow that has an event in scope.
func (s *Store) SumFlows(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, stats *insight.FlowStats) (Page, error) {
	return s.survey(ctx, log, sc, snapshot, func(v *view, p *plan) error {
		inScope, err := v.routeTo(ctx, p)
		if err != nil {
			return err
		}
		whole := rosterOn(insight.Flows, inScope).histories(everything.between(0, p.asOf), inTimeOrder)
		return v.pour(ctx, whole, insight.FlowFields|insight.Flows.Fields(), stats.Add)
	})
}

// Tree returns the tree of the flow that a scope names with its one filter, on correlation_id.
func (s *Store) Tree(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot) (Page, []*insight.Node, error) {
	var nodes []*insight.Node
	page, err := s.survey(ctx, log, sc, snapshot, func(v *view, p *plan) (err error) {
		nodes, err = insight.Tree(insight.Text(sc.Filters[0].Values[0]), func(flows []insight.Subject, yield func(*event.Event) error) error {
			return v.pour(ctx, rosterOf(insight.Flows, flows).histories(everything.between(0, p.asOf), inAnyOrder), insight.TreeFields, yield)
		})
		if err != nil || nodes[0].Events > 0 {
			return err
		}
		nodes = nil
		link := func(q *query, list string) string { return q.byLookup(list, p.selection) + " ORDER BY seq LIMIT 1" }
		return v.pour(ctx, link, event.TargetFlowType.Set(), func(e *event.Event) error {
			root := insight.Node{ID: insight.Text(sc.Filters[0].Values[0])}
			root.Type, nodes = insight.Text(e.Values[event.TargetFlowType]), append(nodes, &root)
			return nil
		})
	})
	if err == nil && nodes == nil {
		err = problem.New(problem.NotFound, "no event up to as_of=%d names a flow with that correlation_id", page.AsOf)
	}
	return page, nodes, err
}
