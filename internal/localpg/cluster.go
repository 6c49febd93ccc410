package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/auditapi/auditapi/internal/folder"
)

// A cluster is a claimed folder, and what it takes to run programs on its data.
type cluster struct {
	dir     string
	log     *slog.Logger
	account account
	bin     string
	// inUse is locked for as long as any program that spawn started is alive.
	inUse *os.File
}

func (c *cluster) data() string    { return filepath.Join(c.dir, "data") }
func (c *cluster) logPath() string { return filepath.Join(c.dir, "postgres.log") }

// prepare picks the programs, makes the cluster if there is none, and configures it.
func (c *cluster) prepare(ctx context.Context, offline bool) error {
	major, err := c.major()
	if err != nil {
		return err
	}
	if c.bin, err = c.findPrograms(ctx, major, offline); err != nil {
		return err
	}
	if err := os.Rename(c.logPath(), c.logPath()+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if major == anyMajor {
		if err := c.create(ctx); err != nil {
			return err
		}
	}
	if err := c.account.own(c.data()); err != nil {
		return err
	}
	return writeDefaults(c.data())
}

// major returns the version that made the data, or anyMajor if there is none yet.
func (c *cluster) major() (int, error) {
	if _, err := os.Lstat(c.data()); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	text, err := os.ReadFile(filepath.Join(c.data(), "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a PostgreSQL cluster; restore it or move it away: %w", c.data(), err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < minMajor {
		return 0, fmt.Errorf("%s has PG_VERSION %q, and %d or newer is needed", c.data(), text, minMajor)
	}
	return major, nil
}

func (c *cluster) create(ctx context.Context) error {
	c.log.Info("creating a PostgreSQL cluster", "dir", c.data(), "programs", c.bin)
	draft := filepath.Join(c.dir, "unfinished-initdb")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := c.account.own(draft); err != nil {
		return err
	}
	auth, err := c.authArgs()
	if err != nil {
		return err
	}
	p, err := c.spawn("initdb", draft, append(auth,
		"--username="+superuser, "--encoding=UTF8", "--locale=C", "--data-checksums", "--no-instructions")...)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = p.stop() // an interrupted initdb fails, as it should
		return context.Cause(ctx)
	case <-p.done:
	}
	if p.err != nil {
		return c.failure(p)
	}
	if err := os.Rename(draft, c.data()); err != nil {
		return err
	}
	return errors.Join(folder.Sync(c.dir), folder.Sync(filepath.Dir(c.dir)))
}

// failure says how p ended, in the last words of its log.
func (c *cluster) failure(p *process) error {
	const tailBytes = 1500
	var tail []byte
	if f, err := os.Open(c.logPath()); err == nil {
		defer f.Close()
		_, _ = f.Seek(-tailBytes, io.SeekEnd) // a shorter log is read from its start
		tail, _ = io.ReadAll(f)
	}
	return fmt.Errorf("%s ended (%s); %s ends with:\n%s",
		filepath.Base(p.cmd.Path), p.cmd.ProcessState, c.logPath(), strings.TrimSpace(string(tail)))
}

// An endpoint is where PostgreSQL listens: the arguments that tell it so, and the
// URL that reaches it until release.
type endpoint struct {
	args    []string
	url     string
	release func() error
}
