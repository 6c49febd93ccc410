package retention

import (
	"context"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A sweep is the events after a policy's cursor that are older than it keeps.
type sweep struct {
	Policy
	cutoff   event.Micros
	through  int64
	policies policies
	governs  func(group []byte) bool
	holds    Holds
}

// rules returns the digest of what decides which events go.
func (sw *sweep) rules() string {
	rules := ledger.NewRules()
	for _, p := range sw.policies {
		rules.Policies[p.Group] = p.Keep.text()
	}
	for _, h := range sw.holds {
		rules.Holds[h.ID.String()] = h.Scope
	}
	return rules.Digest()
}

// fields returns the fields that decide which events go.
func (sw *sweep) fields() event.Set {
	fields := event.ActivityGroup.Set()
	for i := range sw.holds {
		fields |= sw.holds[i].scope.Filter.Fields()
	}
	return fields
}

// takes reports whether to purge an event of the sweep. If only a hold saves the event, it adds one to result.Held.
func (sw *sweep) takes(e *event.Event, result *Result) bool {
	if !sw.governs(e.Values[event.ActivityGroup]) {
		return false
	}
	held := sw.holds.Covering(e) != nil
	if held {
		result.Held++
	}
	return !held
}

// now returns the earlier of this machine's time and the database's, so that one clock that has jumped ahead
// purges nothing.
func (s *Service) now(ctx context.Context) (event.Micros, error) {
	var theirs time.Time
	err := s.Store.Pool().QueryRow(ctx, `SELECT now()`).Scan(&theirs)
	return min(event.MicrosOf(theirs), event.MicrosOf(time.Now())), err
}

// plan returns the sweep of a group's policy, or nil if it has none that purges.
func (s *Service) plan(ctx context.Context, p *auth.Principal, group string, now event.Micros) (*sweep, error) {
	log := p.EventsLog()
	all, err := policiesOf(ctx, s.Store.Pool(), log)
	policy := all.of(group)
	if err != nil || policy == nil || policy.Keep == Forever {
		return nil, err
	}
	sw := &sweep{Policy: *policy, cutoff: policy.Keep.before(now), policies: all, governs: all.governedBy(group)}
	if sw.holds, err = holdsOf(ctx, s.Store.Pool(), log); err == nil {
		sw.through, err = s.lastBefore(ctx, p, sw.done, sw.cutoff)
	}
	return sw, err
}

// lastBefore returns the seq of the last event received before cutoff, but no less than after. It is a binary search.
func (s *Service) lastBefore(ctx context.Context, p *auth.Principal, after int64, cutoff event.Micros) (int64, error) {
	for middle, end := after, int64(store.AtHead); after < end; middle = after + (end-after)/2 {
		var old int64
		page, err := s.readAfter(ctx, p, middle, store.AtHead, 1, event.ReceivedAt.Set(), func(e *event.Event) {
			if e.ReceivedAt < cutoff {
				old = e.Seq
			}
		})
		if err != nil {
			return 0, err
		}
		if old > 0 {
			//completeness:ignore it is a binary search, which needs one event each time
			after, end = old, min(end, page.AsOf)
		} else {
			end = middle
		}
	}
	return after, nil
}

// readAfter yields the first events that are left in a range of seq.
//
//completeness:page
func (s *Service) readAfter(ctx context.Context, p *auth.Principal, after, through int64, limit int, fields event.Set, yield func(*event.Event)) (store.Page, error) {
	q := &store.PageQuery{
		Scope:    scope.Scope{From: event.MinTime, To: event.MaxTime, AfterSeq: after, RetainedOnly: true},
		Snapshot: store.Snapshot{AsOf: through}, Sort: keyset.BySeq, Limit: limit, Fields: fields, Total: keyset.Uncounted,
	}
	return s.Store.Log(p.EventsLog(), p.TenantKey).Page(ctx, q, func(e *event.Event) bool {
		yield(e)
		return true
	})
}
