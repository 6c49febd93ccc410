//go:build unix

package localpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain doubles as a parent that starts PostgreSQL and waits to be killed.
func TestMain(m *testing.M) {
	dir := os.Getenv("START_IN")
	if dir == "" {
		os.Exit(m.Run())
	}
	s, err := Start(context.Background(), config(dir))
	if err != nil {
		fmt.Printf("%q\n", err)
		return
	}
	fmt.Println(s.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = s.Stop()
}

type parent struct {
	cmd *exec.Cmd
	out io.Reader
}

func startParent(t *testing.T, dir string) parent {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "START_IN="+dir)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = in.Close(), cmd.Wait()
		c, err := newCluster(config(dir))
		must(t, err)
		must(t, c.takeOver(context.Background())) // the folder is quiet before it is removed
		must(t, c.close())
	})
	return parent{cmd, out}
}

func (p parent) url(t *testing.T) string {
	t.Helper()
	line, _ := bufio.NewReader(p.out).ReadString('\n')
	if !strings.HasPrefix(line, "postgres://") {
		t.Fatalf("the parent did not start: %s", line)
	}
	return strings.TrimSpace(line)
}

func (p parent) kill(t *testing.T) {
	t.Helper()
	must(t, p.cmd.Process.Kill())
	_ = p.cmd.Wait()
}

// child returns the ids of the program that was last started in dir, and of its guard.
func child(t *testing.T, dir string) (pid, guard int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "postgres.lock"))
	must(t, err)
	pid, err = strconv.Atoi(string(text))
	must(t, err)
	guard, err = syscall.Getpgid(pid)
	must(t, err)
	return pid, guard
}

func awaitFile(t *testing.T, path string, exists bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) != exists {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: want exists = %t", path, exists)
		}
	}
}

func TestStartsAgainAfterKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pidPath := filepath.Join(dir, "data", pidFile)
	for name, crash := range map[string]func(t *testing.T, p parent, postmaster, guard int){
		"parent, starting at once": func(t *testing.T, p parent, _, _ int) { p.kill(t) },
		"parent, which stops PostgreSQL": func(t *testing.T, p parent, _, _ int) {
			p.kill(t)
			awaitFile(t, pidPath, false)
		},
		"parent and guard, leaving PostgreSQL running": func(t *testing.T, p parent, _, guard int) {
			must(t, syscall.Kill(guard, syscall.SIGKILL))
			p.kill(t)
		},
		"all": func(t *testing.T, p parent, _, guard int) {
			must(t, syscall.Kill(-guard, syscall.SIGKILL))
			p.kill(t)
		},
		"all, and the id passes to a live process": func(t *testing.T, p parent, postmaster, guard int) {
			must(t, syscall.Kill(-guard, syscall.SIGKILL))
			p.kill(t)
			heir := start(t, config(t.TempDir())) // runs as the same account
			for _, path := range []string{pidPath, filepath.Join(dir, "data", socketName+".lock"), filepath.Join(dir, "postgres.lock")} {
				text, err := os.ReadFile(path)
				must(t, err)
				must(t, os.WriteFile(path, []byte(strings.Replace(string(text), strconv.Itoa(postmaster), strconv.Itoa(heir.PID()), 1)), 0o600))
			}
			t.Cleanup(func() { must(t, heir.Stop()) }) // fails if it was signalled
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := startParent(t, dir)
			url := p.url(t)
			psql(t, url, "DROP TABLE IF EXISTS kept; CREATE TABLE kept AS SELECT '"+name+"'")
			postmaster, guard := child(t, dir)
			crash(t, p, postmaster, guard)
			start(t, config(dir))
			expect(t, url, "TABLE kept", name)
		})
	}
}

func TestNoticesThatPostgreSQLDied(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, config(dir))
	psql(t, s.URL(), "CREATE TABLE kept AS SELECT 7")
	must(t, syscall.Kill(s.PID(), syscall.SIGKILL))
	<-s.Done()
	wantError(t, s.Stop(), "signal: killed", "postgres.log")
	expect(t, start(t, config(dir)).URL(), "TABLE kept", "7")
}

func TestStartsAgainAfterKillDuringInitdb(t *testing.T) {
	t.Parallel()
	for name, initdbToo := range map[string]bool{"parent": false, "parent and initdb": true} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			p := startParent(t, dir)
			awaitFile(t, filepath.Join(dir, "unfinished-initdb", "global", "pg_control"), true)
			must(t, p.cmd.Process.Signal(syscall.SIGSTOP)) // so that it cannot finish the job
			if initdbToo {
				_, guard := child(t, dir)
				must(t, syscall.Kill(-guard, syscall.SIGKILL))
			}
			p.kill(t)
			expect(t, start(t, config(dir)).URL(), "SELECT count(*) FROM pg_database", "3")
		})
	}
}

func TestLeavesAloneAPostmasterStartedByHand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, start(t, config(dir)).Stop())
	c, err := newCluster(config(dir))
	must(t, err)
	must(t, c.prepare(t.Context(), true))
	c.inUse, err = os.Create(filepath.Join(t.TempDir(), "unrelated"))
	must(t, err)
	defer c.inUse.Close()
	at, err := c.endpoint()
	must(t, err)
	byHand, err := c.spawn("postgres", c.data(), append(at.args, "-c", "shared_buffers=16MB")...)
	must(t, err)
	must(t, (&Server{cluster: c, url: at.url, process: byHand}).awaitReady(t.Context()))

	s, err := Start(t.Context(), config(dir))
	if err == nil {
		_ = s.Stop()
	}
	if byHand.exited() {
		t.Error("it was stopped")
	}
	must(t, byHand.stop())
	wantError(t, err, `"postmaster.pid" already exists`)
}
