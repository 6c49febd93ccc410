package read

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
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
	if b.HasSlots() {
		dst = fmt.Appendf(dst, `"slot":%d,`, bucket.Slot)
	} else if b.Interval != insight.NoInterval {
		dst = appendTime(append(dst, `"start":`...), bucket.Start)
		dst = append(appendTime(append(dst, `,"end":`...), min(bucket.End, event.MaxTime-1)), ',')
	}
	if len(b.GroupBy) == 1 {
		dst = append(appendText(append(dst, `"group":`...), bucket.Group), ',')
	}
	if b.GroupBy != nil {
		groups := make([]insight.Text, len(b.GroupBy))
		for i, group := range strings.Split(string(bucket.Group), filter.Separator) {
			groups[i] = insight.Text(group)
		}
		dst = append(appendArray(append(dst, `"groups":`...), groups, appendText), ',')
	}
	if bucket.Rest {
		dst = append(dst, `"rest":true,`...)
	}
	dst = strconv.AppendInt(append(dst, `"count":`...), bucket.Count(), 10)
	dst = strconv.AppendInt(append(dst, `,"outcomes":{"success":`...), bucket.Outcomes.Success, 10)
	dst = strconv.AppendInt(append(dst, `,"failure":`...), bucket.Outcomes.Failure, 10)
	dst = strconv.AppendInt(append(dst, `,"pending":`...), bucket.Outcomes.Pending, 10)
	dst = strconv.AppendInt(append(dst, `,"unknown":`...), bucket.Outcomes.Unknown, 10)
	if dst = append(dst, '}'); b.Measures != nil {
		dst = appendByMeasure(append(dst, `,"measures":`...), b.Measures, func(dst []byte, i int) []byte {
			if b.Measures[i].Function == insight.Distinct {
				return strconv.AppendInt(dst, bucket.Measures[i].Distinct, 10)
			}
			return append(dst, bucket.Measures[i].Number...)
		})
		dst = appendByMeasure(append(dst, `,"unmeasured":`...), b.Measures, func(dst []byte, i int) []byte {
			return strconv.AppendInt(dst, bucket.Measures[i].Unmeasured, 10)
		})
	}
	return append(dst, '}')
}

// appendByMeasure appends a JSON object with one member for each measure.
func appendByMeasure(dst []byte, measures []insight.Measure, appendValue func(dst []byte, i int) []byte) []byte {
	before := byte('{')
	for i, m := range measures {
		dst, before = appendValue(append(appendText(append(dst, before), insight.Text(event.Escape(m.Text))), ':'), i), ','
	}
	return append(dst, '}')
}

// releaseSummary adds as_of and the fingerprint to an unclosed JSON object, and returns it by way of
// [Reader.release].
func (r Reader) releaseSummary(ctx context.Context, p *auth.Principal, req *scope.Request, page store.Page, open []byte) ([]byte, error) {
	return r.release(ctx, &delivery{to: p, scope: req.Scope, json: appendSnapshot(open, page)})
}

func appendSnapshot(open []byte, page store.Page) []byte {
	if page.Purged {
		open = append(open, `,"purged":true`...)
	}
	if page.Unjudged > 0 {
		open = fmt.Appendf(open, `,"unjudged":%d`, page.Unjudged)
	}
	return fmt.Appendf(open, `,"as_of":%d,"fingerprint":"%v"}`+"\n", page.AsOf, page.Fingerprint)
}
