// Package migrations holds the database schema as numbered SQL files, and applies them.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed *.sql
var files embed.FS

// names holds the migrations in order; the first is version 1.
var names, _ = fs.Glob(files, "*.sql")

// Latest returns the version of the schema that this build works with.
func Latest() int { return len(names) }

const (
	oldestPostgres = 15
	lockID         = 0x6175646974617069 // "auditapi"
)

// inTurn runs do in a transaction that no other change of the schema overlaps. PostgreSQL ends it if its process
// freezes, or its locks would keep every server waiting.
func inTurn(ctx context.Context, pool *pgxpool.Pool, do func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '1min', true), pg_advisory_xact_lock($1)`, int64(lockID))
		if err != nil {
			return err
		}
		return do(tx)
	})
}

// A Result is what [Apply] did.
type Result struct {
	Applied int      // migrations
	Closed  []string // the roles of an earlier installation that had privileges on our objects, and have lost them
}

// Apply brings the schema up to date in one transaction, and leaves it open only to its owner and the [Roles].
// Concurrent calls take turns.
func Apply(ctx context.Context, pool *pgxpool.Pool) (result Result, err error) {
	err = inTurn(ctx, pool, func(tx pgx.Tx) error {
		var major int
		var installed bool
		err := tx.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer / 10000, `+Installed).Scan(&major, &installed)
		switch {
		case err != nil:
		case major < oldestPostgres:
			err = fmt.Errorf("the database is PostgreSQL %d; auditapi needs %d or newer", major, oldestPostgres)
		case !installed:
			err = create(ctx, tx)
		}
		if err != nil {
			return err
		}
		version, err := current(ctx, tx)
		if err != nil {
			return err
		}
		for ; version+result.Applied < Latest(); result.Applied++ {
			if err := apply(ctx, tx, version+result.Applied+1); err != nil {
				return err
			}
		}
		roles, err := savedRoles(ctx, tx)
		if err != nil {
			return err
		}
		closed, err := closeAllBut(ctx, tx, roles.Serve, roles.Purge)
		if installed {
			result.Closed = closed
		}
		return err
	})
	return result, err
}

func apply(ctx context.Context, tx pgx.Tx, version int) error {
	sql, err := files.ReadFile(names[version-1])
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, string(sql)); err != nil {
		return fmt.Errorf("migration %s: %w", names[version-1], err)
	}
	_, err = tx.Exec(ctx, `INSERT INTO schema_migrations (version) VALUES ($1)`, version)
	return err
}

// Check fails unless the schema is exactly the one that this build works with.
func Check(ctx context.Context, pool *pgxpool.Pool) error {
	var prepared bool
	if err := pool.QueryRow(ctx, `SELECT `+Installed).Scan(&prepared); err != nil {
		return err
	}
	if !prepared {
		return errors.New("the database has no auditapi schema that this role may use; run `auditapi migrate` first")
	}
	version, err := current(ctx, pool)
	if err == nil && version < Latest() {
		return fmt.Errorf("the database has schema version %d and this auditapi needs %d; run `auditapi migrate` first", version, Latest())
	}
	return err
}

// current returns the schema's version, and fails if it is newer than this build.
func current(ctx context.Context, db interface {
	QueryRow(context.Context, string, ...any) pgx.Row
},
) (version int, err error) {
	err = db.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM schema_migrations`).Scan(&version)
	if err == nil && version > Latest() {
		err = fmt.Errorf("the database has schema version %d, newer than the %d that this auditapi knows; upgrade auditapi", version, Latest())
	}
	return version, err
}
