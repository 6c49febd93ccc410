package scope

import (
	"errors"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// ParseFlows reads the query of a list of flows.
func ParseFlows(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.subjects(insight.Flows, flowKeys, FlowFigures, FlowFigures, now)
	f := &r.FlowFilter
	f.FinalSteps, f.Statuses, f.Types, f.LastSteps = q.finalSteps(), q.texts("flow_status"), q.texts("type"), q.texts("last_step")
	for _, status := range f.Statuses {
		if status != insight.Completed && status != insight.Failed && status != insight.Unfinished {
			q.fail(errors.New("flow_status must be completed, failed or unfinished; repeat the parameter for several"))
		}
	}
	if q.params.Has("has_type") {
		f.Typed = q.boolean("has_type", true)
		f.Untyped = !f.Typed
	}
	q.idleSince(r, now)
	if len(r.Figures) > 0 || r.Narrows() {
		r.Beyond = WholeFlows
	}
	return r, q.finishWithFilters(r)
}

// ParseFlowStats reads the query of the figures of flow types, and the path to group them by, if there is one.
func ParseFlowStats(rawQuery string, now time.Time) (_ *Request, groupBy *filter.Path, _ error) {
	q := newQuery(rawQuery)
	r := q.summary(now)
	r.FlowFilter.FinalSteps, r.Beyond = q.finalSteps(), WholeFlows
	q.idleSince(r, now)
	if paths := q.groupBy(r, 1); paths != nil {
		groupBy = &paths[0]
	}
	return r, groupBy, q.finishWithFilters(r)
}

// A Tree is what the read of a flow's tree asks besides its snapshot.
type Tree struct {
	Root       insight.Text
	WithEvents bool
}

// ParseTree reads the query of a flow's tree.
func ParseTree(rawQuery string) (*Request, Tree, error) {
	q := newQuery(rawQuery)
	r := q.newRequest()
	q.snapshot(r)
	r.Beyond = LaterEvents // the flows that it started are in no scope
	r.FlowFilter.FinalSteps, r.RetainedOnly = q.finalSteps(), q.boolean("retained_only", false)
	tree := Tree{WithEvents: q.boolean("events", true)}
	if roots := q.texts("correlation_id"); len(roots) == 1 {
		tree.Root = roots[0]
	} else {
		q.fail(errors.New("correlation_id is required, once; give that of the flow at the root"))
	}
	return r, tree, q.finish()
}

func (q *query) finalSteps() *insight.FinalSteps {
	if names := q.texts("final_step"); len(names) > 0 {
		return &insight.FinalSteps{Names: names}
	}
	return nil
}

func (q *query) idleSince(r *Request, now time.Time) {
	if text := q.take("idle_since"); text != "" {
		var err error
		r.FlowFilter.IdleSince, r.idleSince, err = parseBound("idle_since", text, now.In(r.Zone))
		q.fail(err)
	}
}
