package read

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// FlowStats returns the JSON of the figures of each flow type in a scope.
func (r Reader) FlowStats(ctx context.Context, p *auth.Principal, req *scope.Request) ([]byte, error) {
	grant, err := admit(p, req)
	if err == nil {
		err = grant.SeesWhole(insight.Flows, "any figure of a flow")
	}
	if err != nil {
		return nil, err
	}
	var stats *insight.FlowStats
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) error {
		stats = &insight.FlowStats{FinalSteps: req.FlowFilter.FinalSteps}
		return log.SumFlows(ctx, sel, stats)
	})
	if err != nil {
		return nil, err
	}
	types, total := stats.Finish()
	text, err := json.Marshal(types)
	if err != nil {
		return nil, err
	}
	return r.releaseSummary(ctx, p, req, page, fmt.Appendf(nil, `{"flow_types":%s,"total_in_scope":%d`, text, total))
}

// Tree returns the JSON of a flow and of all that it started.
func (r Reader) Tree(ctx context.Context, p *auth.Principal, req *scope.Request) ([]byte, error) {
	grant, err := p.Gate(auth.Access{Log: req.Log})
	if err == nil {
		err = grant.SeesWhole(insight.Flows, "a flow's tree")
	}
	if err != nil {
		return nil, err
	}
	var nodes []*insight.Node
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) (err error) {
		nodes, err = log.Tree(ctx, sel)
		return err
	})
	if err == nil && nodes == nil {
		err = problem.New(problem.NotFound, "no event up to as_of=%d names a flow with that correlation_id", page.AsOf)
	}
	if err != nil {
		return nil, err
	}
	return r.releaseSummary(ctx, p, req, page, appendArray([]byte(`{"flows":`), nodes, func(dst []byte, n *insight.Node) []byte {
		dst = fmt.Appendf(dst, `{"correlation_id":"%s","depth":%d`, n.ID, n.Depth)
		if n.Parent != nil {
			dst = appendText(append(dst, `,"parent":`...), n.Parent.ID)
		}
		figures := scope.FlowFigures
		if n.Events == 0 {
			figures = []string{"type", "event_count"}
		}
		dst = append(appendFigures(dst, &n.Flow, figures, req.FlowFilter.FinalSteps), `,"events":`...)
		return append(appendArray(dst, n.Steps, func(dst []byte, s insight.TreeStep) []byte { return append(dst, s.JSON...) }), '}')
	}))
}
