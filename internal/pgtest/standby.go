package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Standby returns a running hot standby that streams from i.
func (i *Instance) Standby(settings map[string]string) *Instance {
	i.tb.Helper()
	return startIn(i.tb, settings, func(dir string) error { return copyCluster(i.url, dir) })
}

// Promote turns a standby into a primary.
func (i *Instance) Promote() {
	i.tb.Helper()
	check(i.tb, execute(i.url, `SELECT pg_promote()`))
}

// PID is the process id of the postmaster.
func (i *Instance) PID() int { return i.server.PID() }

// LogPath names the file that the instance logs to.
func (i *Instance) LogPath() string { return filepath.Join(i.dir, "postgres.log") }

// copyCluster makes dir a standby of the server at url.
func copyCluster(url, dir string) error {
	bin, err := installed()
	if err != nil {
		return err
	}
	out, err := exec.CommandContext(context.Background(), filepath.Join(bin, "pg_basebackup"), "--dbname", url,
		"--pgdata", filepath.Join(dir, "data"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("pg_basebackup: %w\n%s", err, out)
	}
	return os.RemoveAll(filepath.Join(dir, "data", ".s.PGSQL.5432.lock")) // the copy has the original's
}

// ReplicaURL returns the URL on the shared standby of a database that [URL] made, or "" if there is none.
func ReplicaURL(databaseURL string) string { return known(databaseURL).replica }

// AwaitReplica returns once the shared standby, if there is one, has all that has been done on its primary, locks
// included. A test needs it after changing a database behind the product's back.
func AwaitReplica(tb testing.TB) {
	tb.Helper()
	if os.Getenv(topologyVar) != "standby" {
		return
	}
	s, err := shared()
	check(tb, err)
	check(tb, execute(s.nodes[0], `SELECT pg_logical_emit_message(true, '', '')`)) // its commit flushes the log
	check(tb, execute(s.nodes[0], `DO $$ DECLARE flushed pg_lsn := pg_current_wal_flush_lsn(); BEGIN
		WHILE NOT EXISTS (SELECT FROM pg_stat_get_wal_senders() WHERE replay_lsn >= flushed) LOOP PERFORM pg_sleep(0.01); END LOOP;
	END $$`))
}
