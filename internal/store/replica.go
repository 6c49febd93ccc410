package store

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/event"
)

// A replica is never taken at its word. Each read opens its snapshot there, and then asks the primary whether
// that snapshot's last commit is one of its own, is late enough, and has seen every purge. So a replica that
// lags, that followed a primary which has since been replaced, or that is of another database costs only time.
type replica struct {
	pool        *pgxpool.Pool
	restedUntil atomic.Int64 // in Unix nanoseconds; set when it fails
}

const (
	replicaTimeout = time.Second     // for opening a snapshot
	replicaRest    = 5 * time.Second // after a failure
	// A busy log is always a little ahead of its replicas, so a read waits for one that is close.
	closeBehind  = 500 * time.Millisecond
	catchUpTries = 4
	catchUpPause = time.Millisecond // times the square of the tries so far
)

// AddReplica lets reads go to a streaming replica, which need not be up. Call it before the first read.
func (s *Store) AddReplica(ctx context.Context, url string) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	config.ConnConfig.ConnectTimeout = replicaTimeout
	pool, err := pgxpool.NewWithConfig(ctx, forReads(config))
	if err == nil {
		s.replicas = append(s.replicas, &replica{pool: pool})
	}
	return err
}

// nextReplica takes the replicas in turn. It returns nil if none is in service.
func (s *Store) nextReplica() *replica {
	for range s.replicas {
		if r := s.replicas[int(s.turn.Add(1))%len(s.replicas)]; r.restedUntil.Load() <= time.Now().UnixNano() {
			return r
		}
	}
	return nil
}

var errUnfit = errors.New("the replica does not hold the snapshot")

// readAnywhere is [Store.read] on a replica that holds the snapshot, or else on the primary. fields are those
// that work reads or filters on: an erasure cannot wait for a replica, so restricted ones come from the primary.
func (s *Store) readAnywhere(ctx context.Context, log LogID, snapshot Snapshot, fields event.Set, hasty bool, work func(*view) error) error {
	r := s.nextReplica()
	if r == nil || fields&event.Restricted != 0 {
		return s.read(ctx, log, hasty, work)
	}
	need := snapshot.AsOf
	for _, mark := range snapshot.Expect {
		need = max(need, mark.Seq)
	}
	for try, soon := 0, true; try < catchUpTries && soon; try++ {
		time.Sleep(time.Duration(try*try) * catchUpPause)
		started := false
		err := s.transact(ctx, r.pool, log, func(v *view) (err error) {
			if need, soon, err = v.openOnReplica(ctx, need); err != nil {
				return err
			}
			started = true
			return work(v)
		})
		if IsUnavailable(err) && ctx.Err() == nil {
			r.restedUntil.Store(time.Now().Add(replicaRest).UnixNano())
		}
		if started { // it may have yielded events, so the caller has to try again
			return err
		}
		soon = soon && errors.Is(err, errUnfit)
	}
	return s.read(ctx, log, hasty, work)
}

// openOnReplica begins the view, and fails with errUnfit unless it has the primary's events up to need. It
// returns need, lowered to the primary's head, and whether an unfit replica is about to get there.
func (v *view) openOnReplica(ctx context.Context, need int64) (_ int64, soon bool, err error) {
	brief, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	v.beginRead()
	if err := v.flush(brief); errors.Is(err, pgx.ErrNoRows) { // the tenant is new
		return need, false, errUnfit
	} else if err != nil {
		return need, false, err
	}

	var primary state
	var root []byte // the primary's, at the replica's head
	var batch pgx.Batch
	batch.Queue(`SELECT `+stateColumns+` FROM logs WHERE id = $1`, int32(v.log)).QueryRow(func(row pgx.Row) error { return primary.scan(row, 0) })
	batch.Queue(`SELECT root FROM commits WHERE log = $1 AND last_seq = $2`, int32(v.log), v.head).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&root}, func() error { return nil })
		return err
	})
	if err := v.store.reads.SendBatch(ctx, &batch).Close(); err != nil {
		return need, false, errUnfit // the read on the primary will say why
	}
	need = min(need, primary.head)
	switch {
	case root == nil || !bytes.Equal(root, v.root):
		return need, false, errUnfit
	case v.head < need || v.purges != primary.purges:
		return need, primary.receivedAt-v.receivedAt < closeBehind.Microseconds(), errUnfit
	}
	return need, false, nil
}

// A ReplicaStatus is how far a replica is behind the primary.
type ReplicaStatus struct {
	Address  string `json:"address"`
	LagBytes int64  `json:"lag_bytes"` // of write-ahead log
	Failure  string `json:"failure,omitempty"`
}

// Replicas returns the status of each replica.
func (s *Store) Replicas(ctx context.Context) []ReplicaStatus {
	statuses := make([]ReplicaStatus, len(s.replicas))
	for i, r := range s.replicas {
		config := r.pool.Config().ConnConfig
		statuses[i].Address = net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
		var err error
		if statuses[i].LagBytes, err = s.lagOf(ctx, r); err != nil {
			statuses[i].Failure = err.Error()
		}
	}
	return statuses
}

func (s *Store) lagOf(ctx context.Context, r *replica) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*replicaTimeout)
	defer cancel()
	var written int64
	var replayed *int64
	if err := s.reads.QueryRow(ctx, `SELECT (pg_current_wal_lsn() - '0/0')::bigint`).Scan(&written); err != nil {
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
