// Package agent keeps a remote site's events in a spool on its own disk until a server's log has them.
//
// The spool numbers its events 1, 2, 3… as it commits them, and acknowledges them once that is on disk. How
// many of them a log has is not the spool's to remember: the position is kept by the server, beside the
// events, where package site moves it only under the fingerprints that acknowledged them. The forwarder
// always goes on from the position that the server states. So a crash, a restored database and a server
// with another log are one case, in which what is missing is sent again under the same ids, and a purge is
// no case at all. Only events that the last server confirmed ever leave the spool, and a log that later
// turns out to lack them is told so.
package agent

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/datadir/claim"
	"github.com/auditapi/auditapi/internal/folder"
	"github.com/auditapi/auditapi/internal/keyring"
)

// Config is what an operator sets of a spool.
type Config struct {
	Dir      string
	Secret   string
	Name     string // of the site
	Tenant   string // if not empty, it replaces the spool's
	MaxBytes int64
	Log      *slog.Logger
}

// A Spool is a folder that this process alone adds events to. It is safe for concurrent use.
type Spool struct {
	*Folder
	name     string
	maxBytes int64
	log      *slog.Logger
	claim    *claim.Claim
	diskFree func() (int64, error)

	requests      chan *request
	added         chan struct{} // wakes the forwarder
	stop, stopped chan struct{}
}

// Open takes the spool in a folder, making both if need be, and closes the folder to other users.
func Open(ctx context.Context, c Config) (*Spool, error) {
	if err := datadir.Dir(c.Dir).Create(); err != nil {
		return nil, fmt.Errorf("cannot use the spool's folder (--spool chooses another): %w", errors.Unwrap(err))
	}
	owner, err := claim.Take(c.Dir)
	if err != nil {
		return nil, err
	}
	f, err := prepare(ctx, c)
	if err != nil {
		return nil, errors.Join(err, owner.Release())
	}
	s := &Spool{
		Folder: f, name: c.Name, maxBytes: c.MaxBytes, log: c.Log, claim: owner, diskFree: func() (int64, error) { return folder.Free(c.Dir) },
		requests: make(chan *request, 256), added: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go s.commitRequests()
	return s, nil
}

func prepare(ctx context.Context, c Config) (*Folder, error) {
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(filepath.Join(c.Dir, spoolFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	f, err := openFolder(ctx, c.Dir, func(tx *sql.Tx) error {
		if _, err := tx.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, format)); err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT INTO spool (wrapped_key, token) VALUES (?, ?)`, keyring.NewSpoolKey(c.Secret), rand.Text()); err != nil {
			return err
		}
		return errors.Join(folder.Sync(c.Dir), folder.Sync(filepath.Join(c.Dir, "..")))
	})
	if err != nil {
		return nil, err
	}
	if err = f.Unlock(ctx, c.Secret); err == nil {
		_, err = f.writer.ExecContext(ctx, createMismatches)
	}
	if err == nil {
		// This commit also syncs what a killed agent had written, before a retry can find it as a duplicate.
		_, err = f.writer.ExecContext(ctx, `UPDATE spool SET name = ?, max_bytes = ?, started_at = ?, overflowing = 0,
			tenant = coalesce(nullif(?, ''), tenant)`, c.Name, c.MaxBytes, time.Now().UnixMicro(), c.Tenant)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Announce lets [Folder.Status] say where the agent listens.
func (s *Spool) Announce(url string) error { return s.claim.Announce(url) }

// Close waits for the commit in progress, and gives the folder up.
func (s *Spool) Close() error {
	close(s.stop)
	<-s.stopped
	return errors.Join(s.Folder.Close(), s.claim.Release())
}
