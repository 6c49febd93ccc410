package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// An application is a database to follow, in a cluster of its own, and a sink for it.
type application struct {
	*sink
	cluster *pgtest.Instance
	url     string
}

// newApplication puts the sink in the same cluster and database if shared is set.
func newApplication(t *testing.T, shared bool, schema ...string) *application {
	t.Helper()
	t.Parallel()
	a := &application{cluster: pgtest.Start(t, map[string]string{"wal_level": "logical", "logical_decoding_work_mem": "64kB"})}
	a.url = a.cluster.URL()
	site := harness.On(t, a.url)
	if shared {
		site.Run("migrate")
	} else {
		site = harness.Migrated(t)
	}
	a.sink = newSink(t, site.With("AUDITAPI_SOURCE_URL="+a.url))
	if shared { // The role is named as auditapi's schema is, so the application's tables would go there.
		a.exec(`ALTER ROLE CURRENT_USER SET search_path = public, auditapi`)
	}
	a.exec(schema...)
	return a
}

// exec runs each text as one transaction.
func (a *application) exec(texts ...string) {
	a.t.Helper()
	conn := must(pgx.Connect(a.t.Context(), a.url))(a.t)
	defer conn.Close(context.Background())
	for _, sql := range texts {
		if _, err := conn.Exec(a.t.Context(), sql); err != nil {
			a.t.Fatalf("%.200s: %v", sql, err)
		}
	}
}

func (a *application) value(sql string) (text string) {
	a.t.Helper()
	conn := must(pgx.Connect(a.t.Context(), a.url))(a.t)
	defer conn.Close(context.Background())
	if err := conn.QueryRow(a.t.Context(), "SELECT ("+sql+")::text").Scan(&text); err != nil {
		a.t.Fatalf("%s: %v", sql, err)
	}
	return text
}

func (a *application) setup(args ...string) string {
	a.t.Helper()
	return a.site.Run(append([]string{"consume", "postgres", "setup"}, args...)...)
}

func (a *application) start(args ...string) *consumer {
	return consume(a.t, a.site, "consuming", append([]string{"postgres"}, args...)...)
}

// drain waits until the slot has passed all that has been written so far.
func (a *application) drain() {
	a.t.Helper()
	passed := fmt.Sprintf("SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = 'auditapi'", a.value("pg_current_wal_lsn()"))
	a.exec(`SELECT pg_logical_emit_message(true, 'filler', repeat('x', 1000))`) // A short move would wait.
	harness.Eventually(a.t, "the slot has moved on", func() bool { return a.value(passed) == "true" })
}

// finish stops a consumer once it has read everything, and waits until its slot is free.
func (a *application) finish(c *consumer) string {
	a.t.Helper()
	a.drain()
	printed := c.end(syscall.SIGTERM)
	harness.Eventually(a.t, "the slot is free", func() bool { return a.value("SELECT bool_or(active) FROM pg_replication_slots") == "false" })
	return printed
}

// story gives a line for each event, with those of its fields that a change decides.
func story(events []client.Event) string {
	var text strings.Builder
	for _, e := range events {
		fields := []string{e.ActivityType, e.Entity.Type, e.Entity.ID, string(e.Entity.BeforeValue), string(e.Entity.AfterValue), string(e.Context), e.Actor.ID, e.Actor.Name}
		if e.Metadata != nil {
			fields = append(fields, fmt.Sprint(e.Metadata))
		}
		fmt.Fprintln(&text, strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), " "))
	}
	return text.String()
}

