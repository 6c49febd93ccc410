package store

import (
	"context"
	"time"
)

// stallTime is how long a server may leave a statement half sent while it holds a lock. A variable for tests.
var stallTime = 20 * time.Second

// A holder is a condition on pg_stat_activity, for the session that has one of the locks of log $1.
type holder string

const (
	writer  holder = `backend_xid = (SELECT xmax FROM logs WHERE id = $1)`
	tallier holder = `pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted
		AND classid = 'logs'::regclass AND objid = $1::integer::oid AND objsubid = 2)`
)

// evictStalled ends a session that has long been waiting for its client. No timeout of PostgreSQL 15 does
// that for a client that froze in the middle of a statement.
func (s *Store) evictStalled(ctx context.Context, log LogID, who holder) error {
	_, err := s.writes.Exec(ctx, `SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
			AND query_start < now() - $2::interval AND `+string(who), int32(log), stallTime)
	return err
}
