package e2e

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// installInPublic makes the tables of the first release, where that release made them.
func installInPublic(t *testing.T, databaseURL string) {
	t.Helper()
	conn := connect(t, databaseURL)
	execute(t, conn, `SET search_path = public`,
		`CREATE TABLE schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`,
		`INSERT INTO schema_migrations (version) VALUES (1), (2), (3)`)
	for _, name := range []string{"0001_events.sql", "0002_retention.sql", "0003_followers.sql"} {
		sql, err := os.ReadFile("../../migrations/" + name)
		if err == nil {
			_, err = conn.Exec(t.Context(), string(sql))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// openToWebRole makes a role that is given everything that is made in a database from now on.
func openToWebRole(t *testing.T, databaseURL string) (role string) {
	t.Helper()
	role, conn := "web_"+strings.ToLower(rand.Text()), connect(t, databaseURL)
	execute(t, conn, `CREATE ROLE `+role)
	for _, kind := range []string{"TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"} {
		execute(t, conn, `ALTER DEFAULT PRIVILEGES GRANT ALL ON `+kind+` TO `+role)
	}
	t.Cleanup(func() {
		if _, err := conn.Exec(context.Background(), `DROP OWNED BY `+role+`; DROP ROLE `+role); err != nil {
			t.Error(err)
		}
	})
	return role
}

func TestADatabaseIsSharedWithAnApplication(t *testing.T) {
	for _, schema := range []string{"auditapi", "public"} {
		t.Run(schema, func(t *testing.T) {
			t.Parallel()
			direct := pgtest.Direct(pgtest.URL(t))
			web, app := openToWebRole(t, direct), connect(t, direct)
			execute(t, app, `CREATE TABLE public.customers (log integer, tenant integer)`, `INSERT INTO public.customers VALUES (3, 1)`)
			theirs := "customers"
			if schema == "public" {
				installInPublic(t, direct)
			} else {
				theirs += ",keys,schema_migrations"
				execute(t, app, `CREATE TABLE public.keys (door text)`, `CREATE TABLE public.schema_migrations AS SELECT 2 AS version`)
			}

			pooled := pgtest.Pooled(t, direct)
			site := harness.On(t, pooled)
			site.Run("migrate")
			site.DatabaseURL = direct
			f := startOn(t, site)
			f.add(f.events(300)...)
			f.agreeOnAll()
			if got := scalar[string](t, site, `SELECT string_agg(schemaname, ',') FROM pg_tables WHERE tablename = 'keyring'`); got != schema {
				t.Errorf("the tables are in %s", got)
			}
			if got := string(run(t, nil, pgtest.Tool(t, "psql"), "-XAt", pooled, "-c", "SHOW search_path")); strings.Contains(got, "auditapi") {
				t.Errorf("the pooler's sessions are left with the search path %s", got)
			}
			openTo := func(role string) string {
				return scalar[string](t, site, `SELECT coalesce(string_agg(name, ',' ORDER BY name), '') FROM (
					SELECT relname::text, relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'S') AND has_table_privilege('`+role+`', oid, 'SELECT, DELETE')
					UNION SELECT proname, pronamespace FROM pg_proc WHERE has_function_privilege('`+role+`', oid, 'EXECUTE')
				) o (name, schema) WHERE schema::regnamespace::text IN ('public', 'auditapi')`)
			}
			if got := openTo(web); got != theirs {
				t.Errorf("the web role can use %s, want %s", got, theirs)
			}

			site.Run("retention", "run")
			site.Run("verify")
			site.Run("tenants", "delete", "acme", "--yes")
			if n := scalar[int](t, site, `SELECT count(*) FROM public.customers`); n != 1 {
				t.Errorf("deleting a tenant left %d customers", n)
			}
			serving, _ := separateRoles(t, harness.On(t, direct))
			if _, err := connect(t, serving).Exec(t.Context(), `SELECT FROM public.customers`); err == nil {
				t.Error("the serving role reads the application's table")
			}
		})
	}
}

func TestAnotherToolsSchemaIsNotAdopted(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.URL(t))
	execute(t, connect(t, site.DatabaseURL), `CREATE SCHEMA auditapi`, `CREATE TABLE auditapi.schema_migrations AS SELECT 3 AS version`)
	fails(t, site, "schema_migrations", "migrate")
	fails(t, site, "auditapi migrate", "status")
}
