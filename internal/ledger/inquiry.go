package ledger

import (
	"context"
	"errors"
	"math"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/store"
)

// An inquiry verifies one tenant. The system log goes first, and again whenever the events log has lost
// something that its records do not yet explain: a record is never committed later than what it explains.
type inquiry struct {
	system, events *logInquiry
	records        records
	unreadable     bool // the system log is

	// What the last step over the events found to be missing.
	stumps []stump
	erased []erasedEvent
}

// A stump is a range of events that look purged.
type stump struct {
	first, last int64
	sealed      bool
}

// A logInquiry verifies one log. It holds back each finding, in case the next continues its range.
type logInquiry struct {
	store.Audit
	summary Summary
	emit    func(Finding)
	held    *store.Finding
	damaged bool // its events are not those that its rollups were made from
}

func (s *Service) newInquiry(p *auth.Principal, emit func(Finding)) *inquiry {
	of := func(log store.LogID) *logInquiry {
		l := &logInquiry{summary: Summary{Tenant: p.Tenant, Log: nameOf(p, log)}, emit: emit}
		l.Audit = store.Audit{
			Store: s.Store, Log: log, Key: p.TenantKey, Report: l.report,
			Session: func(e *event.Event) []byte { return ingest.Session(p.TenantKey, e) },
		}
		return l
	}
	in := &inquiry{
		system: of(p.SystemLog()), events: of(p.EventsLog()),
		records: records{erased: map[subject]int64{}, rules: NewRules(), upTo: math.MaxInt32},
	}
	in.system.Sound = func(e *event.Event) {
		in.system.summary.Events++
		in.records.add(e, in.events.report)
	}
	in.system.Purged = func(first, last int64, _ bool) {
		in.system.report(store.Removed.At(first, last, "the records are gone, and the system log is never purged"))
	}
	in.events.Sound = func(e *event.Event) {
		if in.events.summary.Events++; in.records.emptied.Contains(uint64(e.Seq)) {
			in.events.report(store.Inserted.At(e.Seq, e.Seq, "the event is there, though a purge took it"))
		}
		if e.Commitment != nil {
			in.erased = append(in.erased, erasedEventOf(e))
		}
	}
	in.events.Purged = func(first, last int64, sealed bool) { in.stumps = append(in.stumps, stump{first, last, sealed}) }
	return in
}

func (l *logInquiry) report(f store.Finding) {
	l.damaged = l.damaged || f.Fault == store.Altered || f.Fault == store.Removed || f.Fault == store.Inserted || f.Fault == store.Misfiled
	if h := l.held; h != nil && h.First != nil && f.First != nil && h.Detail == f.Detail && *h.First <= *f.First && *f.First <= *h.Last+1 {
		*h.Last = max(*h.Last, *f.Last)
		return
	}
	l.flush()
	l.held = &f
}

func (l *logInquiry) flush() {
	if l.held != nil {
		l.summary.Findings++
		l.emit(Finding{l.summary.Tenant, l.summary.Log, *l.held})
		l.held = nil
	}
}

// run audits the log up to its head, and calls between after each step.
func (l *logInquiry) run(ctx context.Context, between func(context.Context) error) (err error) {
	for done := false; !done && err == nil; {
		if done, err = l.Step(ctx); err == nil {
			err = between(ctx)
		}
	}
	l.summary.Size = l.Size()
	return err
}

// catchUp reads the records that have been written since it last did.
func (in *inquiry) catchUp(ctx context.Context) error {
	if in.unreadable {
		return nil
	}
	if err := in.system.Store.AwaitCommits(ctx, in.system.Log); err != nil {
		return err
	}
	err := in.system.run(ctx, func(context.Context) error { return nil })
	if in.unreadable = errors.Is(err, store.ErrUnreadable); in.unreadable {
		return nil
	}
	return err
}

// account reports what the last step found missing and no record explains.
func (in *inquiry) account(ctx context.Context) error {
	explained := true
	in.unexplained(func(store.Finding) { explained = false })
	if !explained {
		if err := in.catchUp(ctx); err != nil {
			return err
		}
		in.unexplained(in.events.report)
	}
	in.events.summary.Erased += int64(len(in.erased))
	in.stumps, in.erased = in.stumps[:0], in.erased[:0]
	return nil
}

func (in *inquiry) unexplained(report func(store.Finding)) {
	unrecorded := func(first, last int64) {
		report(store.Removed.At(first, last, "the events look purged, but no purge on record took them"))
	}
	for _, s := range in.stumps {
		if s.sealed {
			in.records.unswept(s.first, s.last, unrecorded)
		} else {
			unrecorded(s.first, s.last)
		}
	}
	for _, e := range in.erased {
		if !in.records.hasErased(e) {
			report(store.Altered.At(e.seq, e.seq, "the event looks erased, but the system log has no record of that"))
		}
	}
}

// run verifies both logs, and their rollups unless their events are known to have been changed.
func (in *inquiry) run(ctx context.Context, census store.Census) error {
	if err := in.catchUp(ctx); err != nil {
		return err
	}
	err := in.events.run(ctx, in.account)
	if err == nil {
		err = in.checkPurges(ctx)
	}
	if err != nil && !errors.Is(err, store.ErrUnreadable) {
		return err
	}
	for _, l := range in.logs() {
		if f, ok := census.Strays(l.Log); ok {
			l.report(f)
		}
		if l.damaged {
			continue
		}
		if err := l.Store.AuditRollups(ctx, l.Log, l.report); err != nil {
			return err
		}
		if err := l.Store.AuditSubjects(ctx, l.Log, census, l.report); err != nil {
			return err
		}
	}
	return nil
}

func (in *inquiry) logs() []*logInquiry { return []*logInquiry{in.events, in.system} }

// checkPurges compares what reads know of purges with the records. If they knew less, they would come up
// short where they should fail.
func (in *inquiry) checkPurges(ctx context.Context) error {
	state, gone, err := in.events.PurgeState(ctx)
	if err != nil {
		return err
	}
	in.records.upTo = state.Number
	if err := in.catchUp(ctx); err != nil || in.unreadable {
		return err
	}
	switch recorded, took := in.records.last, in.records.purged; {
	case state.Number != recorded.Number:
		in.events.report(store.BadState.Of("the purge number is %d, but the system log records %d purges", state.Number, recorded.Number))
	case state.Trace != recorded.Trace:
		in.events.report(store.BadState.Of("the trace of the purges is not the one that the last of them left"))
	case in.events.damaged:
	case gone.Events < took.Events:
		in.events.report(store.Inserted.Of("events that purges took are there again: %d of them", took.Events-gone.Events))
	case gone.Events > took.Events:
		in.events.report(store.Removed.Of("more events look purged than the purges on record took: %d more", gone.Events-took.Events))
	case gone != took:
		in.events.report(store.Removed.Of("the events that look purged are not those that the purges on record took"))
	}
	if state, _, err = in.system.PurgeState(ctx); state != (store.PurgeState{}) {
		in.system.report(store.BadState.Of("the log claims purges, and the system log is never purged"))
	}
	return err
}
