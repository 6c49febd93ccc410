package e2e

import (
	"bytes"
	"net/url"
	"os"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// A standby is a real streaming replica that logs each statement.
type standby struct {
	*pgtest.Instance
	t *testing.T
}

func standbyOf(t *testing.T, primary *pgtest.Instance) standby {
	return standby{primary.Standby(map[string]string{"log_statement": "all"}), t}
}

// logged counts the occurrences of a text in the statements that the standby has been sent.
func (s standby) logged(text string) int {
	s.t.Helper()
	log, err := os.ReadFile(s.LogPath())
	if err != nil {
		s.t.Fatal(err)
	}
	return bytes.Count(log, []byte(text))
}

// served reports whether the standby was asked for chunks during do.
func (s standby) served(do func()) bool {
	before := s.logged("FROM chunks")
	do()
	return s.logged("FROM chunks") > before
}

func (s standby) catchUp(primary *pgtest.Instance) {
	s.t.Helper()
	written := scalar[string](s.t, harness.On(s.t, primary.URL()), `SELECT pg_current_wal_lsn()::text`)
	harness.Eventually(s.t, "the standby has caught up", func() bool {
		return scalar[bool](s.t, harness.On(s.t, s.URL()), `SELECT pg_last_wal_replay_lsn() >= '`+written+`'`)
	})
}

func (s standby) pause() {
	s.t.Helper()
	execute(s.t, connect(s.t, s.URL()), `SELECT pg_wal_replay_pause()`)
	harness.Eventually(s.t, "the standby has paused", func() bool {
		return scalar[bool](s.t, harness.On(s.t, s.URL()), `SELECT pg_get_wal_replay_pause_state() = 'paused'`)
	})
}

// awaitUse returns once the server reads from the standby. On a busy machine it may have given up on it for a while.
func (s standby) awaitUse(read func()) {
	s.t.Helper()
	harness.Eventually(s.t, "the standby serves a read", func() bool { return s.served(read) })
}

func TestALaggingStandbyServesOnlyWhatItHolds(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, nil)
	site := harness.On(t, primary.URL())
	site.Run("migrate")
	replica := standbyOf(t, primary)
	f := startOn(t, site.With("AUDITAPI_REPLICA_URL="+replica.URL()))
	f.add(f.events(300)...)
	replica.catchUp(primary)
	replica.awaitUse(f.agreeOnAll) // restricted values are never cached
	early := f.step(over(""), 7)

	replica.pause()
	for range 5 {
		e := f.full()
		f.add(e)
		f.event(e["id"], "standard")
		f.agreeOnAll()
		f.agree("as_of=301")
	}
	f.newKey("new", "read").count("")
	replica.awaitUse(func() { f.agree("as_of=300&fields=" + everyField) })
	for _, table := range []string{"logs", "segments", "indexes", "commits", "keys"} {
		if replica.logged("FROM "+table) > 0 {
			t.Errorf("the standby was asked about %s", table)
		}
	}

	replica.Kill()
	f.retries = true
	f.log.check(t, f.finish(early))
	f.agree("")
}

func TestNothingActsOnAStandbysStaleView(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, nil)
	site := harness.On(t, primary.URL())
	site.Run("migrate")
	replica := standbyOf(t, primary)
	a := archiving{startOn(t, site.With("AUDITAPI_REPLICA_URL="+replica.URL())), t.TempDir()}
	a.server.Stop()
	a.serveWebhooks("--archive", a.dir, "--no-purge")
	named := func(int) event { return a.full().with(event{"actor.id": "u"}) }
	a.add(times(20, named)...)
	replica.catchUp(primary)
	replica.awaitUse(a.agreeOnAll)
	replica.pause()

	hook := a.subscribe(nil, nil)
	a.add(times(20, named)...)
	a.caughtUp(hook)
	hook.has(t, "the webhook", a.all("sort=seq&after_seq=20"))
	if x, want := a.erase(`{"actor_id":"u"}`), a.log.erase(having("actor.id", "u")); x.Erased != want {
		t.Errorf("got %+v, want %d erased", x, want)
	}
	a.agreeOnAll()
	if a.expire(); call[purgeResult](a.caller, runningRetention(`{}`)).Events != 40 || a.count("") != 0 {
		t.Errorf("the purge left %d events", a.count(""))
	}
	if n := len(a.archived("")); n != 40 {
		t.Errorf("the archive has %d of 40 events", n)
	}
	finds(t, findings(t, a.site))
	a.owner().run(changingTheSystemLog)
	finds(t, findings(t, a.site), "acme/system altered 1-1")
}

func TestAFailoverThatLosesCommits(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, nil)
	harness.On(t, primary.URL()).Run("migrate")
	heir, stale := standbyOf(t, primary), standbyOf(t, primary)
	site := harness.On(t, eitherOf(t, primary.URL(), heir.URL()))
	f := startOn(t, site.With("AUDITAPI_REPLICA_URL="+stale.URL()))
	f.add(f.events(100)...)
	kept, early := slices.Clone(f.log), f.step(over(""), 7)
	heir.catchUp(primary)
	heir.Stop()

	// The heir never gets these, while the other standby does.
	f.add(f.events(50)...)
	stale.catchUp(primary)
	doomed := f.step(over(""), 7)
	stale.awaitUse(f.agreeOnAll)
	primary.Kill()
	heir.Restart()
	heir.Promote()

	f.log, f.retries = kept, true
	for _, more := range []int{0, 50, 10} { // so that the new log is shorter than the old, as long, and longer
		if more > 0 {
			f.add(f.events(more)...)
		}
		f.refused(doomed.next(7), "log_rewound", "rewound")
		f.agreeOnAll()
	}
	f.log.check(t, f.finish(early))
	f.agreeOnAll()
}

// eitherOf returns a URL for whichever of two servers takes writes.
func eitherOf(t *testing.T, first, second string) string {
	host := func(text string) string {
		u, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return u.Query().Get("host")
	}
	return "postgres://auditapi@/postgres?target_session_attrs=read-write&host=" + url.QueryEscape(host(first)+","+host(second))
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.Pooled(t, pgtest.Start(t, nil).URL()))
	site.Run("migrate")
	f := startOn(t, site)
	load := startLoad(t, slices.Repeat([]caller{f.caller}, 8)...)
	load.awaitMore(100)
	f.recoverFrom(load.stop())
	f.addInPieces(f.events(500)...)
	for range 20 {
		f.agreeOnCount(f.scope(f.log))
	}
	f.agreeOnAll()
}
