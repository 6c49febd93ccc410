package read

import (
	"context"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// EventStats returns the JSON of a scope's events counted in buckets. It may use buf.
func (r Reader) EventStats(ctx context.Context, p *auth.Principal, req *scope.Request, b scope.Breakdown, buf []byte) ([]byte, error) {
	grant, err := admit(p, req)
	if err != nil {
		return nil, err
	}
	var buckets []*insight.Bucket
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) (err error) {
		buckets, err = log.Series(ctx, sel, b)
		return err
	})
	if err != nil {
		return nil, err
	}
	var total int64
	buf = appendArray(append(buf[:0], `{"buckets":`...), buckets, func(dst []byte, bucket *insight.Bucket) []byte {
		total += bucket.Count()
		return appendBucket(dst, bucket, &b)
	})
	return r.releaseSummary(ctx, p, req, page, fmt.Appendf(buf, `,"total_in_scope":%d`, total))
}

func appendBucket(dst []byte, bucket *insight.Bucket, b *scope.Breakdown) []byte {
	dst = append(dst, '{')
	if b.Interval != insight.NoInterval {
		dst = appendTime(append(dst, `"start":`...), bucket.Start)
		dst = append(appendTime(append(dst, `,"end":`...), min(bucket.End, event.MaxTime-1)), ',')
	}
	if b.Fields != 0 {
		dst = append(appendText(append(dst, `"group":`...), bucket.Group), ',')
	}
	if bucket.Rest {
		dst = append(dst, `"rest":true,`...)
	}
	dst = strconv.AppendInt(append(dst, `"count":`...), bucket.Count(), 10)
	dst = strconv.AppendInt(append(dst, `,"outcomes":{"success":`...), bucket.Outcomes.Success, 10)
	dst = strconv.AppendInt(append(dst, `,"failure":`...), bucket.Outcomes.Failure, 10)
	dst = strconv.AppendInt(append(dst, `,"pending":`...), bucket.Outcomes.Pending, 10)
	dst = strconv.AppendInt(append(dst, `,"unknown":`...), bucket.Outcomes.Unknown, 10)
	return append(dst, "}}"...)
}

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

// releaseSummary closes an answer with its snapshot, and returns it once any restricted filter is on record.
func (r Reader) releaseSummary(ctx context.Context, p *auth.Principal, req *scope.Request, page store.Page, open []byte) ([]byte, error) {
	return r.release(ctx, &delivery{to: p, filters: req.Filters, json: appendSnapshot(open, page)})
}

func appendSnapshot(open []byte, page store.Page) []byte {
	if page.Purged {
		open = append(open, `,"purged":true`...)
	}
	return fmt.Appendf(open, `,"as_of":%d,"fingerprint":"%v"}`+"\n", page.AsOf, page.Fingerprint)
}
