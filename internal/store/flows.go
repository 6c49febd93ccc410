package store

import (
	"cmp"
	"context"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// SumFlows gives stats the whole of each flow that has an event in scope.
func (s *Store) SumFlows(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, stats *insight.FlowStats) (Page, error) {
	return s.survey(ctx, log, sc, snapshot, func(v *view, p *plan) error {
		flows, err := v.routeToFlows(ctx, p, inTimeOrder)
		if err != nil {
			return err
		}
		return v.pour(ctx, flows, insight.FlowFields|insight.Flows.Fields(), func(e *event.Event) error {
			return cmp.Or(stats.Add(e), v.ticket.Need(admit.Fold, stats.Memory()))
		})
	})
}

// routeToFlows chooses the route to the whole of each flow that has an event in a plan, one after another.
// Looking up two events costs about as much as sorting three, so a plan with most of the log sorts all of it.
func (v *view) routeToFlows(ctx context.Context, p *plan, ending string) (route, error) {
	whole := everything.between(0, p.asOf)
	if !p.untallied && p.afterSeq == 0 && len(p.sources) == 1 && !p.empty() {
		if err := v.weigh(ctx, p); err != nil {
			return nil, err
		}
		if 3*p.sources[0].exactSize > 2*p.asOf {
			return func(q *query, list string) string {
				return "SELECT " + list + " FROM (SELECT " + list + ", bool_or(true" + q.during(p.selection) + ") OVER (PARTITION BY parent_flow" +
					inTimeOrder + " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS wanted" + q.bySeq(whole) +
					" AND octet_length(parent_flow) > 0) e WHERE wanted ORDER BY parent_flow, ts, seq"
			}, nil
		}
	}
	inScope, err := v.routeTo(ctx, p)
	return rosterOn(insight.Flows, inScope).histories(whole, ending), err
}

// Tree returns the tree of the flow that a scope names with its one filter, on correlation_id.
func (s *Store) Tree(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot) (Page, []*insight.Node, error) {
	var nodes []*insight.Node
	page, err := s.survey(ctx, log, sc, snapshot, func(v *view, p *plan) (err error) {
		size := 0
		nodes, err = insight.Tree(insight.Text(sc.Filters[0].Values[0]), func(flows []insight.Subject, yield func(*event.Event) error) error {
			return v.pour(ctx, rosterOf(insight.Flows, flows).histories(everything.between(0, p.asOf), inAnyOrder), insight.TreeFields, func(e *event.Event) error {
				size += (1 + answerFactor) * sizeOf(e) // in its node too
				return cmp.Or(v.ticket.Need(admit.Fold, size), yield(e))
			})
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
