//go:build unix

package localpg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// startTied starts cmd on the cluster in data, in the process group of a shell
// that interrupts its own group when its input closes. Only this process holds
// the other end, so that happens however this process ends. A group of its own
// also keeps a terminal's Ctrl-C from PostgreSQL while requests are draining.
func (c *cluster) startTied(cmd *exec.Cmd, data string) (untie func(), err error) {
	folder, err := os.Open(data)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	guard := exec.Command("/bin/sh", "-c", "read -r line; kill -s INT 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	guard.Env = []string{}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	untie = func() {
		_ = lifeline.Close()
		_ = guard.Wait() // it ends by its own signal
	}
	c.account.apply(cmd)
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.Process.Pid
	cmd.ExtraFiles = []*os.File{folder, c.inUse}
	cmd.Args = append(cmd.Args, "-D", c.account.pathTo(data))
	if err := cmd.Start(); err != nil {
		untie()
		return nil, err
	}
	// Without this note the next start leaves postmaster.pid for PostgreSQL to judge.
	_ = os.WriteFile(c.inUse.Name(), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600)
	return untie, nil
}

// interrupt asks for a fast shutdown: sessions end and a checkpoint is written.
func (p *process) interrupt() error { return p.cmd.Process.Signal(os.Interrupt) }

// takeOver returns when no process of an earlier start is left. They all inherit
// the lock on inUse, so it is free exactly then.
func (c *cluster) takeOver(ctx context.Context) (err error) {
	if c.inUse, err = os.OpenFile(filepath.Join(c.dir, "postgres.lock"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err = c.awaitLock(ctx); err == nil {
		err = c.removeStalePIDs()
	}
	if err != nil {
		return errors.Join(err, c.close())
	}
	return nil
}

func (c *cluster) close() error { return c.inUse.Close() }

func (c *cluster) awaitLock(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*stopTimeout,
		fmt.Errorf("processes of an earlier PostgreSQL still hold %s: end them", c.inUse.Name()))
	defer cancel()
	slow := time.After(time.Second)
	for {
		err := syscall.Flock(int(c.inUse.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-slow:
			c.log.Info("waiting for an earlier PostgreSQL to stop", "dir", c.data())
			// Its guard may have been killed too. Only a live postmaster listens, so
			// the id has not passed to another process.
			if pid, ours := c.ourPID(pidFile); ours && c.listening(ctx) {
				_ = syscall.Kill(pid, syscall.SIGINT)
			}
		case <-time.After(pollInterval):
		}
	}
}

// removeStalePIDs removes the lock files of our last postmaster, which is known to
// be dead. PostgreSQL would believe them if its id now names a zombie or, as after
// a container's restart, another process.
func (c *cluster) removeStalePIDs() error {
	for _, name := range []string{pidFile, socketName + ".lock"} {
		if _, ours := c.ourPID(name); ours {
			if err := os.Remove(filepath.Join(c.data(), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// ourPID reports whether one of PostgreSQL's lock files was written by the last
// program that we started, and not by one that somebody started by hand.
func (c *cluster) ourPID(lockFile string) (pid int, ours bool) {
	noted, _ := os.ReadFile(c.inUse.Name())
	found, _ := os.ReadFile(filepath.Join(c.data(), lockFile))
	pid, err := strconv.Atoi(string(noted))
	return pid, err == nil && pid > 0 && (len(found) == 0 || bytes.HasPrefix(found, append(noted, '\n')))
}
