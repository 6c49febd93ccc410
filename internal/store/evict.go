package store

import (
	"context"
	"time"
)

// stallTime is how long a server may leave a statement half sent while it holds a lock. A variable for tests.
var stallTime = 20 * time.Second

// A holder is the SQL for the first key of an advisory lock, whose second is a log.
type holder string

const (
	tallier holder = `'logs'::regclass::integer`
	// Writers share this one. It only shows who they are, since on Citus the log's row is on another machine.
	writer holder = `'commits'::regclass::integer`
)

// evictStalled ends a session that has long been waiting for its client. No timeout of PostgreSQL 15 does
// that for a client that froze in the middle of a statement.
func (s *Store) evictStalled(ctx context.Context, log LogID, who holder) error {
	_, err := s.writes.Exec(ctx, `SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
			AND query_start < now() - $2::interval AND pid IN (SELECT pid FROM pg_locks
				WHERE locktype = 'advisory' AND granted AND classid = (`+string(who)+`)::oid AND objid = $1::integer::oid AND objsubid = 2)`,
		int32(log), stallTime)
	return err
}
