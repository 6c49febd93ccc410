package store

import (
	"context"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/event"
)

func (g *grove) audit(report func(Finding)) *Audit {
	return &Audit{
		Store: g.store, Log: g.log, Key: plainKey{}, Report: report,
		Session: func(*event.Event) []byte { return nil }, Sound: func(*event.Event) {},
		Purged: func(first, last int64, sealed bool) {
			if n := g.purged.Rank(uint64(last)) - g.purged.Rank(uint64(first-1)); int64(n) != last-first+1 || !sealed {
				g.Errorf("the stump of seq %d to %d has %d purged events; sealed: %t", first, last, n, sealed)
			}
		},
	}
}

func (g *grove) falseAlarm(f Finding) { g.Errorf("a false alarm: %s: %s", f.Fault, f.Detail) }

func TestAnAuditIsOvertakenByPurgesAndWritersWithoutAnAlarm(t *testing.T) {
	const step = auditBlocks * blockSize
	g := newGrove(t)
	g.append(2*step + 700)
	g.purge(100, 900, 3)
	g.sign()
	a := g.audit(g.falseAlarm)
	for i, between := range []func(){
		func() { g.purge(1, 2*step, 1) }, // one stump takes in what has been read, and as much again
		func() { g.append(600); g.purge(2*step+300, 2*step+1100, 1) },
		nil,
	} {
		done, err := a.Step(t.Context())
		if check(t, err); done != (between == nil) {
			t.Fatalf("step %d: done = %t at seq %d", i, done, a.Size())
		} else if !done {
			between()
		}
	}
	if a.Size() < 2*step+700 || a.frontier.Root() != g.root(a.Size()) {
		t.Errorf("the audit ends at seq %d with the root %v", a.Size(), a.frontier.Root())
	}
}

// A meddler does something before each transaction of a store's reads.
type meddler func()

func (m meddler) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	m()
	return ctx
}
func (meddler) TraceAcquireEnd(context.Context, *pgxpool.Pool, pgxpool.TraceAcquireEndData) {}
func (meddler) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)             {}
func (meddler) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func TestRollupsAreAuditedWhileTheyChange(t *testing.T) {
	for _, purging := range []bool{false, true} {
		g, random, start := newGrove(t), rand.New(rand.NewPCG(3, 4)), time.Now().Add(-100*time.Hour)
		write := func(n int) {
			events := make([]event.Event, n)
			for i := range events {
				some := func() string { return strconv.Itoa(random.IntN(40)) }
				events[i] = newEventAt(start.Add(time.Duration(random.Int64N(int64(72*time.Hour)))), "entity.id", some(), "actor.id", some(), "k", some())
			}
			g.add(events)
			tallyAll(t, g.store)
		}
		write(600)
		transactions, config := 0, g.store.reads.Config()
		config.ConnConfig.Tracer = meddler(func() {
			write(3)
			if transactions++; purging {
				g.sweep(int64(transactions-1), int64(transactions), 10)
			}
		})
		g.store.reads.Close()
		var err error
		g.store.reads, err = pgxpool.NewWithConfig(t.Context(), config)
		check(t, err)

		a := rollupAudit{store: g.store, log: g.log, rows: 100, report: g.falseAlarm}
		if check(t, a.run(t.Context())); transactions < 20 {
			t.Errorf("the audit took only %d transactions", transactions)
		}
		_, err = g.store.writes.Exec(t.Context(), `UPDATE day_tallies SET n = n + 1 WHERE term = 4 AND day = $1`, floor(event.MicrosOf(start), day)+1)
		check(t, err)
		var found []Finding
		a = rollupAudit{store: g.store, log: g.log, rows: 100, report: func(f Finding) { found = append(found, f) }}
		if check(t, a.run(t.Context())); len(found) != 1 {
			t.Errorf("with purging=%t, one changed tally gives %+v", purging, found)
		}
	}
}

// sweep purges one batch of a range of seq, as retention does.
func (g *grove) sweep(after, through int64, limit int) (purge *Purge) {
	check(g.T, g.store.Destroy(g.Context(), func(tx pgx.Tx) (err error) {
		purge, err = g.store.Purge(g.Context(), tx, g.log, plainKey{}, Sweep{after, through, limit, func(*event.Event) bool { return true }})
		if err == nil {
			_, err = purge.Publish(g.Context())
		}
		return err
	}))
	return purge
}
