// Package localpg runs a private, real PostgreSQL in a folder.
//
// Any process may be killed at any moment, and the next Start still works and
// loses nothing. One process at a time claims the folder. PostgreSQL is tied to
// that process and shuts down when it ends, and Start waits until the last of an
// earlier PostgreSQL's processes is gone. A new cluster is built under another
// name and renamed when whole, so a half-made one is never taken for data, and
// data is never deleted.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/auditapi/auditapi/internal/datadir/claim"
)

const (
	superuser    = "auditapi"
	pidFile      = "postmaster.pid"
	pollInterval = 20 * time.Millisecond
	// stopTimeout is how long PostgreSQL gets to write its last checkpoint.
	stopTimeout = time.Minute
)

var (
	// ErrInUse means that another process is running PostgreSQL in the folder.
	ErrInUse = claim.ErrTaken
	// ErrNotRunning means that no process is running PostgreSQL in the folder.
	ErrNotRunning = claim.ErrNotRunning
)

// Config says where and how to run PostgreSQL. Only Dir is required.
type Config struct {
	// Dir is made if it is missing. The cluster is in Dir/data, and PostgreSQL's
	// log is Dir/postgres.log.
	Dir string
	// Settings override the defaults for this start. Those that decide durability
	// and who can connect are refused.
	Settings map[string]string
	// Offline forbids downloading PostgreSQL.
	Offline bool
	// Log hears of slow steps.
	Log *slog.Logger
}

// A Server is a running PostgreSQL.
type Server struct {
	cluster  *cluster
	url      string
	process  *process
	releases []func() error
	stop     func() error
}

// Start returns once PostgreSQL accepts connections, having made the cluster or
// recovered it if need be. ctx bounds the start, not the life of the server.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	s := &Server{}
	s.stop = sync.OnceValue(s.shutDown)
	if err := s.start(ctx, cfg); err != nil {
		_ = s.Stop() // err already says why it is not running
		return nil, fmt.Errorf("start the private PostgreSQL: %w", err)
	}
	return s, nil
}

// Find returns the URL of the PostgreSQL that some process is running in dir, or
// ErrNotRunning.
func Find(dir string) (string, error) { return claim.Address(dir) }

// URL connects as the superuser, with pgx and with libpq. Where there are Unix
// sockets it is the same at every start.
func (s *Server) URL() string { return s.url }

// PID is the process id of the postmaster.
func (s *Server) PID() int { return s.process.cmd.Process.Pid }

// Done is closed when PostgreSQL has exited, for whatever reason.
func (s *Server) Done() <-chan struct{} { return s.process.done }

// Stop shuts PostgreSQL down and frees the folder. If PostgreSQL had already
// exited, the error says how. Later calls return the same.
func (s *Server) Stop() error { return s.stop() }

func (s *Server) start(ctx context.Context, cfg Config) error {
	overrides, err := settingArgs(cfg.Settings)
	if err != nil {
		return err
	}
	c, err := newCluster(cfg)
	if err != nil {
		return err
	}
	s.cluster = c
	owner, err := claim.Take(c.dir)
	if err != nil {
		return err
	}
	s.releases = append(s.releases, owner.Release)
	if err := c.takeOver(ctx); err != nil {
		return err
	}
	s.releases = append(s.releases, c.close)
	if err := c.prepare(ctx, cfg.Offline); err != nil {
		return err
	}
	at, err := c.endpoint()
	if err != nil {
		return err
	}
	s.url, s.releases = at.url, append(s.releases, at.release)
	if s.process, err = c.spawn("postgres", c.data(), append(overrides, at.args...)...); err != nil {
		return err
	}
	if err := s.awaitReady(ctx); err != nil {
		return err
	}
	return owner.Announce(s.url)
}

func (s *Server) awaitReady(ctx context.Context) error {
	slow := time.After(3 * time.Second)
	for !s.ready() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.Done():
			return s.cluster.failure(s.process)
		case <-slow:
			s.cluster.log.Info("waiting for PostgreSQL to recover", "log", s.cluster.logPath())
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// ready reads the postmaster's own report, as pg_ctl does. A connection would prove
// less: it could be answered by a postmaster that somebody started by hand.
func (s *Server) ready() bool {
	const pidLine, statusLine = 0, 7
	text, _ := os.ReadFile(filepath.Join(s.cluster.data(), pidFile))
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine && strings.TrimSpace(lines[pidLine]) == strconv.Itoa(s.PID()) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

func (s *Server) shutDown() (err error) {
	if p := s.process; p != nil && (p.exited() || p.stop() != nil) {
		err = s.cluster.failure(p)
	}
	for _, release := range slices.Backward(s.releases) {
		err = errors.Join(err, release())
	}
	return err
}

func newCluster(cfg Config) (*cluster, error) {
	if cfg.Dir == "" {
		return nil, errors.New("no folder was given")
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, log: cfg.Log}
	if c.log == nil {
		c.log = slog.New(slog.DiscardHandler)
	}
	if c.account, err = chooseAccount(); err != nil {
		return nil, err
	}
	return c, os.MkdirAll(dir, 0o700)
}
