package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/store"
)

// A past month goes at once only if that follows from seq alone: each of its logs has no hold, and keeps no group
// for longer than its last event there is old. So nothing that a row says, or has been made to say, matters.
// It is only ever a shorter way. Whatever stands in it is left to the batches, which also report what is wrong.

// PurgeMonths purges each past month in which all events are due and of the operators' tenants. It returns how
// many events each of those has lost.
func (s *Service) PurgeMonths(ctx context.Context, operators []*auth.Principal) map[*auth.Principal]int64 {
	return s.purgeMonths(ctx, operators, false)
}

func (s *Service) purgeMonths(ctx context.Context, operators []*auth.Principal, background bool) map[*auth.Principal]int64 {
	asked, lost := map[store.LogID]*auth.Principal{}, map[*auth.Principal]int64{}
	for _, p := range operators {
		if p.Administer("purging") == nil {
			asked[p.EventsLog()] = p
		}
	}
	months, err := s.Store.PastMonths(ctx, time.Now())
	for _, month := range months {
		d := &drop{Service: s, Month: month, background: background, as: asked, stretches: map[store.LogID]*stretch{}}
		switch failure := d.run(ctx); {
		case failure == nil:
			for log, purge := range d.purges {
				lost[asked[log]] += int64(purge.Seqs.GetCardinality())
			}
		case !errors.Is(failure, store.ErrMustStay) && !errors.Is(failure, errChanged):
			err = errors.Join(err, failure)
		}
	}
	if err != nil && ctx.Err() == nil {
		s.Log.WarnContext(ctx, "a month could not be purged at once, and is left to batches", "error", err)
	}
	return lost
}

// A drop is the purge of one month.
type drop struct {
	*Service
	store.Month
	background bool // as for a run
	as         map[store.LogID]*auth.Principal
	stretches  map[store.LogID]*stretch // of each log's longest policy
	purges     map[store.LogID]*store.Purge
}

func (d *drop) run(ctx context.Context) error {
	if err := d.each(func(log store.LogID) error { return d.plan(ctx, log) }); err != nil {
		return err
	}
	if err := d.each(func(log store.LogID) error { return d.prepare(ctx, log) }); err != nil {
		return err
	}
	return d.Store.Destroy(ctx, func(tx pgx.Tx) error { return d.purge(ctx, tx) })
}

// each goes through the logs until one fails.
func (d *drop) each(do func(store.LogID) error) error {
	for _, log := range d.Logs() {
		if err := do(log); err != nil {
			return err
		}
	}
	return nil
}

// plan fails unless a log's events in the partition are all due.
func (d *drop) plan(ctx context.Context, log store.LogID) error {
	all, err := policiesOf(ctx, d.Store.Pool(), log)
	if err != nil {
		return err
	}
	if d.as[log] == nil || all.longest() == nil {
		return store.ErrMustStay
	}
	now, err := d.now(ctx)
	if err != nil {
		return err
	}
	st := &stretch{Policy: *all.longest(), cutoff: all.longest().Keep.before(now)}
	if st.through, err = d.lastBefore(ctx, log, d.Last[log]-1, st.cutoff); err != nil {
		return err
	}
	if d.stretches[log] = st; st.through < d.Last[log] {
		return store.ErrMustStay
	}
	return d.Store.Transact(ctx, func(tx pgx.Tx) error { return d.check(ctx, tx, log) })
}

// check takes the locks of a log's rules and report runs, and fails unless these let all of its stretch go.
func (d *drop) check(ctx context.Context, tx pgx.Tx, log store.LogID) error {
	st := d.stretches[log]
	if err := d.recheck(ctx, tx, log, st); err != nil {
		return err
	}
	waiting, err := d.Reports.Unfinished(ctx, tx, log)
	waiting = waiting || d.background && slices.ContainsFunc(st.policies, Policy.waits)
	if longest := st.policies.longest(); err == nil && (waiting || len(st.holds) > 0 || longest == nil || longest.Keep != st.Keep) {
		return store.ErrMustStay
	}
	return err
}

// prepare has a log's events of the month archived, if events are archived, and tallied.
func (d *drop) prepare(ctx context.Context, log store.LogID) (err error) {
	due := archive.Due{Through: d.stretches[log].through, Now: true, Takes: func(e *event.Event) bool { return d.Spans(e.Timestamp) }}
	for err == nil && due.After < due.Through {
		due.After, err = d.Archive.Keep(ctx, d.as[log], due)
	}
	if err != nil {
		return err
	}
	return d.Store.TallyThrough(ctx, log, due.Through)
}

// purge does the long work first, so a hold or an event that comes meanwhile does not wait, and wins.
func (d *drop) purge(ctx context.Context, tx pgx.Tx) (err error) {
	consents := map[store.LogID]store.Consent{}
	err = d.each(func(log store.LogID) error {
		consents[log] = store.Consent{Through: d.stretches[log].through, Key: d.as[log].TenantKey}
		return store.LockRows(ctx, tx, log)
	})
	if err != nil {
		return err
	}
	if d.purges, err = d.Store.PurgeMonth(ctx, tx, d.Month, consents); err != nil {
		return err
	}
	err = d.each(func(log store.LogID) error { return d.release(ctx, tx, log, d.stretches[log], d.purges[log]) })
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error { return d.finish(ctx, savepoint) })
		if !errors.Is(err, store.ErrBusy) || try == lockTries {
			return err
		}
		time.Sleep(lockPause)
	}
}

// While a long read keeps a drop from its lock, writers get most of the time.
const (
	lockTries = 20
	lockPause = 250 * time.Millisecond
)

// finish is the part for which holds, report runs and writers wait. If it fails, its savepoint lets them go on.
func (d *drop) finish(ctx context.Context, tx pgx.Tx) error {
	for _, step := range [...]func(store.LogID) error{
		func(log store.LogID) error { return d.check(ctx, tx, log) },
		func(log store.LogID) error { return d.purges[log].CatchUp(ctx) },
		func(log store.LogID) error {
			return d.publish(ctx, tx, d.as[log], d.stretches[log], d.purges[log], ledger.Purge{Month: d.YearMonth()})
		},
	} {
		if err := d.each(step); err != nil {
			return err
		}
	}
	return d.Truncate(ctx, tx, d.purges)
}
