package pgtest_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func psql(t *testing.T, url, sql string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), pgtest.Tool(t, "psql"), "-XAtq", "-d", url, "-c", sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestEachTestHasItsOwnDatabaseUntilItEnds(t *testing.T) {
	outer := pgtest.URL(t)
	psql(t, outer, "CREATE TABLE mine ()")
	var name string
	t.Run("inner", func(t *testing.T) {
		name = psql(t, pgtest.URL(t), "CREATE TABLE mine (); SELECT current_database()")
	})
	if got := psql(t, outer, "SELECT count(*) FROM pg_database WHERE datname = '"+name+"'"); name == "" || got != "0" {
		t.Errorf("%s databases are named %q after their test ended", got, name)
	}
}

func TestCopiesOfATemplateArePreparedAndApart(t *testing.T) {
	var template pgtest.Template
	for range 2 {
		url := template.URL(t, func(url string) { psql(t, url, "CREATE TABLE prepared AS SELECT 1 AS n") })
		if got := psql(t, url, "UPDATE prepared SET n = n + 1 RETURNING n"); got != "2" {
			t.Errorf("n has become %s, want 2", got)
		}
	}
}

func TestInstanceKeepsItsURLAndDataThroughACrash(t *testing.T) {
	pg := pgtest.Start(t, nil)
	url := pg.URL()
	psql(t, url, "CREATE TABLE logged AS SELECT 1; CREATE UNLOGGED TABLE unlogged AS SELECT 1")
	pg.Kill()
	pg.Restart()
	// Only crash recovery empties an unlogged table.
	if got := psql(t, url, "SELECT (SELECT count(*) FROM logged), (SELECT count(*) FROM unlogged)"); got != "1|0" {
		t.Errorf("logged|unlogged rows = %s, want 1|0", got)
	}
}
