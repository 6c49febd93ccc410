package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/purged"
)

// Publish makes the purge known to reads, and returns the state that it leaves. The log stays locked until the
// transaction ends, so little should follow. It can be called again after a rollback to a savepoint.
func (p *Purge) Publish(ctx context.Context) (state PurgeState, err error) {
	v := p.view
	trace, err := p.trace(ctx)
	if err != nil {
		return state, err
	}
	if state.Number, err = p.noteContinued(ctx, `UPDATE logs SET purges = purges + 1 WHERE id = $1 RETURNING head, purges, words, words_hash`); err != nil {
		return state, err
	}
	stored, err := trace.With(slices.Collect(maps.Values(p.extents)), uint32(state.Number), p.noted).Encode()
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

// CatchUp reads the events that have come so far, which [Purge.Publish] would otherwise do with the log locked.
func (p *Purge) CatchUp(ctx context.Context) error {
	_, err := p.noteContinued(ctx, `SELECT head, purges, words, words_hash FROM logs WHERE id = $1`)
	return err
}

// noteContinued notes the untallied events of the flows that the purge has taken from, up to the head that a
// statement on the log's row gives. It returns the purge number there.
func (p *Purge) noteContinued(ctx context.Context, sql string) (purges int32, err error) {
	v, after := p.view, p.noted
	if err := v.conn.QueryRow(ctx, sql, int32(v.log)).Scan(&p.noted, &purges, &v.words.words, &v.words.hash); err != nil {
		return 0, err
	}
	if after == p.noted || p.severed == nil {
		return purges, nil
	}
	if err := v.loadDictionary(ctx); err != nil { // writers may have added words since the purge began
		return 0, err
	}
	later := routeBySeq(everything.between(after, p.noted))
	severed, err := p.severed(ctx, later)
	if err != nil {
		return 0, err
	}
	return purges, v.pour(ctx, later, insight.Flows.Fields(), func(e *event.Event) error {
		if flow, _ := insight.Flows.Of(e); severed(flow) {
			p.note(extentOf(e, purged.Severed, purged.AnyGroup))
		}
		return nil
	})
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
