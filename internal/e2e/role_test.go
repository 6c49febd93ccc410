package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// refusesChanges fails the test unless the database refuses conn every change to segments and chunks.
func (f *fixture) refusesChanges(conn *pgx.Conn) {
	f.t.Helper()
	for table, column := range map[string]string{"segments": "summary", "chunks": "data"} {
		for _, sql := range []string{`UPDATE ` + table + ` SET ` + column + ` = ''`, `DELETE FROM ` + table, `TRUNCATE ` + table} {
			_, err := conn.Exec(f.t.Context(), sql)
			if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "42501" {
				f.t.Errorf("%s: %v", sql, err)
			}
		}
	}
	f.agreeOnAll()
}

func TestEvenTheOwnerCannotChangeEventsByAccident(t *testing.T) {
	f := start(t)
	f.add(f.events(30)...)
	owner := connect(t, f.site.DatabaseURL)
	execute(t, owner, `RESET auditapi.destroy`)
	f.refusesChanges(owner)
}

// separateRoles migrates a site with a role for serving and one for purging, and returns the URL of each.
func separateRoles(t *testing.T, owner *harness.Site) (serving, purging string) {
	t.Helper()
	prefix, password := "Test "+rand.Text(), rand.Text()
	owner.Run("migrate", "--serve-role", prefix+" serves", "--purge-role", prefix+" purges")
	owner.Run("migrate", fmt.Sprint("--citus=", pgtest.Citus()))
	conn := connect(t, owner.DatabaseURL)
	urlOf := func(role string) string {
		name := pgx.Identifier{role}.Sanitize()
		execute(t, conn, `ALTER ROLE `+name+` PASSWORD '`+password+`'`)
		t.Cleanup(func() {
			if _, err := conn.Exec(context.Background(), `DROP OWNED BY `+name+`; DROP ROLE `+name); err != nil {
				t.Error(err)
			}
		})
		u, err := url.Parse(pgtest.Direct(owner.DatabaseURL)) // the pooler knows one role
		if err != nil {
			t.Fatal(err)
		}
		u.User = url.UserPassword(role, password)
		return u.String()
	}
	return urlOf(prefix + " serves"), urlOf(prefix + " purges")
}

func TestTheProductUnderSeparateRoles(t *testing.T) {
	t.Parallel()
	owner := harness.On(t, pgtest.URL(t))
	serving, purging := separateRoles(t, owner)
	if result := owner.Try("migrate", "--serve-role", scalar[string](t, owner, `SELECT current_user::text`)); !strings.Contains(result.Stderr, "could change events") {
		t.Errorf("the owner as the serving role: %+v", result)
	}

	unprivileged := harness.On(t, serving)
	f := startOn(t, unprivileged.With("AUDITAPI_PURGE_DATABASE_URL="+purging))
	f.addInPieces(f.busy(300, 40)...)
	f.awaitMerges()
	f.refusesChanges(connect(t, serving)) // though it has set what lets an owner past the guard
	for _, sql := range []string{
		`DELETE FROM holds`, `DELETE FROM purge_traces`, `DELETE FROM purged_flows`, `DELETE FROM indexes`, `ALTER TABLE chunks DISABLE TRIGGER guard`,
	} {
		if _, err := connect(t, serving).Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "42501") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	for _, r := range []harness.Request{post("/v1/report-runs", []byte(`{"resource":"events"}`)), erasing(`{"actor_id":"n-1"}`)} {
		status := f.send(r).Header.Get("Location")
		harness.Eventually(t, status+" succeeds", func() bool { return call[event](f.caller, get(status))["status"] == "succeeded" })
	}
	if res := f.Get("/v1/checkpoint"); res.Status != http.StatusOK {
		t.Errorf("a checkpoint: %v", res)
	}

	d := f.holdAll([]url.Values{{"outcome": {"failure"}}})
	if result := unprivileged.Try("retention", "run"); result.ExitCode != 1 || !strings.Contains(result.Stderr, "AUDITAPI_PURGE_DATABASE_URL") {
		t.Errorf("a purge by the serving role: %+v", result)
	}
	f.agree("")
	f.server.Stop()
	f.server = f.site.Serve("--no-purge")
	f.caller = as(t, f.server, f.key)
	d.purgeUnheld()
	f.agree("")
	f.site.Run("verify")
	f.site.Run("retention", "run", "--archive", t.TempDir())
	f.site.Run("status")
	if n := f.count(""); n != 0 {
		t.Errorf("%d events are left", n)
	}
	f.site.Run("tenants", "delete", "acme", "--yes")
}

func TestServeAndStatusSayWhenNobodyCanMerge(t *testing.T) {
	t.Parallel()
	owner := harness.On(t, pgtest.URL(t))
	serving, purging := separateRoles(t, owner)
	f := startOn(t, harness.On(t, serving))
	f.addInPieces(f.events(mergeFanIn)...)
	reached := scalar[int](t, owner, `SELECT pg_relation_size('chunks')`)
	f.server.Await(regexp.MustCompile(`(?s)(job=merges[^\n]*AUDITAPI_PURGE_DATABASE_URL.*){3}`))
	if result := f.site.Try("status"); result.ExitCode != 1 || !regexp.MustCompile(`job merges.*AUDITAPI_PURGE_DATABASE_URL`).MatchString(result.Stderr) {
		t.Errorf("status: %+v", result)
	}
	if now := scalar[int](t, owner, `SELECT pg_relation_size('chunks')`); now > reached+16<<10 {
		t.Errorf("merges that cannot succeed have written %d bytes", now-reached)
	}
	f.agreeOnAll()

	f.site.With("AUDITAPI_PURGE_DATABASE_URL=" + purging).Serve()
	harness.Eventually(t, "status is well", func() bool { return f.rowsIn("segments") == 1 && f.site.Try("status").ExitCode == 0 })
	f.agreeOnAll()
}
