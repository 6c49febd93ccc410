package migrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Roles names the database roles of an installation that does not serve as the owner of its tables.
type Roles struct {
	Serve string `json:"serve,omitzero"` // adds and reads events, and cannot change one
	Purge string `json:"purge,omitzero"` // purges and erases
}

const everyRight = "SELECT, INSERT, UPDATE, DELETE"

// servingRights has the tables on which the serving role lacks some right.
var servingRights = map[string]string{
	"segments": "SELECT, INSERT", "chunks": "SELECT, INSERT", "commits": "SELECT, INSERT", "blocks": "SELECT, INSERT",
	"logs": "SELECT, INSERT, UPDATE", "tenants": "SELECT, INSERT", "holds": "SELECT, INSERT, UPDATE (released_at)",
	"indexes": "SELECT", "stumps": "SELECT", "purged_flows": "SELECT", "purge_traces": "SELECT", "deleted_tenants": "SELECT",
	"format1_rejects": "SELECT",
}

// Grant gives roles the privileges that this schema needs, and no others on its tables. It makes a role that
// does not exist, without a password. A role that is not named is the one from the last call, and one that is
// replaced loses its privileges. It returns the roles that now apply.
func Grant(ctx context.Context, pool *pgxpool.Pool, roles Roles) (Roles, error) {
	err := inTurn(ctx, pool, func(tx pgx.Tx) error {
		before, err := savedRoles(ctx, tx)
		roles = Roles{Serve: cmp.Or(roles.Serve, before.Serve), Purge: cmp.Or(roles.Purge, before.Purge)}
		if err != nil || roles == (Roles{}) {
			return err
		}
		if err := admit(ctx, tx, roles); err != nil {
			return err
		}
		return grant(ctx, tx, roles)
	})
	return roles, err
}

func savedRoles(ctx context.Context, tx pgx.Tx) (roles Roles, err error) {
	err = tx.QueryRow(ctx, `SELECT coalesce(max(name) FILTER (WHERE duty = 'serve'), ''), coalesce(max(name) FILTER (WHERE duty = 'purge'), '')
		FROM roles`).Scan(&roles.Serve, &roles.Purge)
	return roles, err
}

// admit makes the roles if need be, and fails if privileges could not hold the serving one back.
func admit(ctx context.Context, tx pgx.Tx, roles Roles) error {
	for _, name := range [...]string{roles.Serve, roles.Purge} {
		if name == "" || len(name) > 63 {
			return errors.New("give both --serve-role and --purge-role, each of at most 63 bytes")
		}
		var exists bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)`, name).Scan(&exists)
		if err == nil && !exists {
			_, err = tx.Exec(ctx, `CREATE ROLE `+pgx.Identifier{name}.Sanitize()+` LOGIN`)
		}
		if err != nil {
			return fmt.Errorf("making the role %s: %w", name, err)
		}
	}
	var mighty, owns bool
	err := tx.QueryRow(ctx, `SELECT pg_has_role($1, relowner, 'MEMBER') OR pg_has_role($1, $2, 'MEMBER') OR pg_has_role($1, 'pg_write_all_data', 'MEMBER'),
		pg_get_userbyid(relowner) = $2 FROM pg_class WHERE oid = 'logs'::regclass`, roles.Serve, roles.Purge).Scan(&mighty, &owns)
	switch {
	case mighty:
		return fmt.Errorf("the role %s could change events, as a superuser or as the owner or the purging role; choose another for serving", roles.Serve)
	case owns:
		return fmt.Errorf("the role %s owns the tables; choose another for purging", roles.Purge)
	}
	return err
}

//completeness:required
func grant(ctx context.Context, tx pgx.Tx, roles Roles) error {
	if _, err := closeAllBut(ctx, tx); err != nil {
		return err
	}
	serve, purge, batch := pgx.Identifier{roles.Serve}.Sanitize(), pgx.Identifier{roles.Purge}.Sanitize(), &pgx.Batch{}
	var schema, table string
	rows, _ := tx.Query(ctx, `SELECT relnamespace::regnamespace::text, oid::regclass::text FROM pg_class c
		WHERE `+OurTable)
	_, err := pgx.ForEachRow(rows, []any{&schema, &table}, func() error {
		if table == "schema_migrations" || table == "roles" {
			batch.Queue(`GRANT SELECT ON ` + table + ` TO ` + serve + `, ` + purge)
		} else {
			batch.Queue(`GRANT ` + cmp.Or(servingRights[table], everyRight) + ` ON ` + table + ` TO ` + serve)
			batch.Queue(`GRANT ` + everyRight + ` ON ` + table + ` TO ` + purge)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var function string
	var forServing bool
	rows, _ = tx.Query(ctx, `SELECT oid::regprocedure::text, NOT prosecdef FROM pg_proc p WHERE `+ourFunction)
	_, err = pgx.ForEachRow(rows, []any{&function, &forServing}, func() error {
		if batch.Queue(`GRANT EXECUTE ON FUNCTION ` + function + ` TO ` + purge); forServing {
			batch.Queue(`GRANT EXECUTE ON FUNCTION ` + function + ` TO ` + serve)
		}
		return nil
	})
	if err != nil {
		return err
	}
	batch.Queue(`GRANT USAGE ON SCHEMA ` + schema + ` TO ` + serve + `, ` + purge)
	batch.Queue(`INSERT INTO roles (duty, name) VALUES ('serve', $1), ('purge', $2) ON CONFLICT (duty) DO UPDATE SET name = excluded.name`, roles.Serve, roles.Purge)
	return tx.SendBatch(ctx, batch).Close()
}
