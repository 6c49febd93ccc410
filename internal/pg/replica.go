package pg

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// A replica serves only bytes that never change and that their reader can authenticate. What a log holds at the moment
// is always asked of the primary. So a replica that lags, that followed a primary which has since been replaced, or
// that is of another database costs only time.
type replica struct {
	pool        *pgxpool.Pool
	restedUntil atomic.Int64 // in Unix nanoseconds; set when it fails
}

const (
	replicaTimeout = time.Second     // for connecting, and twice that for a query
	replicaRest    = 5 * time.Second // after a failure
)

// AddReplica lets reads go to a streaming replica, which need not be up. Call it before the first read.
func (db *DB) AddReplica(ctx context.Context, url string) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	config.ConnConfig.ConnectTimeout = replicaTimeout
	pool, err := pgxpool.NewWithConfig(ctx, forReads(config))
	if err == nil {
		db.replicas = append(db.replicas, &replica{pool: pool})
	}
	return err
}

// nextReplica takes the replicas in turn. It returns nil if none is in service.
func (db *DB) nextReplica() *replica {
	for range db.replicas {
		if r := db.replicas[int(db.turn.Add(1))%len(db.replicas)]; r.restedUntil.Load() <= time.Now().UnixNano() {
			return r
		}
	}
	return nil
}

// TryReplica runs a query on a replica, and reports whether there was one and the query succeeded there.
func (db *DB) TryReplica(ctx context.Context, query func(context.Context, Conn) error) bool {
	r := db.nextReplica()
	if r == nil {
		return false
	}
	brief, cancel := context.WithTimeout(ctx, 2*replicaTimeout)
	defer cancel()
	err := query(brief, r.pool)
	if IsUnavailable(err) && ctx.Err() == nil {
		r.restedUntil.Store(time.Now().Add(replicaRest).UnixNano())
	}
	return err == nil
}

// A ReplicaStatus is how far a replica is behind the primary.
type ReplicaStatus struct {
	Address  string `json:"address"`
	LagBytes int64  `json:"lag_bytes"` // of write-ahead log
	Failure  string `json:"failure,omitempty"`
}

// Replicas returns the status of each replica.
func (db *DB) Replicas(ctx context.Context) []ReplicaStatus {
	statuses := make([]ReplicaStatus, len(db.replicas))
	for i, r := range db.replicas {
		config := r.pool.Config().ConnConfig
		statuses[i].Address = net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
		var err error
		if statuses[i].LagBytes, err = db.lagOf(ctx, r); err != nil {
			statuses[i].Failure = err.Error()
		}
	}
	return statuses
}

func (db *DB) lagOf(ctx context.Context, r *replica) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*replicaTimeout)
	defer cancel()
	var written int64
	var replayed *int64
	if err := db.reads.QueryRow(ctx, `SELECT (pg_current_wal_lsn() - '0/0')::bigint`).Scan(&written); err != nil {
		return 0, err
	}
	err := r.pool.QueryRow(ctx, `SELECT CASE WHEN pg_is_in_recovery() THEN (pg_last_wal_replay_lsn() - '0/0')::bigint END`).Scan(&replayed)
	if err != nil {
		return 0, err
	}
	if replayed == nil {
		return 0, errors.New("it is not a standby")
	}
	return max(written-*replayed, 0), nil
}
