package read

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// FlowStats returns the JSON of the figures of each flow type in a scope.
func (r Reader) FlowStats(ctx context.Context, p *auth.Principal, req *scope.Request, groupBy *filter.Path) ([]byte, error) {
	grant, err := admit(p, req)
	if err == nil {
		err = grant.SeesWhole(insight.Flows, "any figure of a flow")
	}
	if err != nil {
		return nil, err
	}
	var stats *insight.FlowStats
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) error {
		stats = &insight.FlowStats{FinalSteps: req.FlowFilter.FinalSteps, IdleSince: req.FlowFilter.IdleSince, Grouped: groupBy != nil}
		return log.SumFlows(ctx, sel, groupBy, stats)
	})
	if err != nil {
		return nil, err
	}
	types, total := stats.Finish()
	text, err := json.Marshal(types)
	if err != nil {
		return nil, err
	}
	text = fmt.Appendf(nil, `{"flow_types":%s,"total_in_scope":%d`, text, total)
	return r.releaseSummary(ctx, p, req, page, AppendUnmatched(text, stats.FinalSteps.Unmatched(stats.Has)))
}

// Tree returns the JSON of a flow and of all that it started.
func (r Reader) Tree(ctx context.Context, p *auth.Principal, req *scope.Request, asked scope.Tree) ([]byte, error) {
	grant, err := p.Gate(auth.Access{Log: req.Log})
	if err == nil {
		err = grant.SeesWhole(insight.Flows, "a flow's tree")
	}
	if err != nil {
		return nil, err
	}
	var tree *insight.Tree
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) error {
		tree = &insight.Tree{WithEvents: asked.WithEvents, FinalSteps: req.FlowFilter.FinalSteps}
		return log.GrowTree(ctx, tree, asked.Root, sel)
	})
	if err != nil {
		return nil, err
	}
	if tree.Nodes[0].Events == 0 {
		return nil, problem.New(problem.NotFound, "no event up to as_of=%d names a flow with that correlation_id", page.AsOf)
	}
	for _, n := range tree.Nodes {
		if len(n.FailedSteps()) > insight.MaxFailedSteps {
			return nil, problem.New(problem.TooLarge, "flow %.80q has more than %d failed steps; list it in /v1/flows, without failed_steps in fields",
				n.ID, insight.MaxFailedSteps)
		}
	}
	text := appendArray([]byte(`{"flows":`), tree.Nodes, func(dst []byte, n *insight.Node) []byte { return appendNode(dst, tree, n) })
	return r.releaseSummary(ctx, p, req, page, AppendUnmatched(text, tree.FinalSteps.Unmatched(tree.Has)))
}

// targetFigures are the figures shown for a flow that appears only as the target of other flows. They omit the
// status: an event that names a target may merely have requested it, and so cannot show that it completed.
var targetFigures = slices.DeleteFunc(slices.Clone(scope.FlowFigures), func(name string) bool { return name == "status" })

func appendNode(dst []byte, tree *insight.Tree, n *insight.Node) []byte {
	dst = fmt.Appendf(dst, `{"correlation_id":"%s","depth":%d`, n.ID, n.Depth)
	if n.Parent != nil {
		dst = appendText(append(dst, `,"parent":`...), n.Parent.ID)
	} else if tree.StartedBy != "" {
		dst = appendText(append(dst, `,"started_by":`...), tree.StartedBy)
	}
	figures := scope.FlowFigures
	if n.TargetOnly {
		dst, figures = append(dst, `,"target_only":true`...), targetFigures
	}
	if dst = appendFigures(dst, &n.Flow, figures, tree.FinalSteps); tree.WithEvents {
		dst = appendArray(append(dst, `,"events":`...), n.Steps, func(dst []byte, s insight.TreeStep) []byte { return append(dst, s.JSON...) })
	}
	return append(dst, '}')
}

// AppendUnmatched adds the member unmatched_final_steps to an unclosed JSON object, unless steps is empty.
func AppendUnmatched(open []byte, steps []insight.Text) []byte {
	if len(steps) == 0 {
		return open
	}
	return appendArray(append(open, `,"unmatched_final_steps":`...), steps, appendText)
}
