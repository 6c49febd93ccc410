package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// sizeOf adds up a function on the tables and shards whose names have a prefix.
func sizeOf(t *testing.T, site *harness.Site, function, prefix string) int {
	t.Helper()
	return onEachNode(t, site, `SELECT coalesce(sum(`+function+`(oid)), 0)::bigint FROM pg_class
		WHERE relkind = 'r' AND starts_with(relname, '`+prefix+`') AND NOT pg_is_in_recovery()`)
}

// bulky returns an event that takes 100 KB on disk.
func (g generator) bulky(fields event) event {
	return g.plain(event{"raw": g.noise(100_000)}).with(fields)
}

// In each round a server merges what comes, and purges the round before.
func TestTheDiskLevelsOffUnderASteadyPolicy(t *testing.T) {
	f := start(t)
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	db, size := connect(t, f.site.DatabaseURL), func() int { return sizeOf(t, f.site, `pg_total_relation_size`, `chunks`) }
	const rounds, roundBytes = 8, mergeFanIn * 100_000
	var sizes []int
	for range rounds {
		f.addInPieces(times(mergeFanIn, func(int) event { return f.bulky(nil) })...)
		f.awaitMerges()
		harness.Eventually(t, "the round before has been purged", func() bool {
			execute(t, db, `UPDATE policies SET due_at = 0`) // spares the minute for second thoughts
			return f.count("") <= mergeFanIn
		})
		// Another test's open transaction can hold a vacuum back, and then the server must try again.
		harness.Eventually(t, "the server has vacuumed", func() bool { return sizeOf(t, f.site, `pg_stat_get_dead_tuples`, `chunks`) < 300 })
		sizes = append(sizes, size())
	}
	// A round is written twice. So with no reuse the last would end at 16 times its bytes.
	if t.Log(sizes); slices.Max(sizes) > 6*roundBytes {
		t.Errorf("rounds of %d bytes have left the table with %v", roundBytes, sizes)
	}
	f.site.Run("verify")
}

// stored returns the bytes in the rows of each table. Unlike a file's size, they do not depend on when vacuums ran.
func (f *fixture) stored() map[string]int {
	f.awaitMerges()
	bytes := map[string]int{}
	for _, table := range scalar[[]string](f.t, f.site, `SELECT array_agg(relname::text) FROM pg_class
		WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'`) {
		bytes[table] = scalar[int](f.t, f.site, `SELECT coalesce(sum(length(record_send(t))), 0)::bigint FROM `+table+` t`)
	}
	return bytes
}

func TestASteadyLoadLeavesOnlyASmallRecordOfEachPurge(t *testing.T) {
	f := startManual(t)
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"1"}`))
	// Two policies take alternate events, each of a new entity and flow. The tree has one pruned subtree after each round.
	const round = 1 << 14 // as far as commits stay behind
	pass := func() (purges int, stored map[string]int) {
		for range round / 512 {
			f.add(times(512, func(i int) event {
				id := f.uuid().String()
				return f.plain(event{"timestamp": stamp(month(0)), "activity_group": fmt.Sprint(i % 2), "entity.id": id, "parent_flow.correlation_id": id})
			})...)
		}
		f.awaitAge()
		f.site.Run("retention", "run")
		return f.count("log=system&activity_type=events_purged"), f.stored()
	}
	earlier, before := pass()
	f.owner().run(`UPDATE purged_flows SET expires_at = now() - interval '2 days'`)
	purges, after := pass()
	// The first three are the system log's, and the purge map stops at 1,024 extents.
	perPurge := map[string]int{"segments": 200, "chunks": 1000, "commits": 80, "purge_traces": 57, "logs": 4, "purged_flows": 80}
	// A tree that doubles has one more hash.
	once := map[string]int{"blocks": 32, "logs": 256}
	for table := range after {
		if strings.HasPrefix(table, "health") || table == "jobs" { // these follow the clock, and not the load
			continue
		}
		if grown := after[table] - before[table]; grown > once[table]+perPurge[table]*(purges-earlier) {
			t.Errorf("%s has grown by %d bytes with %d events and %d purges", table, grown, round, purges-earlier)
		}
	}
	if n := f.count(""); n != 0 {
		t.Errorf("%d events are left", n)
	}
}

func TestAPurgedHistoryGivesItsSpaceBack(t *testing.T) {
	f := startManual(t)
	size := func() int { return sizeOf(t, f.site, `pg_total_relation_size`, `chunks`) }
	for range 4 {
		f.add(append(times(25, func(int) event { return f.bulky(nil) }), f.full().with(event{"actor.id": "held"}))...)
	}
	other := f.newKey("other", everyPermission)
	other.append(f.events(100)...) // at the table's end
	full := size()
	if full < 10_000_000 {
		t.Fatalf("the table has only %d bytes", full)
	}

	// A read whose snapshot is from before the purge has yet to come to the table.
	reader, chunks := connect(t, f.site.DatabaseURL), f.rowsIn("chunks")
	execute(t, reader, `BEGIN ISOLATION LEVEL REPEATABLE READ`, `SELECT FROM logs WHERE id = `+acmeLog)
	f.holdAll([]url.Values{{"actor_id": {"held"}}}).purgeUnheld()
	f.placeHold(url.Values{})
	f.site.Run("retention", "run")
	var seen int
	if err := reader.QueryRow(t.Context(), `SELECT count(*) FROM chunks WHERE log = `+acmeLog).Scan(&seen); err != nil || seen != chunks {
		t.Errorf("the older snapshot sees %d of %d chunks: %v", seen, chunks, err)
	}
	execute(t, reader, `COMMIT`)
	harness.Eventually(t, "the table has shrunk to a tenth", func() bool {
		f.site.Run("retention", "run")
		return size() < full/10 || pgtest.Citus() // where the space is only used again
	})

	f.serve("--no-purge")
	f.add(f.events(2)...)
	f.agree("sort=timestamp&fields=" + everyField)
	if n := len(other.all("fields=" + everyField)); n != 100 {
		t.Errorf("the other tenant has %d of its 100 events", n)
	}
	f.site.Run("verify")
}

func TestCommitsGoFarBehindAPurge(t *testing.T) {
	f := startManual(t)
	commit := func(n int, fields event) receipt {
		events := times(n, func(int) event { return f.plain(fields) })
		f.log.add(events...)
		return f.append(events...)
	}
	held, old := commit(2, event{"actor.id": "held"}), commit(3, event{"activity_group": "brief"})
	commit(9000, nil)
	recent := commit(9000, nil)
	last := commit(1, nil)
	at := func(r receipt) string {
		return fmt.Sprintf("retained_only=true&as_of=%d&fingerprint=%s", r.AsOf, r.Fingerprint)
	}
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"brief"}`))
	f.awaitAge()
	f.purge(having("activity_group", "brief")) // it looks far beyond the last event that it takes
	f.refused(get("/v1/events?"+at(old)), "purged", "no longer be checked")

	f.holdAll([]url.Values{{"actor_id": {"held"}}}).purgeUnheld()
	if n := scalar[int](t, f.site, `SELECT count(*) FROM commits WHERE log = `+acmeLog); n != 4 {
		t.Errorf("%d of 5 commits are left, want all but the second", n)
	}
	for _, r := range []receipt{held, recent, last} {
		f.agree(at(r))
	}
	f.refused(get("/v1/events?"+at(old)), "purged", "no longer be checked")
	f.site.Run("verify")
}
