package e2e

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// These tests are about what replaces segments: merges, erasures, purges and restores.

// overtake has a read learn which segments the log has, then lets a stalled rewrite commit, and only then lets the read
// fetch their chunks. It returns the events that each caller got.
func (f *fixture) overtake(resume func(), callers ...caller) (answers [][]event) {
	f.t.Helper()
	var waiting sync.WaitGroup
	obstacle := connect(f.t, f.site.DatabaseURL)
	waiting.Go(func() { // It queues behind the rewrite, and the reads behind it.
		if _, err := obstacle.Exec(f.t.Context(), `BEGIN; LOCK chunks; COMMIT`); err != nil {
			f.t.Error(err)
		}
	})
	f.awaitSession(`wait_event_type = 'Lock' AND query LIKE '%LOCK chunks%'`)
	responses := make([]harness.Response, len(callers))
	for i, c := range callers {
		waiting.Go(func() { responses[i], _ = c.Try(get("/v1/events?sort=seq&fields=" + everyField)) })
	}
	harness.Eventually(f.t, "the reads wait for chunks", func() bool {
		return sessions(f.t, f.site, `wait_event_type = 'Lock' AND query LIKE 'SELECT%FROM chunks%'`) >= len(callers)
	})
	resume()
	waiting.Wait()
	for _, res := range responses {
		if res.Status != http.StatusOK {
			f.t.Fatalf("a read that was overtaken: %v", res)
		}
		answers = append(answers, decode[page](f.t, res.Body).Items)
	}
	return answers
}

// startOnPrimary is start with no replica, from which a read could take its chunks.
func startOnPrimary(t *testing.T) *fixture {
	t.Parallel()
	return startOn(t, harness.Migrated(t).With("AUDITAPI_REPLICA_URL="))
}

func TestAReadOutlivesTheMergeOfItsSegments(t *testing.T) {
	f := startOnPrimary(t)
	reached, resume := f.stall("INSERT", "segments", "NEW.first_seq < NEW.last_seq")
	f.addInPieces(f.events(mergeFanIn)...)
	reached()
	warm := f.caller
	f.serve()
	for _, got := range f.overtake(resume, warm, f.caller) {
		sameEvents(t, "the read", got, f.log)
	}
	if segments, left := f.rowsIn("segments"), orphans(t, f.site); segments != 1 || left != 0 {
		t.Errorf("the merge has left %d segments, and %d chunks of none", segments, left)
	}
}

func TestAReadThatAnErasureOvertakesStartsAgain(t *testing.T) {
	f := startOnPrimary(t)
	f.add(f.full(), f.full().with(event{"actor.id": "u"}), f.full())
	reached, resume := f.stall("INSERT", "segments", "NEW.log = "+acmeLog)
	var erasure sync.WaitGroup
	erasure.Go(func() { _, _ = f.Try(erasing(`{"actor_id":"u"}`)) })
	reached()
	f.log.erase(having("actor.id", "u"))
	sameEvents(t, "the read", f.overtake(resume, f.caller)[0], f.log)
	erasure.Wait()
}

func TestASecondServerNeverServesWhatTheFirstHasDestroyed(t *testing.T) {
	f := startManual(t)
	events := f.events(200)
	for _, e := range events[:50] {
		e["actor.id"], e["actor.context"] = "u", `{"session_id":"s-1"}`
	}
	f.addInPieces(events...)
	first := f.caller
	f.serve("--no-purge")
	begun := f.step(over("sort=seq&fields="+everyField), 1)
	if f.agreeOnAll(); f.count("session_id=s-1") != 50 {
		t.Fatal("the session does not have 50 events")
	}

	first.erase(`{"actor_id":"u"}`)
	f.log.erase(having("actor.id", "u"))
	f.agreeOnAll()
	sameEvents(t, "the rest of a walk", f.finish(begun).items[1:], f.log[1:])
	sameEvents(t, "one event", []event{f.event(events[7]["id"], everyField)}, f.log[7:8])
	if n := f.count("session_id=s-1"); n != 0 {
		t.Errorf("%d events are found by an erased session", n)
	}

	call[event](first, settingPolicy(`{"keep":"2s","activity_group":"red"}`))
	f.awaitAge()
	f.site.Run("retention", "run")
	f.log.forget(having("activity_group", "red"))
	f.agree("sort=seq&fields=" + everyField)
}

// After each restore another server brings the log to the head and the version that the first has cached.
func TestARestoreUnderAWarmCache(t *testing.T) {
	f := start(t)
	f.add(f.events(100)...)
	backup, kept, warm := dump(t, f.site), slices.Clone(f.log), f.caller
	f.serve()
	f.add(f.events(100)...)
	other := f.caller
	for _, commits := range []int{1, 2, 0} {
		warm.retries, other.retries = true, true
		f.caller = warm
		f.agreeOnAll()
		f.agree("entity_id=n-0")
		lost := f.log[len(f.log)-1]["id"]

		f.rewind(backup)
		f.log, f.caller = slices.Clone(kept), other
		for range commits {
			f.add(f.events(100)...)
		}
		f.caller = warm
		f.agreeOnAll()
		f.agree("entity_id=n-0")
		f.refused(get("/v1/events/"+lost), "not_found", "")
	}
	f.add(f.events(5)...)
	f.site.Run("verify")
}