func TestChangesSurviveKills(t *testing.T) {
	a := newApplication(t, false, `CREATE TABLE counters (id int PRIMARY KEY, n int); ALTER TABLE counters REPLICA IDENTITY FULL`)
	a.setup("counters")
	a.exec(`INSERT INTO counters VALUES (0, 0); UPDATE counters SET n = 1; DELETE FROM counters`)
	a.dieUnanswered("postgres")
	c := a.start("--batch", "40")
	a.events(3) // before a crash of the source sets the slot back, and would hide a loss
	total, rows := 3, 1
	a.killAtRandom(func(random *rand.Rand) int {
		var transactions []string
		for end := total + 3000; total < end; {
			n := []int{1, 3, 20, 400}[random.IntN(4)] // The largest do not fit in the source's memory.
			sql := fmt.Sprintf(`BEGIN; INSERT INTO counters SELECT i, 0 FROM generate_series(%d, %d) i; UPDATE counters SET n = 1 WHERE id >= %[1]d;
				SAVEPOINT s; UPDATE counters SET n = -1 WHERE id >= %[1]d; ROLLBACK TO s; DELETE FROM counters WHERE id >= %[1]d;`, rows, rows+n-1)
			if random.IntN(5) == 0 {
				transactions = append(transactions, sql+"ROLLBACK")
			} else {
				transactions, rows, total = append(transactions, sql+"COMMIT"), rows+n, total+3*n
			}
		}
		a.exec(transactions...)
		return total
	}, a.crash, func() {
		c.end(syscall.SIGKILL)
		c = a.start("--batch", "40")
	}, func() {
		a.cluster.Kill()
		a.cluster.Restart()
	})
	a.finish(c)
	lives := map[string][]client.Event{}
	for _, e := range a.events(total) {
		lives[e.Entity.ID] = append(lives[e.Entity.ID], e)
	}
	for id := range rows {
		want := strings.ReplaceAll(`insert counters # {"id":#,"n":0}
update counters # {"id":#,"n":0} {"id":#,"n":1}
delete counters # {"id":#,"n":1}
`, "#", fmt.Sprint(id))
		if same(t, story(lives[fmt.Sprint(id)]), want); t.Failed() {
			break
		}
	}
}

func TestChangesBecomeEvents(t *testing.T) {
	a := newApplication(t, false, `
		CREATE TABLE keyed (id int PRIMARY KEY, n int, long text); ALTER TABLE keyed ALTER long SET STORAGE EXTERNAL;
		CREATE TABLE whole (LIKE keyed INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL;
		CREATE TABLE keyless (name text); ALTER TABLE keyless REPLICA IDENTITY FULL;
		CREATE TABLE other (id int);
		CREATE SCHEMA "Shop"; CREATE TABLE "Shop".sales (region text, id int, PRIMARY KEY (region, id)) PARTITION BY LIST (region);
		CREATE TABLE north PARTITION OF "Shop".sales FOR VALUES IN ('n');
		CREATE TABLE typed (n numeric, nan numeric, f float8, ok bool, j json, b jsonb, bytes bytea, at timestamptz, list int[], empty text, nothing text);
		ALTER TABLE typed REPLICA IDENTITY FULL`,
		`ALTER ROLE CURRENT_USER SET TimeZone = 'Asia/Tokyo'; ALTER ROLE CURRENT_USER SET extra_float_digits = -3`)
	same(t, a.setup("keyed", "whole", `"Shop".sales`), "keyed\nnorth\nwhole\n")
	a.setup("keyless", "typed", "keyed")
	a.exec(`SELECT pg_copy_logical_replication_slot('auditapi', 'copy')`,
		`SELECT pg_logical_emit_message(true, 'auditapi.actor', 'u-7'); INSERT INTO keyed VALUES (1, 1, repeat('x', 3000));
		 SELECT pg_logical_emit_message(true, 'auditapi.actor', '{"id": 8, "name": "A\u0000"}'); UPDATE keyed SET n = 2;
		 SELECT pg_logical_emit_message(true, 'auditapi.actor', '{"id":'); UPDATE keyed SET id = 2;
		 SELECT pg_logical_emit_message(true, 'auditapi.actor', 'u-9'); INSERT INTO other VALUES (1)`,
		`SELECT pg_logical_emit_message(true, 'another', 'u-7'); DELETE FROM keyed`,
		`INSERT INTO whole VALUES (1, 1, repeat('x', 3000)); UPDATE whole SET n = NULL;
		 ALTER TABLE whole ADD added int DEFAULT 5; UPDATE whole SET long = 'y'`,
		`INSERT INTO keyless VALUES ('a'), ('a'); TRUNCATE keyless, whole, other`,
		`CREATE TABLE south (id int NOT NULL, region text NOT NULL); ALTER TABLE "Shop".sales ATTACH PARTITION south FOR VALUES IN ('s');
		 INSERT INTO "Shop".sales VALUES ('n', 1); UPDATE "Shop".sales SET region = 's'; TRUNCATE south`,
		`INSERT INTO typed VALUES (12345678901234567890123.10, 'NaN', 0.1::float8 + 0.2, true, '{"a": "\u0000",  "a": 1e400}', 'null', '\x00ff',
			'2026-03-04 09:00:00.000001Z', '{1,NULL}', '', NULL)`)
	a.finish(a.start())
	events := a.events(17)
	rejected := slices.IndexFunc(events, func(e client.Event) bool { return e.ActivityType == "record_rejected" })
	same(t, string(events[rejected].Raw), `{"content":"{\"id\":","error":"the actor is not valid JSON of up to 16 KiB","prefix":"auditapi.actor"}`)
	events = slices.Delete(events, rejected, rejected+1)
	same(t, strings.ReplaceAll(story(events), strings.Repeat("x", 3000), "LONG"), `insert keyed 1 {"id":1,"n":1,"long":"LONG"} u-7
update keyed 1 {"id":1,"n":2} {"unchanged":["long"]} 8 A`+"\x00"+`
update keyed 2 {"id":1} {"id":2,"n":2} {"before":"key","unchanged":["long"]} map[previous_id:1]
delete keyed 2 {"id":2} {"before":"key"}
insert whole 1 {"id":1,"n":1,"long":"LONG"}
update whole 1 {"id":1,"n":1,"long":"LONG"} {"id":1,"n":null,"long":"LONG"}
update whole 1 {"id":1,"n":null,"long":"LONG","added":5} {"id":1,"n":null,"long":"y","added":5}
insert keyless {"name":"a"}
insert keyless {"name":"a"}
truncate keyless
truncate whole
insert Shop.sales {"id":1,"region":"n"} {"region":"n","id":1} map[partition:north]
delete Shop.sales {"id":1,"region":"n"} {"region":"n","id":1} {"before":"key"} map[partition:north]
insert Shop.sales {"id":1,"region":"s"} {"id":1,"region":"s"} map[partition:south]
truncate Shop.sales map[partition:south]
insert typed {"n":12345678901234567890123.10,"nan":"NaN","f":0.30000000000000004,"ok":true,"j":"{\"a\": \"\\u0000\",  \"a\": 1e400}","b":"null",`+
		`"bytes":"\\x00ff","at":"2026-03-04 09:00:00.000001+00","list":"{1,NULL}","empty":"","nothing":null}
`)
	if events[0].ParentFlow != events[2].ParentFlow || events[2].ParentFlow == events[3].ParentFlow {
		t.Errorf("the flows are %v, %v and %v", events[0].ParentFlow, events[2].ParentFlow, events[3].ParentFlow)
	}

	// A replay adds nothing, though the catalog no longer says what it said.
	a.exec(`DROP TABLE whole, "Shop".sales`, `SELECT pg_drop_replication_slot('auditapi')`, `SELECT pg_copy_logical_replication_slot('copy', 'auditapi')`)
	if printed := a.finish(a.start()); !strings.Contains(printed, "0 stored, 17 duplicates") {
		t.Error(printed)
	}
}

