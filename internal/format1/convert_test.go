package format1_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/localpg"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/migrations"
)

// distribute does, if the tests run on Citus, what `migrate --citus` of the first release did.
func (f *fixture) distribute(site *harness.Site) {
	f.t.Helper()
	if !pgtest.Citus() {
		return
	}
	f.exec(f.connect(site.DatabaseURL), `SET citus.multi_shard_modify_mode = sequential; SET citus.enable_unsafe_triggers = on`,
		`SELECT create_distributed_table('logs', 'id', colocate_with => 'none'), truncate_local_data_after_distributing_table('logs')`,
		`SELECT create_distributed_table(c.oid, 'log', colocate_with => 'logs'), truncate_local_data_after_distributing_table(c.oid)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition AND attname = 'log'`)
}

// receiverAddress is in the fixture, encrypted.
const receiverAddress = "127.0.0.1:28417"

// receive takes the fixture's webhook requests. It returns the ids of the events that have come with the right
// signature, and a way to answer with another status.
func (f *fixture) receive() (got *sync.Map, answer func(status int32)) {
	got = new(sync.Map)
	var status atomic.Int32
	status.Store(http.StatusNoContent)
	server := &httptest.Server{Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if hook, err := standardwebhooks.NewWebhook(f.WebhookSecret); err == nil && hook.Verify(body, req.Header) == nil {
			got.Store(gjson.GetBytes(body, "data.id").Str, true)
		}
		w.WriteHeader(int(status.Load()))
	})}}
	harness.Eventually(f.t, receiverAddress+" is free", func() bool {
		var err error
		server.Listener, err = net.Listen("tcp", receiverAddress)
		return err == nil
	})
	server.Start()
	f.t.Cleanup(server.Close)
	return got, status.Store
}

func (f *fixture) agent(site *harness.Site, server string) *harness.Server {
	return site.With("AUDITAPI_KEY="+f.Keys["t7"]).Listen("agent", "--spool", f.path("spool"), "--name", "north", "--server", server)
}

func (f *fixture) exportArchive() []string {
	return []string{"export", "--archive", f.path("archive"), "--tenant", "acme", "--sort", "seq", "--fields", "standard,restricted"}
}

func (f *fixture) awaitAt(server *harness.Server, tenant, target, path, value string) {
	f.t.Helper()
	harness.Eventually(f.t, fmt.Sprintf("%s has the %s %s", target, path, value), func() bool {
		return gjson.Get(f.call(server, tenant, target, ""), path).String() == value
	})
}

func (f *fixture) fails(site *harness.Site, cause string, args ...string) {
	f.t.Helper()
	if result := site.Try(args...); result.ExitCode <= 0 || !strings.Contains(result.Stderr, cause) {
		f.t.Errorf("auditapi %q: got %+v, want a failure that names %q", args, result, cause)
	}
}

func TestAllThatWasStoredStillWorks(t *testing.T) {
	if *released != "" {
		if !t.Run("recording", func(t *testing.T) { record(t, *released) }) {
			return
		}
	}
	t.Parallel()
	f, site := unpack(t), harness.On(t, pgtest.URL(t))
	f.restore(pgtest.Direct(site.DatabaseURL))
	f.distribute(site)
	if out := site.Run("migrate", "--json"); gjson.Get(out, "tampered").Raw != "[]" {
		t.Errorf("migrate: %s", out)
	}
	site.Run("verify", "--checkpoint", f.path("checkpoints"))
	site.Run("verify", f.path("export.csv"), "--public-key", f.PublicKey)
	if got := site.Run(f.exportArchive()...); got != f.Archived || got == "" {
		t.Errorf("the archive gives %d bytes, and gave %d", len(got), len(f.Archived))
	}
	delivered, _ := f.receive()
	server := site.Serve("--webhook-allow", "127.0.0.1/32", "--archive", f.path("archive"))
	f.answersAsBefore(server, "acme", "pinned", "wide", "erasing", "purged", "empty", "t6")

	for _, tenant := range []string{"acme", "wide", "erasing"} {
		events := keptEvents(tenant)
		if got := f.call(server, tenant, "/v1/events", batchOf(events)); gjson.Get(got, "duplicates").Int() != int64(len(events)) {
			t.Errorf("a replay of the %d events of %s: %.100s", len(events), tenant, got)
		}
	}
	f.check(os.Chmod(f.path("spool"), 0o700))
	f.agent(site, server.URL)
	for n := 1; n <= 3; n++ { // one was pending, and two were in the spool
		harness.Eventually(t, fmt.Sprint("the webhook delivers event ", n), func() bool {
			_, ok := delivered.Load(gjson.Get(hooked(n), "id").Str)
			return ok
		})
	}
	f.awaitAt(server, "erasing", "/v1/erasures/"+f.Erasure, "status", "succeeded")
	if got := f.call(server, "erasing", "/v1/events?sort=seq&fields=actor.name", ""); strings.Contains(got, "Lee") {
		t.Errorf("the erasure has left %.300s", got)
	}

	f.call(server, "acme", "/v1/retention:set", `{"keep":"2s","activity_group":"noise"}`)
	site.Run("retention", "run", "--archive", f.path("archive"))
	f.awaitAt(server, "acme", "/v1/events?activity_group=noise&retained_only=true", "total_in_scope", "18") // those of the hold
	site.Run("verify", "--checkpoint", f.path("checkpoints"))
}

