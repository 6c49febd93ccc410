package migrations

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// An object that is not known as ours would get no privileges, and stay open to a database's default ones.
func TestAllThatTheMigrationsMakeIsKnownAsOurs(t *testing.T) {
	config, err := pgxpool.ParseConfig(pgtest.Direct(pgtest.URL(t)))
	if err != nil {
		t.Fatal(err)
	}
	config.ConnConfig.RuntimeParams["search_path"] = Schema
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if _, err := Apply(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	var unknown []string
	err = pool.QueryRow(t.Context(), `SELECT array(
		SELECT relname FROM pg_class c WHERE relnamespace = current_schema()::regnamespace AND relkind NOT IN ('i', 'I') AND NOT `+OurTable+`
			AND NOT (relkind = 'S' AND EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND refclassid = 'pg_class'::regclass))
		UNION ALL SELECT proname FROM pg_proc p WHERE pronamespace = current_schema()::regnamespace AND NOT `+ourFunction+`)`).Scan(&unknown)
	if err != nil || len(unknown) > 0 {
		t.Errorf("not known as ours: %v, %v", unknown, err)
	}
}