func TestChangesStopAtASlotThatAnotherHasPlaced(t *testing.T) {
	a := newApplication(t, false, `CREATE TABLE orders (id int PRIMARY KEY)`)
	a.setup("orders")
	for i, meddling := range [][]string{
		{`SELECT pg_drop_replication_slot('auditapi')`, `SELECT pg_create_logical_replication_slot('auditapi', 'pgoutput')`},
		{`SELECT pg_replication_slot_advance('auditapi', pg_current_wal_lsn())`},
	} {
		a.finish(a.start())
		a.exec(fmt.Sprintf(`INSERT INTO orders VALUES (%d)`, -1-i))
		a.exec(meddling...)
		for range 2 { // Neither another start nor a plain setup makes it look right.
			refuses(t, a.site, "has made or moved the slot auditapi", "postgres")
			a.setup("orders")
		}
		a.exec(fmt.Sprintf(`INSERT INTO orders VALUES (%d)`, i))
		a.setup("--accept-gap")
	}
	a.finish(a.start())
	same(t, story(a.events(4)), `insert orders 0 {"id":0}
changes_missed replication_slot postgres/auditapi
insert orders 1 {"id":1}
changes_missed replication_slot postgres/auditapi
`)
}

func TestChangesKeepLargeRowsWhole(t *testing.T) {
	a := newApplication(t, false, `CREATE DATABASE bytes TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'`)
	a.url = strings.Replace(a.url, "/postgres?", "/bytes?", 1)
	a.site = a.site.With("AUDITAPI_SOURCE_URL=" + a.url)
	a.exec(`CREATE TABLE docs (id text PRIMARY KEY, body text)`)
	a.setup("docs")
	a.exec(`SELECT pg_logical_emit_message(true, 'auditapi.actor', 'u-7'); INSERT INTO docs VALUES ('a', repeat('"é', 400000))`,
		`INSERT INTO docs VALUES (repeat('k', 2000), E'\xff')`)
	a.finish(a.start())
	events := a.events(5)
	part := fmt.Sprintf("part docs a u-7 map[part_of:%s]\n", events[3].ID)
	same(t, story(events[:4]), strings.Repeat(part, 3)+`insert docs a {"id":"a"} {"in_parts":["body"]} u-7 map[parts:3]`+"\n")
	same(t, string(a.whole(events[3])), `{"after_value":{"id":"a","body":"`+strings.Repeat(`\"é`, 400000)+`"}}`)

	key := must(json.Marshal(strings.Repeat("k", 2000)))(t)
	same(t, string(events[4].Entity.AfterValue)+string(events[4].Raw), fmt.Sprintf(`{"id":%s,"body":{"base64":"/w=="}}{"entity_id":%[1]s}`, key))
	if id := events[4].Entity.ID; len(id) > 1024 || !strings.Contains(id, "…sha256:") {
		t.Error(id)
	}
}

