package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/purged"
)

// A whole month goes in one transaction, with one TRUNCATE. Until that last step it locks nothing that a reader
// or a writer needs. It looks only at the seq and time of a row, so its caller must want every event gone up to a
// seq, whatever the event says.

// A Month is a past month's partition, and the last seq of each log that has events in it.
type Month struct {
	Partition
	Last map[LogID]int64
}

// maxSharers bounds the logs of a month that goes at once. The writers of each wait while all are put on record.
const maxSharers = 32

// ErrMustStay means that a month has, or has just got, an event that is not to go with it.
var ErrMustStay = errors.New("not all of the month's events are due")

// PastMonths returns those before now that could go at once and are worth it, oldest first.
//
//completeness:required
func (s *Store) PastMonths(ctx context.Context, now time.Time) (months []Month, err error) {
	if s.citus { // see [view.beginRead]
		return nil, nil
	}
	partitions, err := s.pastPartitions(ctx, now)
	for i := 0; err == nil && i < len(partitions); i++ {
		m := Month{Partition: partitions[i]}
		err = s.Transact(ctx, func(tx pgx.Tx) (err error) {
			m.Last, err = m.lastSeqs(ctx, tx)
			return err
		})
		if len(m.Last) > 0 && len(m.Last) <= maxSharers {
			months = append(months, m)
		}
	}
	return months, err
}

// lastSeqs descends the partition's index once for each log, and stops when it has more than maxSharers.
func (p Partition) lastSeqs(ctx context.Context, tx pgx.Tx) (map[LogID]int64, error) {
	const rows, last = `SELECT log, seq FROM events WHERE seq > 0 AND month = $1`, ` ORDER BY log DESC, seq_block(seq) DESC, seq DESC LIMIT 1`
	if _, err := tx.Exec(ctx, `SELECT `+plannerSettings); err != nil {
		return nil, err
	}
	found, _ := tx.Query(ctx, `WITH RECURSIVE found AS (
			(`+rows+last+`) UNION ALL SELECT e.* FROM found f, LATERAL (`+rows+` AND log < f.log`+last+`) e
		) SELECT * FROM found LIMIT $2`, p.month, maxSharers+1)
	var log LogID
	var seq int64
	seqs := map[LogID]int64{}
	_, err := pgx.ForEachRow(found, []any{&log, &seq}, func() error {
		seqs[log] = seq
		return nil
	})
	return seqs, err
}

// Logs returns the month's logs, in the order in which they are locked.
func (m Month) Logs() []LogID { return slices.Sorted(maps.Keys(m.Last)) }

// A Consent lets a log's events go up to a seq.
type Consent struct {
	Through int64
	Key     Key
}

// PurgeMonth does for each log of a month what [Store.Purge] does, but leaves the rows. The transaction has
// called [LockRows] for each, and must call [Month.Truncate] after [Purge.Publish].
func (s *Store) PurgeMonth(ctx context.Context, tx pgx.Tx, m Month, consents map[LogID]Consent) (map[LogID]*Purge, error) {
	purges := map[LogID]*Purge{}
	for _, log := range m.Logs() { // this takes longest, and so comes before any other lock
		purges[log] = s.newPurge(tx, log)
		if err := purges[log].chooseMonth(ctx, tx, m.Partition, consents[log].Through); err != nil {
			return nil, err
		}
	}
	for _, log := range m.Logs() {
		if err := purges[log].removeMonth(ctx, m.period(), consents[log].Key); err != nil {
			return nil, err
		}
	}
	return purges, nil
}

// chooseMonth chooses the log's events in a partition, to which it first moves the strays of that month.
func (p *Purge) chooseMonth(ctx context.Context, tx pgx.Tx, in Partition, through int64) error {
	q := p.view.newQuery()
	sql := "UPDATE events SET month = " + q.bind(in.month) + " WHERE kind >= 0 AND month = 0" + q.during(everything.within(in.period()).between(0, through))
	if _, err := tx.Exec(ctx, `SELECT `+plannerSettings); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, sql, q.args...); err != nil {
		return err
	}
	q = p.view.newQuery()
	sql = "SELECT seq, ts" + q.bySeq(everything.and(in.has))
	rows, _ := tx.Query(ctx, sql, q.args...)
	for rows.Next() {
		p.take(readInt64(rows.RawValues()[0]), event.Micros(readInt64(rows.RawValues()[1])))
	}
	if err := rows.Err(); err != nil {
		return err
	}
	if p.Seqs.IsEmpty() || int64(p.Seqs.Maximum()) > through {
		return ErrMustStay
	}
	p.note(purged.Extent{Kind: purged.Past, Oldest: p.Oldest, Newest: p.Newest, First: int64(p.Seqs.Minimum()), Last: int64(p.Seqs.Maximum())})
	return nil
}

// removeMonth corrects all that counts the chosen events, which must be all the tallied ones of a month.
func (p *Purge) removeMonth(ctx context.Context, month period, key Key) error {
	v, last := p.view, int64(p.Seqs.Maximum())
	if err := p.lockTallies(ctx); err != nil {
		return err
	}
	if last > v.tallied {
		return ErrMustStay
	}
	if err := p.debitMonth(ctx, month); err != nil {
		return err
	}
	p.severed = func(ctx context.Context, later route) (func(insight.Subject) bool, error) {
		flows := map[insight.Subject]bool{}
		err := v.pour(ctx, later, insight.Flows.Fields(), func(e *event.Event) error {
			if flow, ok := insight.Flows.Of(e); ok {
				flows[flow] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		found, err := v.probe(ctx, insight.Flows, slices.Collect(maps.Keys(flows)), everything.within(month).between(0, last), "lookup_span(ts)")
		return func(flow insight.Subject) bool { return found[flow].Seq != 0 }, err
	}
	// That the events are due rests on the received_at of the last one, so its block is always checked.
	return p.leaveStumps(ctx, key, blockOf(last))
}

// briefLock bounds the wait for an exclusive lock, behind which readers and writers queue, and the time for which a
// frozen server could keep it.
const briefLock = `SET LOCAL lock_timeout = '50ms'; SET LOCAL idle_in_transaction_session_timeout = '2s'`

// Truncate empties the partition if, under its lock, its events are just those of the purges. Every reader and
// writer of events then waits until tx ends. It fails with [ErrBusy] if one of them is slow to finish.
func (m Month) Truncate(ctx context.Context, tx pgx.Tx, purges map[LogID]*Purge) error {
	if _, err := tx.Exec(ctx, briefLock+`; LOCK TABLE ONLY events IN ACCESS EXCLUSIVE MODE`); err != nil {
		return busy(err)
	}
	// seq follows commit order, so an event that a purge has not seen comes after all that it has.
	now, err := m.lastSeqs(ctx, tx)
	if err != nil {
		return err
	}
	if !maps.EqualFunc(now, purges, func(last int64, p *Purge) bool { return uint64(last) == p.Seqs.Maximum() }) {
		return ErrMustStay
	}
	_, err = tx.Exec(ctx, `SELECT reset_partition($1, with_rows => true)`, m.month)
	return busy(err)
}
