// Package pg is how auditapi uses PostgreSQL: pools, transactions, locks, replicas and Citus. It knows nothing of
// events.
//
// Locks and settings last one transaction, so sessions can be shared by a pooler. No transaction spans tenants,
// so Citus can keep each log on one worker.
package pg

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
)

// A DB is safe for concurrent use, and any number of them may share a database.
type DB struct {
	// Writes have connections of their own, so that slow reads cannot starve them.
	reads, writes *pgxpool.Pool
	destroyer     *DB  // if merges, purges and erasures have a role of their own
	citus         bool // the database is its coordinator
	replicas      []*replica
	turn          atomic.Uint32 // among the replicas
}

// Open connects to a database.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	db := new(DB)
	if db.reads, err = pgxpool.NewWithConfig(ctx, forReads(config.Copy())); err != nil {
		return nil, err
	}
	if db.writes, err = pgxpool.NewWithConfig(ctx, config); err == nil {
		err = db.writes.QueryRow(ctx, `SELECT `+onCitus).Scan(&db.citus)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Pool returns connections for short statements.
func (db *DB) Pool() *pgxpool.Pool { return db.writes }

// Close waits for work in progress, and disconnects.
func (db *DB) Close() {
	db.reads.Close()
	for _, r := range db.replicas {
		r.pool.Close()
	}
	if db.writes != nil {
		db.writes.Close()
	}
}
