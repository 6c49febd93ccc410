package read

import (
	"context"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// ChangeStats returns the JSON of the figures of each path that the events of a scope change.
func (r Reader) ChangeStats(ctx context.Context, p *auth.Principal, req *scope.Request) ([]byte, error) {
	grant, err := admit(p, req)
	if err == nil {
		err = grant.SeesWhole(insight.Entities, "the failure rate around a change")
	}
	if err != nil {
		return nil, err
	}
	var paths []insight.PathStats
	var total int64
	page, err := r.log(p, grant).Ask(ctx, &req.Scope, snapshotOf(req), func(log *query.Log, sel query.Selection) (err error) {
		if total, err = log.Count(ctx, sel); err == nil {
			paths, err = log.SumChanges(ctx, sel, req.Window)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(paths)
	if err != nil {
		return nil, err
	}
	return r.releaseSummary(ctx, p, req, page, fmt.Appendf(nil, `{"paths":%s,"total_in_scope":%d`, text, total))
}

func appendDrift(dst []byte, d *query.Drift) []byte {
	dst = strconv.AppendInt(append(dst, `,"drift":{"count":`...), d.Count, 10)
	dst = event.AppendID(append(dst, `,"event_id":`...), d.Event)
	dst = event.AppendID(append(dst, `,"previous_event_id":`...), d.Previous)
	dst = appendArray(append(dst, `,"paths":`...), d.Paths, func(dst []byte, path string) []byte {
		return appendText(dst, insight.Text(event.Escape(path)))
	})
	if d.MorePaths {
		dst = append(dst, `,"more_paths":true`...)
	}
	return append(dst, '}')
}