func TestAConversionGoesOnAfterAKill(t *testing.T) {
	f, site, conn := restored(t)
	pool := must(pgxpool.New(t.Context(), pgtest.Direct(site.DatabaseURL)))
	defer pool.Close()
	for range 2 {
		if result := must(migrations.Apply(t.Context(), pool)); !result.Unconverted {
			t.Fatalf("the schema alone was migrated to the end: %+v", result)
		}
	}
	for _, refused := range []string{
		string(must(os.ReadFile("../../migrations/0006_drop_rows.sql"))),
		`SELECT tallied FROM logs`, `UPDATE events SET month = 0`, `SELECT last_ts FROM erasures`, `SELECT reset_partition(663, true)`, // as an old server does
	} {
		if _, err := conn.Exec(t.Context(), refused); err == nil {
			t.Fatalf("before the conversion, this worked: %s", refused)
		}
	}
	f.fails(site, "auditapi migrate", "status")

	f.exec(conn, `SELECT pg_advisory_lock(1)`, `CREATE FUNCTION stall() RETURNS boolean LANGUAGE sql RETURN pg_advisory_xact_lock_shared(1) IS NOT NULL`,
		`ALTER TABLE segments ADD CHECK (CASE WHEN first_seq = 1 THEN true ELSE stall() END)`)
	killed := site.Command("migrate")
	f.check(killed.Start())
	harness.Eventually(t, "a log's second segment is being written", func() bool {
		return f.scalar(conn, `SELECT count(*) FROM pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) == "1"
	})
	f.check(killed.Process.Kill())
	_ = killed.Wait()
	const segments = `SELECT array_agg(id ORDER BY log) FROM segments WHERE log IN (3, 5) AND first_seq = 1`
	before := f.scalar(conn, segments)
	f.exec(conn, `SELECT pg_advisory_unlock(1)`)

	var commands sync.WaitGroup
	for range 3 {
		commands.Go(func() {
			if result := site.Try("migrate"); result.ExitCode != 0 {
				t.Errorf("one of three at once: %+v", result)
			}
		})
	}
	commands.Wait()
	if after := f.scalar(conn, segments); after != before || !strings.Contains(before, ",") {
		t.Errorf("the first segments were %s, and are %s", before, after)
	}
	site.Run("verify", "--checkpoint", f.path("checkpoints"))
	f.answersAsBefore(site.Serve("--no-purge"), "wide", "t6")
}

func TestConvertingInASharedDatabaseBehindAPoolerWithSplitRoles(t *testing.T) {
	f, site, conn := restored(t)
	direct, role := pgtest.Direct(site.DatabaseURL), "r"+strings.ToLower(rand.Text())
	as := func(duty string) string {
		f.exec(conn, `CREATE ROLE `+role+duty+` LOGIN PASSWORD '`+role+`'`, `GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO `+role+duty,
			`INSERT INTO roles VALUES ('`+duty+`', '`+role+duty+`')`)
		t.Cleanup(func() { must(conn.Exec(context.Background(), `DROP OWNED BY `+role+duty+`; DROP ROLE `+role+duty)) })
		u := must(url.Parse(direct))
		u.User = url.UserPassword(role+duty, role)
		return u.String()
	}
	serving, purging := as("serve"), "AUDITAPI_PURGE_DATABASE_URL="+as("purge")
	f.exec(conn, `CREATE TABLE dump_again (n integer)`, `CREATE TABLE dump_again_0 (n integer)`, `CREATE TABLE events_2025 (log integer)`,
		`CREATE TABLE segments (name text)`)
	pooled := harness.On(t, pgtest.Pooled(t, direct)).With(purging)

	f.fails(pooled.With("AUDITAPI_SECRET=another secret that is long enough"), "AUDITAPI_SECRET", "migrate")
	f.fails(pooled, `"segments" already exists`, "migrate")
	f.exec(conn, `ALTER TABLE segments RENAME TO audiences`)
	if result := pooled.Try("migrate", "--dry-run"); result.ExitCode != 0 || !strings.Contains(result.Stderr, "MiB more on disk") {
		t.Errorf("a dry run: %+v", result)
	}
	if version := f.scalar(conn, `SELECT max(version) FROM schema_migrations`); version != "3" {
		t.Fatalf("the schema has gone to version %s", version)
	}

	pooled.Run("migrate", fmt.Sprint("--citus=", pgtest.Citus()))
	left := f.scalar(conn, `SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE tablename ~ '^(dump_again|events|words|format1|audiences)'`)
	if want := "audiences dump_again dump_again_0 events_2025 format1_rejects"; left != want {
		t.Errorf("the tables are %s, want %s", left, want)
	}
	server := harness.On(t, serving).With(purging).Serve()
	f.answersAsBefore(server, "purged", "t6")
	f.awaitAt(server, "erasing", "/v1/erasures/"+f.Erasure, "status", "succeeded")
}

func TestAnyCommandConvertsADataFolder(t *testing.T) {
	t.Parallel()
	f, dir := unpack(t), t.TempDir()
	f.check(os.WriteFile(filepath.Join(dir, "secret"), []byte(harness.Secret), 0o600))
	postgres := must(localpg.Start(t.Context(), localpg.Config{Dir: filepath.Join(dir, "postgres")}))
	defer func() { _ = postgres.Stop() }()
	f.restore(postgres.URL())
	conn := f.connect(postgres.URL())
	f.exec(conn, `DELETE FROM webhooks`)
	// PostgreSQL counts a table's files, of which this one has no byte on disk.
	ballast := filepath.Join(dir, "postgres", "data", f.scalar(conn, `SELECT pg_relation_filepath('events_stray')`)+".1")
	f.check(postgres.Stop())
	f.check(os.WriteFile(ballast, nil, 0o600))
	f.check(os.Truncate(ballast, 15<<40))

	site := harness.Private(t).With("AUDITAPI_DATA_DIR=" + dir)
	f.fails(site, "the disk is too small", "status")
	f.check(os.Remove(ballast))
	if out := site.Run("keys", "list", "--tenant", "acme", "--json"); len(gjson.Parse(out).Array()) != 2 {
		t.Errorf("the keys are %s", out)
	}
	server := site.Serve()
	f.answersAsBefore(server, "acme")
	server.Stop()
}

func TestATamperedLogIsNamedAndNotLaundered(t *testing.T) {
	f, site, conn := restored(t)
	copyOf := func(log, seq int, change string) string {
		return fmt.Sprintf(`CREATE TEMPORARY TABLE c AS SELECT * FROM events WHERE log = %d AND seq = %d; UPDATE c SET %s;
			INSERT INTO events SELECT * FROM c; DROP TABLE c`, log, seq, change)
	}
	cases := []struct {
		tenant, log, sql string
		rejected, left   int  // rows that are kept aside, and events that can be copied out
		whole            bool // reads do not fail
	}{
		{"wide", "events", `UPDATE events SET actor = 'mallory' WHERE log = 5 AND seq = 280`, 1, 286, false},
		{"t6", "system", `DELETE FROM events WHERE log = 12 AND seq = 1`, 0, -1, false},
		{"t7", "events", `DELETE FROM events WHERE log = 15 AND seq BETWEEN 5 AND 7`, 0, 39, false},
		{"t8", "events", `UPDATE events SET body = '' WHERE log = 17 AND seq = 5`, 1, 39, false},
		{"t9", "events", `UPDATE events SET raw = raw || '!' WHERE log = 19 AND seq = 5`, 1, 40, false},
		{"t10", "events", copyOf(21, 5, `id = gen_random_uuid(), salt = ''`), 2, 40, false},
		{"t11", "events", copyOf(23, 5, `seq = 41`) + `;` + copyOf(23, 5, `seq = 0`), 2, 40, true},
		{"t12", "events", `DELETE FROM events WHERE log = 25 AND seq > 32; UPDATE logs SET head = 32, frontier = substr(frontier, 1, 32), marks = substr(marks, 1, 64) WHERE id = 25`, 0, 32, false},
		{"t13", "events", `UPDATE words SET text = 'vregion\000r9\000' WHERE log = 27 AND text = 'vregion\000r1\000'`, 8, 40, false},
		{"t14", "events", `UPDATE tenants SET wrapped_key = '' WHERE id = 14`, 40, -1, false},
		{"t14", "system", ``, 2, -1, false},
		// The event's JSON is the same, and so its leaf.
		{"t15", "events", `UPDATE words SET text = 'vregion\000r1","request":"1\000' WHERE log = 31 AND text = 'vregion\000r1\000'`, 8, 32, false},
	}
	for _, c := range cases {
		f.exec(conn, c.sql)
	}
	f.exec(conn, copyOf(3, 1010, `log = 33`)) // of the deleted tenant, and not yet swept up

	f.distribute(site)
	result := site.Try("migrate", "--json")
	named := gjson.Get(result.Stdout, "tampered").Array()
	if result.ExitCode != 0 || len(named) != len(cases) {
		t.Fatalf("migrate: %+v", result)
	}
	server, findings := site.Serve("--no-purge"), site.Try("verify", "--json").Stdout
	for _, c := range cases {
		i := slices.IndexFunc(named, func(r gjson.Result) bool { return r.Get("tenant").Str == c.tenant && r.Get("log").Str == c.log })
		if i < 0 || !strings.Contains(result.Stderr, c.log+" log of tenant "+c.tenant+" ") || !gjson.Get(findings, `findings.#(tenant=="`+c.tenant+`")`).Exists() {
			t.Fatalf("the %s log of %s is not named by both migrate and verify: %+v\n%s", c.log, c.tenant, result, findings)
		}
		kept := f.scalar(conn, `SELECT count(*) FROM format1_rejects WHERE source = 'events' AND log = `+named[i].Get("log_id").Raw)
		if kept != fmt.Sprint(c.rejected) || kept != named[i].Get("rejected_rows").Raw {
			t.Errorf("%s: %s rows are kept, want %d: %s", c.tenant, kept, c.rejected, named[i])
		}
		if c.left < 0 {
			continue
		}
		if x := f.ask(server, c.tenant, "/v1/events?fields=id", ""); (x.Status == http.StatusOK) != c.whole {
			t.Errorf("a read of %s: %d %.200s", c.tenant, x.Status, x.Body)
		}
		f.call(server, c.tenant, "/v1/events", hooked(9))
		if x := f.ask(server, c.tenant, "/v1/checkpoint", ""); x.Status == http.StatusOK {
			t.Errorf("the log of %s has been signed", c.tenant)
		}
		n := 0
		for cursor, more := "", true; more; {
			page := gjson.Parse(f.call(server, c.tenant, "/v1/events?retained_only=true&limit=200&fields=id,raw"+cursor, ""))
			n += int(page.Get("items.#").Int())
			cursor, more = "&cursor="+page.Get("next_cursor").Str, page.Get("next_cursor").Str != ""
		}
		if n != c.left+1 {
			t.Errorf("%d events of %s can be copied out, want %d and the new one", n, c.tenant, c.left)
		}
	}
	f.call(server, "wide", "/v1/events?fields=id&as_of=100", "") // its first segment is sound
	f.answersAsBefore(server, "acme", "purged")
	site.Run("verify", "--tenant", "acme", "--checkpoint", f.path("checkpoints"))
}
