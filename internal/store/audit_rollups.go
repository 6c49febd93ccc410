package store

import (
	"context"
	"slices"
)

// rollupRows is how many rows one transaction of an audit of rollups reads.
const rollupRows = 1 << 14

// AuditRollups tallies a log's events again, a few days at a time, and reports the days on which a rollup
// differs. Its transactions are short, and allow for the tally passes between them. Only days that differ
// while a purge is at work are read again in a single one.
func (s *Store) AuditRollups(ctx context.Context, log LogID, report func(Finding)) error {
	a := rollupAudit{store: s, log: log, rows: rollupRows, report: report}
	return a.run(ctx)
}

type rollupAudit struct {
	store  *Store
	log    LogID
	rows   int
	report func(Finding)

	purges []int32 // the log's number in the first transaction, and in the last
}

func (a *rollupAudit) run(ctx context.Context) error {
	all := newBalances()
	for _, b := range all {
		if err := a.repeat(ctx, func(v *view) (bool, error) { return b.credit(ctx, v, always, a.rows) }); err != nil {
			return err
		}
	}
	for from := always.from; from < always.to; {
		r := newRecount(period{from, unchosen}, all)
		err := a.repeat(ctx, func(v *view) (bool, error) { return r.step(ctx, v, a.rows) })
		if err == nil && len(r.findings) > 0 && slices.Min(a.purges) != slices.Max(a.purges) {
			r = newRecount(r.period, newBalances())
			err = a.repeat(ctx, func(v *view) (bool, error) { return true, r.atOnce(ctx, v) })
		}
		if err != nil {
			return err
		}
		for _, f := range r.findings {
			a.report(f)
		}
		from = r.to
	}
	return nil
}

// repeat runs a step in one transaction after another, until it is done.
func (a *rollupAudit) repeat(ctx context.Context, step func(*view) (done bool, err error)) (err error) {
	for done := false; !done && err == nil; {
		err = a.store.read(ctx, a.log, false, func(v *view) (err error) {
			if err = v.flush(ctx); err == nil {
				a.purges = append(a.purges[:min(len(a.purges), 1)], v.purges)
				done, err = step(v)
			}
			return err
		})
	}
	return err
}
