package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// sizeOf adds up a function on the tables, partitions and shards whose names have a prefix.
func sizeOf(t *testing.T, site *harness.Site, function, prefix string) int {
	t.Helper()
	return onEachNode(t, site, `SELECT coalesce(sum(`+function+`(oid)), 0)::bigint FROM pg_class
		WHERE relkind = 'r' AND starts_with(relname, '`+prefix+`') AND NOT pg_is_in_recovery()`)
}

func TestTheSpaceOfPurgedEventsIsReused(t *testing.T) {
	f := startManual(t)
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	size := func() int {
		return sizeOf(t, f.site, `pg_table_size`, `events`)
	}
	empty, full := size(), 0
	for round := range 3 {
		f.add(f.events(3000)...)
		if round == 0 {
			full = size()
		} else if now := size(); now-full > (full-empty)/4 {
			t.Fatalf("3,000 events took %d bytes, and their successors %d more", full-empty, now-full)
		}
		f.awaitAge()
		harness.Eventually(t, "the rows have been vacuumed", func() bool {
			f.site.Run("retention", "run")
			const stats = ` FROM pg_stat_user_tables WHERE relname LIKE 'events%'`
			return onEachNode(t, f.site, `SELECT sum(n_tup_del)`+stats) == len(f.log) && onEachNode(t, f.site, `SELECT count(*)`+stats+` AND n_dead_tup > 250`) == 0
		})
	}
}

// stored returns the bytes in the rows of each table. Unlike a file's size, they do not depend on when vacuums ran.
func (f *fixture) stored() map[string]int {
	harness.Eventually(f.t, "both logs are tallied", func() bool { return scalar[bool](f.t, f.site, `SELECT bool_and(tallied = head) FROM logs`) })
	bytes := map[string]int{}
	for _, table := range scalar[[]string](f.t, f.site, `SELECT array_agg(relname::text) FROM pg_class
		WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`) {
		bytes[table] = scalar[int](f.t, f.site, `SELECT coalesce(sum(length(record_send(t))), 0)::bigint FROM `+table+` t`)
	}
	return bytes
}

func TestASteadyLoadLeavesOnlyASmallRecordOfEachPurge(t *testing.T) {
	f := startManual(t)
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"1"}`))
	// Two policies take alternate events, each of a new entity and flow. The tree has one stump after each round.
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
	purges, after := pass()
	// The first two are the system log's, and the trace stops at 1,024 extents.
	perPurge := map[string]int{"events": 500, "commits": 80, "hour_tallies": 30, "purge_traces": 53, "logs": 4}
	// A new hour or day adds rows for the system log, and a tree that doubles has one more hash.
	once := map[string]int{"hour_tallies": 400, "day_tallies": 400, "hours": 100, "blocks": 32, "logs": 256}
	for table := range after {
		if grown := after[table] - before[table]; grown > once[table]+perPurge[table]*(purges-earlier) {
			t.Errorf("%s has grown by %d bytes with %d events and %d purges", table, grown, round, purges-earlier)
		}
	}
	if n := f.count(""); n != 0 {
		t.Errorf("%d events are left", n)
	}
}

func TestAPastMonthGivesItsSpaceBackAndStillTakesLateEvents(t *testing.T) {
	f := startManual(t)
	preparePast(t, f.site)
	f.server.Stop()
	f.server = f.site.Serve("--no-purge") // which finds the partition
	f.caller = as(t, f.server, f.key)
	inPast := func(i int) event {
		return f.full().with(event{"id": f.uuid().String(), "timestamp": stamp(pastMonth.Add(time.Duration(i) * time.Minute))})
	}
	size := func() int {
		return sizeOf(t, f.site, `pg_total_relation_size`, pastPartition)
	}
	empty := size()
	f.add(times(3000, inPast)...)
	other := f.newKey("other", everyPermission)
	other.append(times(100, inPast)...)
	if size() < empty+1<<20 {
		t.Fatalf("the partition has only %d bytes", size())
	}

	// A read whose snapshot is from before the purge has yet to come to the partition.
	reader := connect(t, f.site.DatabaseURL)
	execute(t, reader, `BEGIN ISOLATION LEVEL REPEATABLE READ`, `SELECT FROM logs WHERE id = `+acmeLog)
	f.holdAll([]url.Values{{"actor_id": {"n-7"}}}).purgeUnheld()
	f.placeHold(url.Values{})
	harness.Eventually(t, "the survivors have moved", func() bool {
		f.site.Run("retention", "run")
		return scalar[int](t, f.site, `SELECT count(*) FROM events WHERE month > 0`) == 0
	})
	var seen int
	if err := reader.QueryRow(t.Context(), `SELECT count(*) FROM events WHERE month > 0 AND log = `+acmeLog).Scan(&seen); err != nil || seen != 3000 {
		t.Errorf("the older snapshot sees %d of 3000 events: %v", seen, err)
	}
	execute(t, reader, `COMMIT`)
	harness.Eventually(t, "the partition is as new", func() bool {
		f.site.Run("retention", "run")
		return size() <= empty
	})

	f.add(inPast(1), inPast(2))
	f.agree("sort=timestamp&fields=" + everyField)
	if kept := slices.DeleteFunc(slices.Clone(f.log), func(e event) bool { return e == nil }); len(kept) < 50 || len(f.batchGet(idsOf(kept)).Missing) > 0 {
		t.Errorf("some of the %d events that are kept cannot be found by id", len(kept))
	}
	if n := len(other.all("")); n != 100 {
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
