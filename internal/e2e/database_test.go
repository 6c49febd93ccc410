package e2e

import (
	"bytes"
	"context"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// acmeLog is the id of the fixture's log, whose tenant is the first. As a constant, it takes a statement to its worker on Citus.
const acmeLog = `3`

// connect returns a session of an owner who knows the way past the guard.
func connect(t *testing.T, databaseURL string) *pgx.Conn {
	t.Helper()
	config, err := pgx.ParseConfig(pgtest.Direct(databaseURL))
	if err != nil {
		t.Fatal(err)
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a test may have a PgBouncer of its own
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	if _, err := conn.Exec(t.Context(), `SET search_path = auditapi, public; SET auditapi.destroy = on; SET citus.enable_unsafe_triggers = on; SET citus.propagate_set_commands = 'local'`); err != nil {
		t.Fatal(err)
	}
	return conn
}

var changesRows = regexp.MustCompile(`\b(UPDATE \w+ SET|DELETE FROM)\b`)

// execute runs statements, and returns when their effect can be seen on every node.
func execute(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		steps := []string{sql}
		if changesRows.MatchString(sql) && conn.PgConn().TxStatus() == 'I' { // only a SET LOCAL reaches the workers of Citus
			steps = []string{`BEGIN`, `SET LOCAL auditapi.destroy = on`, sql, `COMMIT`}
		}
		for _, step := range steps {
			if _, err := conn.Exec(t.Context(), step); err != nil {
				t.Fatalf("%s: %v", step, err)
			}
		}
	}
	pgtest.AwaitReplica(t)
}

// connectToEach returns a connection to each node that stores the site's database.
func connectToEach(t *testing.T, site *harness.Site) (conns []*pgx.Conn) {
	t.Helper()
	for _, node := range pgtest.Nodes(site.DatabaseURL) {
		conns = append(conns, connect(t, node))
	}
	return conns
}

// showShards makes a worker of Citus list its shards in the catalogue.
const showShards = `SET citus.show_shards_for_app_name_prefixes = '*'`

// onEachNode returns the sum of a number from the catalogue or the statistics of each node, a standby included.
func onEachNode(t *testing.T, site *harness.Site, sql string) (sum int) {
	t.Helper()
	for _, node := range append(slices.Clone(pgtest.Nodes(site.DatabaseURL)), pgtest.ReplicaURL(site.DatabaseURL)) {
		if node != "" {
			sum += scalarAt[int](t, node, showShards, sql)
		}
	}
	return sum
}

// sessions counts those of the site's database that meet a condition on pg_stat_activity.
func sessions(t *testing.T, site *harness.Site, condition string) int {
	t.Helper()
	return onEachNode(t, site, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND `+condition)
}

// scalar returns the one value of a query on the site's database.
func scalar[T any](t *testing.T, site *harness.Site, sql string) T {
	t.Helper()
	return scalarAt[T](t, site.DatabaseURL, "", sql)
}

func scalarAt[T any](t *testing.T, databaseURL, settings, sql string) (value T) {
	t.Helper()
	conn := connect(t, databaseURL)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err := conn.Exec(t.Context(), settings)
	if err == nil {
		err = conn.QueryRow(t.Context(), sql).Scan(&value)
	}
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return value
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, stdin []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// dump returns the site's database as SQL text.
func dump(t *testing.T, site *harness.Site) []byte {
	t.Helper()
	return run(t, nil, pgtest.Tool(t, "pg_dump"), "--dbname", pgtest.Direct(site.DatabaseURL))
}

// restore returns a site on a new database that holds the dump.
func restore(t *testing.T, sql []byte) *harness.Site {
	t.Helper()
	site := harness.On(t, pgtest.URL(t))
	run(t, sql, pgtest.Tool(t, "psql"), "-Xq", "--single-transaction", "--set", "ON_ERROR_STOP=1", "--dbname", pgtest.Direct(site.DatabaseURL))
	if pgtest.Citus() {
		site.Run("migrate", "--citus")
	}
	return site
}

// rewind puts a dump in the place of the fixture's database, while its servers keep running.
func (f *fixture) rewind(sql []byte) {
	f.t.Helper()
	pgtest.Replace(f.t, f.site.DatabaseURL, restore(f.t, sql).DatabaseURL)
	f.retries = true
}
