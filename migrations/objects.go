package migrations

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Schema holds a new installation.
const Schema = "auditapi"

// Installed is the SQL condition that the search path leads to an installation. The first release made its own
// wherever the path led, mostly in public, and those stay there.
const Installed = `EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('keyring') AND attname = 'only_row')`

// An installation may share its schema and its owner with another program. So an object is ours only if a
// migration has made one of that name.

// OurTable is the SQL condition that the row c of pg_class is one of our tables or views.
var OurTable = `(c.relkind IN ('r', 'v') AND (c.relnamespace, c.relowner) = ` + home + ` AND c.relname IN (` + made("TABLE|VIEW", "schema_migrations") + `))`

// ourFunction is the same for the row p of pg_proc.
var ourFunction = `((p.pronamespace, p.proowner) = ` + home + ` AND p.proname IN (` + made("FUNCTION") + `))`

const home = `(SELECT relnamespace, relowner FROM pg_class WHERE oid = 'keyring'::regclass)`

// made returns, as SQL literals, the names of the objects of a kind that the migrations make and do not drop,
// and some others.
func made(kind string, others ...string) string {
	statement := regexp.MustCompile(`(?m)^(CREATE|DROP) (?:OR REPLACE |UNLOGGED )?(?:` + kind + `) (?:IF (?:NOT )?EXISTS )?(\w+(?:,\s+\w+)*)`)
	exists := map[string]bool{}
	for _, file := range names {
		sql, _ := files.ReadFile(file) // it is embedded
		for _, match := range statement.FindAllStringSubmatch(string(sql), -1) {
			for name := range strings.SplitSeq(match[2], ",") {
				exists[strings.TrimSpace(name)] = match[1] == "CREATE"
			}
		}
	}
	delete(exists, "dump_again_0") // it is dropped under whichever name it then has
	maps.DeleteFunc(exists, func(_ string, exists bool) bool { return !exists })
	return `'` + strings.Join(append(slices.Sorted(maps.Keys(exists)), others...), `', '`) + `'`
}

// create readies a database that has no installation.
func create(ctx context.Context, tx pgx.Tx) error {
	var exists bool
	var role string
	err := tx.QueryRow(ctx, `SELECT to_regnamespace($1) IS NOT NULL, quote_ident(current_user)`, Schema).Scan(&exists, &role)
	if err != nil {
		return err
	}
	if !exists {
		if _, err := tx.Exec(ctx, `CREATE SCHEMA `+Schema); err != nil {
			return fmt.Errorf("%w; have the database's owner run: CREATE SCHEMA %s AUTHORIZATION %s", err, Schema, role)
		}
		_, err = revoke(ctx, tx, `SELECT 'SCHEMA ' || nspname, nspowner, nspacl FROM pg_namespace WHERE nspname = '`+Schema+`'`, nil)
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `SET LOCAL search_path = `+Schema+`;
		CREATE TABLE schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
	if err != nil {
		return fmt.Errorf("the schema %s must be empty and open to the role %s: %w", Schema, role, err)
	}
	return nil
}

// closeAllBut takes every privilege on our objects from all but their owner and some roles. It returns who had any.
func closeAllBut(ctx context.Context, tx pgx.Tx, roles ...string) ([]string, error) {
	return revoke(ctx, tx, `
		WITH ours AS (SELECT oid, relowner, relacl FROM pg_class c WHERE `+OurTable+`)
		SELECT 'TABLE ' || oid::regclass::text, relowner, relacl FROM ours
		UNION ALL SELECT 'TABLE ' || oid::regclass::text, relowner, attacl FROM ours JOIN pg_attribute ON attrelid = oid WHERE NOT attisdropped
		UNION ALL SELECT 'SEQUENCE ' || oid::regclass::text, relowner, relacl FROM pg_class WHERE relkind = 'S' AND oid IN (
			SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid IN (SELECT oid FROM ours))
		UNION ALL SELECT 'FUNCTION ' || oid::regprocedure::text, proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc p WHERE `+ourFunction, roles)
}

// revoke is closeAllBut for the objects that a query gives, each with its owner and its privileges.
//
//completeness:required
func revoke(ctx context.Context, tx pgx.Tx, objects string, spared []string) (losers []string, err error) {
	rows, _ := tx.Query(ctx, `
		SELECT DISTINCT object, coalesce(quote_ident(rolname), 'PUBLIC')
		FROM (`+objects+`) o (object, owner, acl), aclexplode(acl) LEFT JOIN pg_roles ON oid = grantee
		WHERE grantee <> owner AND (rolname::text = ANY($1::text[])) IS NOT TRUE ORDER BY 2`, spared)
	var batch pgx.Batch
	var object, grantee string
	_, err = pgx.ForEachRow(rows, []any{&object, &grantee}, func() error {
		batch.Queue(`REVOKE ALL ON ` + object + ` FROM ` + grantee + ` CASCADE`)
		if grantee != "PUBLIC" || !strings.HasPrefix(object, "FUNCTION") { // which PostgreSQL opens to all by itself
			losers = append(losers, grantee)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Compact(losers), tx.SendBatch(ctx, &batch).Close()
}
