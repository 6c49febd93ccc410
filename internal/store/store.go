// Package store keeps logs of events in PostgreSQL, as segments. Its SQL only moves bytes.
//
// Everything rests on one invariant. A writer locks its log's row, stores a segment of events that are numbered from
// the head, and moves the head in the same transaction. So seq has no gaps and follows commit order, whoever sees
// head H sees segments with exactly the retained events up to H, and a snapshot is one number.
//
// The only other change is a [Rewrite], which replaces some segments by others in one transaction. Merges, purges and
// erasures are rewrites. A segment never changes and its id never comes again, so its bytes can be cached for good,
// or fetched from any replica. Each read asks the primary only which segments the log has now.
package store

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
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

// A Store is safe for concurrent use, and any number of them may share a database.
type Store struct {
	*pg.DB
	Cache segment.Cache

	catalogs sync.Map // the latest *catalog that has been seen of each LogID

	rankings rankings

	mu     sync.Mutex
	queues map[LogID]*queue // of each log that has a committer running

	mergeDue chan struct{}
	merging  atomic.Bool // this process merges
	stuck    sync.Map    // by LogID, whether the last merge failed, so that slowing writers would not help
	littered atomic.Bool // a merge has deleted rows since the last vacuum
}

// defaultCache is the size of a store's cache until it is resized.
const defaultCache = 64 << 20

// Open connects to a database.
func Open(ctx context.Context, url string) (*Store, error) {
	db, err := pg.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	s := &Store{DB: db, queues: map[LogID]*queue{}, mergeDue: make(chan struct{}, 1)}
	s.Cache.Resize(defaultCache)
	return s, nil
}

// A Log is one log of a store, with the key that opens it.
type Log struct {
	store *Store
	id    LogID
	key   *keyring.TenantKey
}

// Log returns a log, given the key of its tenant.
func (s *Store) Log(id LogID, key *keyring.TenantKey) Log { return Log{s, id, key} }

// CreateLogs makes a new tenant's logs.
func CreateLogs(ctx context.Context, tx pgx.Tx, tenant int32, key tree.Signer) error {
	var batch pgx.Batch
	for _, name := range [...]string{scope.EventsLog, scope.SystemLog} {
		log := int32(LogOf(tenant, name))
		batch.Queue(`INSERT INTO logs (tenant, id, name, seal) VALUES ($1, $2, $3, $4)`, tenant, log, name, tree.SealOf(key, log, 0, nil))
	}
	return tx.SendBatch(ctx, &batch).Close()
}
