package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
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

	view    *view
	trace   func(context.Context) (purged.Trace, error)
	now     event.Micros
	extents map[extentKey]purged.Extent
	flows   map[insight.Subject]int32
}

type extentKey struct {
	kind  purged.Kind
	group purged.Group
	hour  int64
}

// Purge deletes some events in a transaction of [Store.Destroy]. If it finds any, the transaction must
// call [Purge.Publish] before it commits. Until then no writer waits for it.
func (s *Store) Purge(ctx context.Context, tx pgx.Tx, log LogID, key Key, sweep Sweep) (*Purge, error) {
	v := s.viewIn(tx, log)
	p := &Purge{
		Seqs: roaring64.New(), Oldest: event.MaxTime, Newest: event.MinTime,
		view: v, now: event.MicrosOf(time.Now()), extents: map[extentKey]purged.Extent{},
	}
	v.batch.Queue(`SELECT pg_advisory_xact_lock`+tallyLock, int32(log))
	v.batch.Queue(`SELECT `+stateColumns+`, `+plannerSettings+`, pg_stat_force_next_flush() FROM logs WHERE id = $1`, int32(log)).
		QueryRow(func(row pgx.Row) error { return v.scan(row, 2) })
	p.trace = v.queueTrace()
	if err := v.flush(ctx); err != nil {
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
			p.Seqs.Add(uint64(e.Seq))
			p.Oldest, p.Newest = min(p.Oldest, e.Timestamp), max(p.Newest, e.Timestamp)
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
	if err := v.leaveStumps(ctx, key, p.Seqs); err != nil {
		return err
	}
	seqs := p.Seqs.ToArray()
	first, last := int64(seqs[0]), int64(seqs[len(seqs)-1])
	err := v.pour(ctx, routeBySeq(everything.between(last-1, last)), event.ReceivedAt.Set(), func(e *event.Event) error {
		p.LastReceived = e.ReceivedAt
		return nil
	})
	if err != nil {
		return err
	}
	q := v.newQuery()
	sel := everything.between(first-1, last).within(period{p.Oldest, p.Newest + 1})
	tag, err := tx.Exec(ctx, "DELETE"+q.bySeq(sel)+" AND "+isAmong("seq", q.bind(seqs)), q.args...)
	if err != nil {
		return Unavailable(err)
	}
	if tag.RowsAffected() != int64(len(seqs)) {
		return fmt.Errorf("%d rows have the seqs of %d events: %w", tag.RowsAffected(), len(seqs), ErrTampered)
	}
	if err := taken.write(ctx, v); err != nil {
		return err
	}
	flows := &taken.subjects[insight.Flows]
	p.flows = flows.placeOf
	return p.noteSevered(ctx, flows.survivors())
}

// isAmong gives the condition that a column has one of an array of bigints. IS TRUE makes it one probe of a
// hash table, where ANY would search the array and a join would depend on statistics.
func isAmong(column, array string) string {
	return "(" + column + " IN (SELECT unnest(" + array + "::bigint[]))) IS TRUE"
}

// noteSevered notes when the tallied events that are left of some flows took place. Those after now stand
// apart, or one wrong clock would stretch its flow over all the time to come.
func (p *Purge) noteSevered(ctx context.Context, flows []insight.Subject) error {
	v := p.view
	for _, part := range [...]period{{event.MinTime, p.now}, {p.now, event.MaxTime}} {
		sel := everything.between(0, v.tallied).within(part)
		firsts, err := v.probe(ctx, insight.Flows, flows, sel, "lookup_span(ts), ts")
		if err != nil {
			return err
		}
		lasts, err := v.probe(ctx, insight.Flows, slices.Collect(maps.Keys(firsts)), sel, "lookup_span(ts) DESC, ts DESC")
		if err != nil {
			return err
		}
		for flow, first := range firsts {
			p.note(purged.Extent{Kind: purged.Severed, Oldest: first.Timestamp, Newest: lasts[flow].Timestamp, First: 1, Last: v.tallied})
		}
	}
	return nil
}

// Publish makes the purge known to reads, and returns the state that it leaves. The log
// stays locked until the transaction ends, so little should follow.
func (p *Purge) Publish(ctx context.Context) (state PurgeState, err error) {
	v := p.view
	trace, err := p.trace(ctx)
	if err != nil {
		return state, err
	}
	// Flows may go on above the tallied mark. Most of those events are read before the log is locked.
	head := v.tallied
	for _, sql := range [...]string{
		`SELECT head, purges, words, words_hash FROM logs WHERE id = $1`,
		`UPDATE logs SET purges = purges + 1 WHERE id = $1 RETURNING head, purges, words, words_hash`,
	} {
		after := head
		if err := v.conn.QueryRow(ctx, sql, int32(v.log)).Scan(&head, &state.Number, &v.words.words, &v.words.hash); err != nil {
			return state, Unavailable(err)
		}
		if err := p.noteContinued(ctx, after, head); err != nil {
			return state, err
		}
	}
	stored, err := trace.With(slices.Collect(maps.Values(p.extents)), uint32(state.Number), head).Encode()
	if err != nil {
		return state, err
	}
	v.batch.Queue(`INSERT INTO purge_traces AS t (log, stamp, events, purged_at, trace) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (log) DO UPDATE SET stamp = $2, events = t.events + $3, purged_at = $4, trace = $5`,
		int32(v.log), 1+rand.Int64N(math.MaxInt64), p.Seqs.GetCardinality(), time.Now(), stored)
	sum := sha256.Sum256(stored)
	state.Trace = hex.EncodeToString(sum[:])
	return state, v.flush(ctx)
}

// noteContinued notes the events in a range of seq whose flows the purge has taken from.
func (p *Purge) noteContinued(ctx context.Context, after, through int64) error {
	if after == through || len(p.flows) == 0 {
		return nil
	}
	if err := p.view.loadDictionary(ctx); err != nil { // writers may have added words since the purge began
		return err
	}
	return p.view.pour(ctx, routeBySeq(everything.between(after, through)), insight.Flows.Fields(), func(e *event.Event) error {
		flow, _ := insight.Flows.Of(e)
		if _, severed := p.flows[flow]; severed {
			p.note(extentOf(e, purged.Severed, purged.AnyGroup))
		}
		return nil
	})
}
