// Package store keeps logs of events in PostgreSQL. It knows no keys: restricted values pass through it
// encrypted.
//
// Everything rests on one invariant. A writer locks its log's row, stores events that are numbered from the head,
// and moves the head in the same transaction. So seq has no gaps and follows commit order, a transaction that
// sees head H sees exactly the events up to H, and a snapshot is one number.
//
// Counts come from tallies, which a background job keeps for the events up to the log's tallied mark, and
// moves with that mark in one transaction. A read sees head, mark, tallies and rows in one database
// snapshot, and corrects the tallies by the rows between the mark and its own as_of. So the job's lag
// costs time and never exactness.
package store

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/maypok86/otter/v2"

	"github.com/auditapi/auditapi/internal/scope"
)

// A LogID names one log of one tenant.
type LogID int32

// LogOf returns the id of a tenant's log.
func LogOf(tenant int32, name string) LogID {
	if name == scope.SystemLog {
		return LogID(tenant << 1)
	}
	return LogID(tenant<<1 | 1)
}

// Tenant returns the id of the log's tenant.
func (l LogID) Tenant() int32 { return int32(l >> 1) }

const dictionaryMemory = 64 << 20 // for all logs together

// A Store is safe for concurrent use, and any number of them may share a database.
type Store struct {
	// Writes have connections of their own, so that slow reads cannot starve them.
	reads, writes *pgxpool.Pool
	destroyer     *Store // if purges and erasures have a role of their own
	citus         bool   // the database is its coordinator
	replicas      []*replica
	turn          atomic.Uint32 // among the replicas

	dictionaries *otter.Cache[LogID, *dictionary]
	traces       sync.Map                       // the last *storedTrace seen of each LogID that has been purged
	overtaken    sync.Map                       // when each LogID was last found to have another writer
	months       atomic.Pointer[map[int16]bool] // those known to have a partition

	mu       sync.Mutex
	queues   map[LogID]*queue // of each log that has a committer running
	appended int              // events, since [Store.awaitPass] last looked
}

// Open connects to a database.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	s := &Store{
		queues: map[LogID]*queue{},
		dictionaries: otter.Must(&otter.Options[LogID, *dictionary]{
			MaximumWeight: dictionaryMemory,
			Weigher:       func(_ LogID, d *dictionary) uint32 { return d.memory() },
		}),
	}
	s.months.Store(&map[int16]bool{})
	if s.reads, err = pgxpool.NewWithConfig(ctx, forReads(config.Copy())); err != nil {
		return nil, err
	}
	if s.writes, err = pgxpool.NewWithConfig(ctx, config); err == nil {
		err = s.writes.QueryRow(ctx, `SELECT `+onCitus).Scan(&s.citus)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Pool returns connections for short statements of other packages.
func (s *Store) Pool() *pgxpool.Pool { return s.writes }

// Close waits for work in progress, and disconnects.
func (s *Store) Close() {
	s.reads.Close()
	for _, r := range s.replicas {
		r.pool.Close()
	}
	if s.writes != nil {
		s.writes.Close()
	}
}

// CreateLogs makes a new tenant's logs.
func CreateLogs(ctx context.Context, tx pgx.Tx, tenant int32) error {
	_, err := tx.Exec(ctx, `INSERT INTO logs (tenant, id, name) VALUES ($1, $2, $3), ($1, $4, $5)`,
		tenant, LogOf(tenant, scope.EventsLog), scope.EventsLog, LogOf(tenant, scope.SystemLog), scope.SystemLog)
	return err
}
