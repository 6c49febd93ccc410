package scope

import (
	"errors"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/insight"
)

// ParseFlows reads the query of a list of flows.
func ParseFlows(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.subjects(insight.Flows, flowKeys, FlowFigures, FlowFigures, now)
	f := &r.FlowFilter
	f.FinalSteps, f.Statuses, f.Types, f.LastSteps = q.texts("final_step"), q.texts("flow_status"), q.texts("type"), q.texts("last_step")
	for _, status := range f.Statuses {
		if status != insight.Completed && status != insight.Failed && status != insight.Unfinished {
			q.fail(errors.New("flow_status must be completed, failed or unfinished; repeat the parameter for several"))
		}
	}
	if text := q.take("idle_since"); text != "" {
		var err error
		f.IdleSince, r.idleSince, err = parseBound("idle_since", text, now.In(r.Zone))
		q.fail(err)
	}
	if len(r.Figures) > 0 || r.Narrows() {
		r.Beyond = WholeFlows
	}
	return r, q.finishWithFilters(r)
}

// ParseFlowStats reads the query of the figures of flow types.
func ParseFlowStats(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.summary(now)
	r.FlowFilter.FinalSteps, r.Beyond = q.texts("final_step"), WholeFlows
	return r, q.finishWithFilters(r)
}

// ParseTree reads the query of a flow's tree. Its one filter has the root's correlation_id.
func ParseTree(rawQuery string) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.newRequest()
	q.snapshot(r)
	r.Beyond = LaterEvents // the flows that it started are outside its filter
	r.FlowFilter.FinalSteps, r.RetainedOnly = q.texts("final_step"), q.boolean("retained_only", false)
	root := q.take("correlation_id")
	if root == "" {
		q.fail(errors.New("correlation_id is required; give that of the flow at the root"))
	}
	var err error
	r.Filters, err = ParseFilters(url.Values{"correlation_id": {root}})
	q.fail(err)
	return r, q.finish()
}
