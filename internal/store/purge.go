package store

import (
	"context"
	"fmt"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/purged"
)

// A purge deletes rows, takes them out of every tally and adds them to the log's trace in one transaction. So
// a read sees all of that or none. It holds the tally job's lock throughout, and takes only tallied events.

// Filterable is the fields that a filter or a policy can look at, but for restricted ones.
var Filterable = event.Standard &^ (setOf(bodyFields[:]...) | setOf(event.Context, event.ReceivedAt))

// A Sweep says which events a purge looks at, in order of seq, and which of those it takes.
type Sweep struct {
	After, Through int64
	Limit          int                     // on those that it looks at, of which a large one counts as several
	Takes          func(*event.Event) bool // is given the fields of Filterable
}

// A Purge is events that a transaction has deleted.
type Purge struct {
	Done           int64 // the seq up to which it has looked
	Seqs           *roaring64.Bitmap
	Oldest, Newest event.Micros
	LastReceived   event.Micros
	Toll           Toll

	view    *view
	trace   func(context.Context) (purged.Trace, error)
	now     event.Micros
	extents map[extentKey]purged.Extent
	// severed returns the test for whether the purge has taken from a flow, for those of some later events.
	severed func(ctx context.Context, later route) (func(insight.Subject) bool, error)
	noted   int64 // the seq up to which the extents have the events of those flows
}

type extentKey struct {
	kind  purged.Kind
	group purged.Group
	hour  int64
}

func (s *Store) newPurge(tx pgx.Tx, log LogID) *Purge {
	return &Purge{
		Seqs: roaring64.New(), Oldest: event.MaxTime, Newest: event.MinTime,
		view: s.viewIn(tx, log), now: event.MicrosOf(time.Now()), extents: map[extentKey]purged.Extent{},
	}
}

// lockTallies keeps the tally job out until the transaction ends, and reads the log's state.
func (p *Purge) lockTallies(ctx context.Context) error {
	v := p.view
	v.batch.Queue(`SELECT pg_advisory_xact_lock`+tallyLock, int32(v.log))
	v.batch.Queue(`SELECT `+stateColumns+`, `+plannerSettings+`, pg_stat_force_next_flush() FROM logs WHERE id = $1`, int32(v.log)).
		QueryRow(func(row pgx.Row) error { return v.scan(row, 2) })
	p.trace = v.queueTrace()
	err := v.flush(ctx)
	p.noted = v.tallied
	return err
}

// Purge deletes some events in a transaction of [Store.Destroy] that has called [LockRows]. If it finds any, the
// transaction must call [Purge.Publish] before it commits. Until then no writer waits for it.
func (s *Store) Purge(ctx context.Context, tx pgx.Tx, log LogID, key Key, sweep Sweep) (*Purge, error) {
	p := s.newPurge(tx, log)
	v := p.view
	if err := p.lockTallies(ctx); err != nil {
		return nil, err
	}
	sel, err := firstBatch(ctx, tx, log, everything.between(sweep.After, min(sweep.Through, v.tallied)), sweep.Limit)
	if err != nil {
		return nil, err
	}
	if sel.asOf, err = v.withinCommits(ctx, sel, sweep.Limit); err != nil {
		return nil, err
	}
	taken, err := p.choose(ctx, sel, sweep)
	if err == nil && !p.Seqs.IsEmpty() {
		err = p.remove(ctx, tx, key, taken)
	}
	if err != nil {
		return nil, err
	}
	v.forgetCommits(sweep.After, p.Done)
	return p, v.flush(ctx)
}

// talliesPerEvent is how many rows of tallies a batch may change for each event of its limit. Events that are
// far apart in time, or have many labels, change more.
const talliesPerEvent = 4

// choose sets Done and Seqs, and returns what the tallies hold of those events.
func (p *Purge) choose(ctx context.Context, sel selection, sweep Sweep) (*debit, error) {
	v, taken := p.view, newDebit()
	p.Done = max(sel.afterSeq, sel.asOf)
	inOrder := func(q *query, list string) string { return routeBySeq(sel)(q, list) + " ORDER BY seq_block(seq), seq" }
	err := v.pour(ctx, inOrder, Filterable, func(e *event.Event) error {
		if len(taken.tallies) >= talliesPerEvent*sweep.Limit {
			p.Done = min(p.Done, e.Seq-1)
		} else if sweep.Takes(e) {
			taken.add(v, e, v.rows[0].kind)
			p.take(e.Seq, e.Timestamp)
			x := extentOf(e, purged.Past, purged.GroupOf(e.Values[event.ActivityGroup]))
			if e.Timestamp > p.now {
				x.Kind = purged.Future
			}
			p.note(x)
		}
		return nil
	})
	return taken, err
}

func (p *Purge) take(seq int64, t event.Micros) {
	p.Seqs.Add(uint64(seq))
	p.Oldest, p.Newest = min(p.Oldest, t), max(p.Newest, t)
}

func extentOf(e *event.Event, kind purged.Kind, group purged.Group) purged.Extent {
	return purged.Extent{Kind: kind, Group: group, Oldest: e.Timestamp, Newest: e.Timestamp, First: e.Seq, Last: e.Seq}
}

func (p *Purge) note(x purged.Extent) {
	key := extentKey{x.Kind, x.Group, floor(x.Oldest, hour)}
	if old, ok := p.extents[key]; ok {
		x = x.Join(old)
	}
	p.extents[key] = x
}

// remove deletes the chosen events, and corrects all that counts them.
func (p *Purge) remove(ctx context.Context, tx pgx.Tx, key Key, taken *debit) error {
	v := p.view
	if err := p.leaveStumps(ctx, key, 0); err != nil {
		return err
	}
	seqs := p.Seqs.ToArray()
	first, last := int64(seqs[0]), int64(seqs[len(seqs)-1])
	q := v.newQuery()
	sel := everything.between(first-1, last).within(period{p.Oldest, p.Newest + 1})
	tag, err := tx.Exec(ctx, "DELETE"+q.bySeq(sel)+" AND "+isAmong("seq", q.bind(seqs)), q.args...)
	if err != nil {
		return err
	}
	if tag.RowsAffected() != int64(len(seqs)) {
		return fmt.Errorf("%d rows have the seqs of %d events: %w", tag.RowsAffected(), len(seqs), ErrTampered)
	}
	if err := taken.write(ctx, v); err != nil {
		return err
	}
	flows := &taken.subjects[insight.Flows]
	if len(flows.placeOf) > 0 {
		p.severed = func(context.Context, route) (func(insight.Subject) bool, error) { return flows.has, nil }
	}
	return p.noteSevered(ctx, flows.survivors())
}

// isAmong gives the condition that a column has one of an array of bigints. IS TRUE makes it one probe of a
// hash table, where ANY would search the array and a join would depend on statistics.
func isAmong(column, array string) string {
	return "(" + column + " IN (SELECT unnest(" + array + "::bigint[]))) IS TRUE"
}