func TestChangesRefuseWhatWouldDoHarm(t *testing.T) {
	a := newApplication(t, true, `
		CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE keyless (n int); CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
		CREATE TABLE parted (n int) PARTITION BY LIST (n); CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)`)
	for table, why := range map[string]string{
		"keyless": "ALTER TABLE keyless REPLICA IDENTITY FULL", "deferred": "deletes of deferred fail", "parent": "deletes of child fail",
		"parted": "each new partition", "chunks": "auditapi's own", "logs": "auditapi's own", "absent": "does not exist",
	} {
		refuses(t, a.site, why, "postgres", "setup", "orders", table)
	}
	a.exec(`UPDATE keyless SET n = 1`)
	same(t, a.value(`(SELECT count(*) FROM pg_publication) + (SELECT count(*) FROM pg_replication_slots)`), "0")
	refuses(t, a.site, "has no slot", "postgres")
	refuses(t, a.site, "wal_level", "postgres", "--source", pgtest.Start(t, map[string]string{"wal_level": "replica"}).URL())

	// The slot follows the WAL that auditapi and idle tables' neighbours write, which causes no event.
	a.setup("orders")
	c := a.start()
	standby := consume(t, a.site, "is active", "postgres")
	a.exec(`INSERT INTO orders VALUES (1)`, `INSERT INTO keyless SELECT generate_series(1, 10000)`)
	a.drain()
	c.end(syscall.SIGKILL)
	a.exec(`INSERT INTO orders VALUES (2)`)
	a.events(2)
	a.finish(standby)

	a.exec(`SELECT pg_drop_replication_slot('auditapi')`, `INSERT INTO orders VALUES (3)`)
	refuses(t, a.site, "the slot auditapi is gone", "postgres")
	refuses(t, a.site, "the slot auditapi is gone", "postgres", "setup", "orders")
	a.setup("--accept-gap")
	a.finish(a.start())

	a.exec(`ALTER SYSTEM SET max_slot_wal_keep_size = 0`, `SELECT pg_reload_conf()`)
	harness.Eventually(t, "the slot is invalid", func() bool {
		a.exec(`INSERT INTO keyless VALUES (1)`, `SELECT pg_switch_wal()`, `CHECKPOINT`)
		return a.value(`SELECT wal_status FROM pg_replication_slots`) == "lost"
	})
	refuses(t, a.site, "has invalidated the slot", "postgres")
	a.exec(`ALTER SYSTEM RESET max_slot_wal_keep_size`, `SELECT pg_reload_conf()`)
	a.setup("--accept-gap")
	a.exec(`INSERT INTO orders VALUES (4)`)
	a.finish(a.start())
	same(t, story(a.events(5)), `insert orders 1 {"id":1}
insert orders 2 {"id":2}
changes_missed replication_slot postgres/auditapi
changes_missed replication_slot postgres/auditapi
insert orders 4 {"id":4}
`)

	// A table that is made again is no longer published. That goes on record once, and setup mends it.
	a.exec(`DROP TABLE orders; CREATE TABLE orders (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED)`)
	for range 2 {
		c = a.start()
		c.await("is no longer followed")
		a.finish(c)
	}
	a.setup("orders")
	a.exec(`ALTER TABLE orders REPLICA IDENTITY FULL`, `INSERT INTO orders VALUES (5)`, `DELETE FROM orders`)
	if printed := a.finish(a.start()); strings.Contains(printed, "is no longer followed") {
		t.Error(printed)
	}
	same(t, kinds(a.events(8)), "map[changes_missed:2 delete:1 insert:4 table_unfollowed:1]")

	a.server.Stop()
	a.exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
	a.cluster.Restart()
	refuses(t, a.site, "synchronous_standby_names", "postgres", "setup")
}
