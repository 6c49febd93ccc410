package e2e

import (
	"bytes"
	"context"
	"net/url"
	"os/exec"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// acmeLog is the SQL for the id of the fixture's log.
const acmeLog = `(SELECT id FROM logs WHERE name = 'events' AND tenant = (SELECT id FROM tenants WHERE name = 'acme'))`

func connect(t *testing.T, databaseURL string) *pgx.Conn {
	t.Helper()
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // it may be behind PgBouncer
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	execute(t, conn, `SET auditapi.destroy = on`) // tests tamper as an owner who knows the way past the guard
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
	}
}

// scalar returns the one value of a query on the site's database.
func scalar[T any](t *testing.T, site *harness.Site, sql string) (value T) {
	t.Helper()
	conn := connect(t, site.DatabaseURL)
	defer func() { _ = conn.Close(t.Context()) }()
	if err := conn.QueryRow(t.Context(), sql).Scan(&value); err != nil {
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
	return run(t, nil, pgtest.Tool(t, "pg_dump"), "--dbname", site.DatabaseURL)
}

// restore returns a site on a new database that holds the dump.
func restore(t *testing.T, sql []byte) *harness.Site {
	t.Helper()
	site := harness.On(t, pgtest.URL(t))
	run(t, sql, pgtest.Tool(t, "psql"), "-Xq", "--single-transaction", "--set", "ON_ERROR_STOP=1", "--dbname", site.DatabaseURL)
	return site
}

// rewind puts a dump in the place of the fixture's database, while its servers keep running.
func (f *fixture) rewind(sql []byte) {
	f.t.Helper()
	name := func(site *harness.Site) string {
		u, err := url.Parse(site.DatabaseURL)
		if err != nil {
			f.t.Fatal(err)
		}
		return pgx.Identifier{u.Path[1:]}.Sanitize()
	}
	restored := restore(f.t, sql)
	execute(f.t, connect(f.t, pgtest.URL(f.t)),
		`DROP DATABASE `+name(f.site)+` WITH (FORCE)`,
		`ALTER DATABASE `+name(restored)+` RENAME TO `+name(f.site))
	f.retries = true
}
