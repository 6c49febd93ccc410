// Package migrations holds the database schema as numbered SQL files, and applies them.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	Applied     int      // migrations
	Closed      []string // the roles of an earlier installation that had privileges on our objects, and have lost them
	Unconverted bool     // it has stopped short, since some logs are still in stored format 1
}

// dropsRows is the version that drops the tables of stored format 1. It fails while they have rows to convert.
const dropsRows = 6

// InFormat1 reports whether the database still has the tables of stored format 1.
func InFormat1(ctx context.Context, pool *pgxpool.Pool) (bool, error) {
	var installed bool
	if err := pool.QueryRow(ctx, `SELECT `+Installed).Scan(&installed); err != nil || !installed {
		return false, err
	}
	version, err := current(ctx, pool)
	return err == nil && version < dropsRows, err
}

// Apply brings the schema up to date in one transaction, and leaves it open only to its owner and the [Roles].
// Concurrent calls take turns. It goes no further than it can without losing rows that are yet to be converted.
func Apply(ctx context.Context, pool *pgxpool.Pool) (Result, error) {
	for {
		// Servers that are still running take their locks in another order.
		if result, err := tryApply(ctx, pool); sqlState(err) != deadlockDetected {
			return result, err
		}
	}
}

const deadlockDetected, duplicateTable = "40P01", "42P07"

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

func tryApply(ctx context.Context, pool *pgxpool.Pool) (result Result, err error) {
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
			next := version + result.Applied + 1
			if next == dropsRows {
				if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM format1_logs)`).Scan(&result.Unconverted); err != nil {
					return err
				} else if result.Unconverted {
					break
				}
			}
			if err := apply(ctx, tx, next); err != nil {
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
	// Citus lets a transaction change both functions and distributed tables only in this mode. PostgreSQL alone ignores it.
	if _, err := tx.Exec(ctx, `SET LOCAL citus.multi_shard_modify_mode = sequential`); err != nil {
		return err
	}
	for _, statement := range statements(string(sql)) {
		if _, err := tx.Exec(ctx, statement); sqlState(err) == duplicateTable {
			return fmt.Errorf("migration %s: %w; auditapi needs that name in its schema, so rename or move what has it", names[version-1], err)
		} else if err != nil {
			return fmt.Errorf("migration %s: %w", names[version-1], err)
		}
	}
	_, err = tx.Exec(ctx, `INSERT INTO schema_migrations (version) VALUES ($1)`, version)
	return err
}

// statements splits a migration, since Citus sends its workers the whole text that had a change of a distributed
// table. A statement ends with a line whose code ends with a semicolon, outside $$ quotes.
func statements(sql string) (all []string) {
	statement := ""
	for line := range strings.Lines(sql) {
		statement += line
		if code, _, _ := strings.Cut(line, "--"); strings.HasSuffix(strings.TrimSpace(code), ";") && strings.Count(statement, "$$")%2 == 0 {
			all, statement = append(all, statement), ""
		}
	}
	return append(all, statement)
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
