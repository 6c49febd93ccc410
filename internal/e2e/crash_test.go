package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// recoverFrom checks the log against the writes of a load that met a crash. Then it resends each write whose
// outcome is unknown, as a producer would, and checks that every event ends up in the log once.
func (f *fixture) recoverFrom(writes []write) {
	f.t.Helper()
	f.absorb(writes)
	stored := idsOf(f.log)
	for _, w := range writes {
		if w.Status == http.StatusOK {
			continue
		}
		if !slices.Contains(stored, w.events[0]["id"]) {
			f.add(w.events...)
		} else if r := f.append(w.events...); r.Accepted != 0 {
			f.t.Errorf("a request that was already stored was accepted again: %+v", r)
		}
	}
	for range 20 {
		f.agreeOnCount(f.scope(f.log))
	}
}

func TestKillingTheServerLosesNothing(t *testing.T) {
	f := start(t)
	for range 3 {
		load := startLoad(t, slices.Repeat([]caller{f.caller}, 8)...)
		load.awaitMore(30 + f.Int64N(30))
		f.server.Kill()
		writes := load.stop()
		f.serve()
		f.recoverFrom(writes)
	}
	f.agreeOnAll()
}

func TestKillingPostgreSQLLosesNothing(t *testing.T) {
	t.Parallel()
	// With these defaults, a commit that does not insist on being durable is lost for ten seconds.
	postgres := pgtest.Start(t, map[string]string{"wal_writer_delay": "10s"})
	site := harness.On(t, postgres.URL())
	site.Run("migrate")
	execute(t, connect(t, site.DatabaseURL), `ALTER ROLE CURRENT_USER SET synchronous_commit = off`)
	f := startOn(t, site)
	f.retries = true

	for range 2 {
		load := startLoad(t, slices.Repeat([]caller{f.caller}, 8)...)
		load.awaitMore(30 + f.Int64N(30))
		postgres.Kill()
		postgres.Restart()
		load.awaitMore(30)
		f.recoverFrom(load.stop())
	}
	f.agreeOnAll()
}

func TestWithoutPostgreSQLTheServerIsUnavailable(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t, nil)
	site := harness.On(t, postgres.URL())
	site.Run("migrate")
	f := startOn(t, site)
	f.add(f.events(20)...)
	w := f.step(over(""), 7)

	postgres.Stop()
	id, late := f.log[0]["id"], f.full()
	for _, r := range []harness.Request{
		get("/readyz"), appending(late), w.next(7), get("/v1/events/" + id), batchGetting([]string{id}),
	} {
		f.refused(r, "unavailable", "")
	}
	if res := f.Get("/healthz"); res.Status != http.StatusOK {
		t.Errorf("/healthz: %v", res)
	}

	postgres.Restart()
	f.retries = true
	f.add(late)
	f.log.check(t, f.finish(w))
	if res := f.send(get("/readyz")); res.Status != http.StatusOK {
		t.Errorf("/readyz: %v", res)
	}
}

func TestStoppingTheServerFinishesItsWrites(t *testing.T) {
	f := start(t)
	load := startLoad(t, slices.Repeat([]caller{f.caller}, 8)...)
	load.awaitMore(30)
	f.server.Stop()
	writes := load.stop()
	f.serve()
	f.recoverFrom(writes)
}
