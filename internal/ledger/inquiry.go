package ledger

import (
	"context"
	"errors"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/store"
)

// An inquiry verifies one tenant. It reads the system log first, to learn which purges and erasures were legitimate.
// When the events log lacks something that no record explains, it reads the new part of the system log before it
// reports that: a purge or an erasure may be running, and its record commits no later than its change.
type inquiry struct {
	system, events *logInquiry
	records        records
	unreadable     bool // the system log cannot be read

	// What the last step over the events found to be missing.
	subtrees []prunedSubtree
	erased   []erasedEvent
}

// A prunedSubtree is a range of events that look purged.
type prunedSubtree struct {
	first, last int64
	sealed      bool
}

// A logInquiry verifies one log. It delays each finding until the next, so that findings about adjacent ranges merge
// into one.
type logInquiry struct {
	audit
	summary Summary
	emit    func(Finding)
	held    *Finding
	damaged bool // its events are not those that were stored
}

func (s *Service) newInquiry(p *auth.Principal, emit func(Finding)) *inquiry {
	of := func(log store.LogID) *logInquiry {
		l := &logInquiry{summary: Summary{Tenant: p.Tenant, Log: nameOf(p, log)}, emit: emit}
		l.audit = audit{log: s.Store.Log(log, p.TenantKey), report: l.report, reported: map[store.Fault]bool{}}
		return l
	}
	in := &inquiry{
		system: of(p.SystemLog()), events: of(p.EventsLog()),
		records: records{erased: map[subject]int64{}, rules: NewRules(), upTo: math.MaxInt32},
	}
	in.system.sound = func(e *event.Event) {
		in.system.summary.Events++
		in.records.add(e, in.events.report)
	}
	in.system.purged = func(first, last int64, _ bool) {
		in.system.report(Removed.at(first, last, "the records are gone, and the system log is never purged"))
	}
	in.events.sound = func(e *event.Event) {
		if in.events.summary.Events++; in.records.emptied.Contains(uint64(e.Seq)) {
			in.events.report(Inserted.at(e.Seq, e.Seq, "the event is there, though a purge took it"))
		}
		if e.Commitment != nil {
			in.erased = append(in.erased, erasedEventOf(e))
		}
	}
	in.events.purged = func(first, last int64, sealed bool) {
		in.subtrees = append(in.subtrees, prunedSubtree{first, last, sealed})
	}
	return in
}

func (l *logInquiry) report(f Finding) {
	l.damaged = l.damaged || f.Fault == Altered || f.Fault == Removed || f.Fault == Inserted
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
		l.emit(l.held.in(l.summary.Tenant, l.summary.Log))
		l.held = nil
	}
}

// run audits the log up to its head, and calls between after each step.
func (l *logInquiry) run(ctx context.Context, between func(context.Context) error) (err error) {
	for done := false; !done && err == nil; {
		if done, err = l.step(ctx); err == nil {
			err = between(ctx)
		}
	}
	l.summary.Size = l.size()
	return err
}

// catchUp audits the records that the system log has gained since the last call.
func (in *inquiry) catchUp(ctx context.Context) error {
	if in.unreadable {
		return nil
	}
	if err := in.system.log.AwaitCommits(ctx); err != nil {
		return err
	}
	err := in.system.run(ctx, func(context.Context) error { return nil })
	if in.unreadable = errors.Is(err, errUnreadable); in.unreadable {
		return nil
	}
	return err
}

// account reports the purged ranges and erased events from the last step that no record in the system log explains.
func (in *inquiry) account(ctx context.Context) error {
	explained := true
	in.unexplained(func(Finding) { explained = false })
	if !explained {
		if err := in.catchUp(ctx); err != nil {
			return err
		}
		in.unexplained(in.events.report)
	}
	in.events.summary.Erased += int64(len(in.erased))
	in.subtrees, in.erased = in.subtrees[:0], in.erased[:0]
	return nil
}

func (in *inquiry) unexplained(report func(Finding)) {
	unrecorded := func(first, last int64) {
		report(Removed.at(first, last, "the events look purged, but no purge on record took them"))
	}
	for _, s := range in.subtrees {
		if s.sealed {
			in.records.unswept(s.first, s.last, unrecorded)
		} else {
			unrecorded(s.first, s.last)
		}
	}
	for _, e := range in.erased {
		if !in.records.hasErased(e) {
			report(Altered.at(e.seq, e.seq, "the event looks erased, but the system log has no record of that"))
		}
	}
}

// run verifies both logs, and their indexes.
func (in *inquiry) run(ctx context.Context) error {
	if err := in.catchUp(ctx); err != nil {
		return err
	}
	err := in.events.run(ctx, in.account)
	if err == nil {
		err = in.checkPurges(ctx)
	}
	if err != nil && !errors.Is(err, errUnreadable) {
		return err
	}
	for _, l := range in.logs() {
		if err := l.checkIndexes(ctx); err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
	}
	return nil
}

func (in *inquiry) logs() []*logInquiry { return []*logInquiry{in.events, in.system} }

// checkPurges compares the log's purge number, purge map and pruned subtrees with the purges on record. Reads rely on
// the first two: if those omitted a purge, a read would return too few events instead of failing.
func (in *inquiry) checkPurges(ctx context.Context) error {
	state, gone, err := in.events.purgeState(ctx)
	if err != nil {
		return err
	}
	in.records.upTo = state.Number
	if err := in.catchUp(ctx); err != nil || in.unreadable {
		return err
	}
	switch recorded, took := in.records.last, in.records.purged; {
	case state.Number != recorded.Number:
		in.events.report(BadState.of("the purge number is %d, but the system log records %d purges", state.Number, recorded.Number))
	case state.Map != recorded.Map:
		in.events.report(BadState.of("the purge map is not the one that the last of them left"))
	case in.events.damaged:
	case gone.Events < took.Events:
		in.events.report(Inserted.of("events that purges took are there again: %d of them", took.Events-gone.Events))
	case gone.Events > took.Events:
		in.events.report(Removed.of("more events look purged than the purges on record took: %d more", gone.Events-took.Events))
	case gone != took:
		in.events.report(Removed.of("the events that look purged are not those that the purges on record took"))
	}
	if state, _, err = in.system.purgeState(ctx); state != (store.PurgeState{}) {
		in.system.report(BadState.of("the log claims purges, and the system log is never purged"))
	}
	return err
}
