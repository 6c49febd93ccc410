package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
)

const (
	// secret is fixed so that a later run can open the data that this one keeps.
	secret = "a benchmark's secret, which guards nothing"
	tenant = "bench"
	// maxUntallied is how far the server's background indexing may lag for ingest to count as finished.
	maxUntallied = 2048
)

// A process is a command that runs until it is told to end.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts cmd. Once exited is closed, cmd.ProcessState says how it ended.
func launch(cmd *exec.Cmd) (*process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (a *auditapi) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, a.binary, args...)
	cmd.Env = append(os.Environ(), "DATABASE_URL="+a.url(), "AUDITAPI_SECRET="+secret, "AUDITAPI_SECRET_FILE=")
	if a.wire != nil {
		cmd.Env = append(cmd.Env, "AUDITAPI_URL="+a.wire.base.String(), "AUDITAPI_KEY="+a.key)
	}
	return cmd
}

// run returns what a command prints on standard output.
func (a *auditapi) run(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := a.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("auditapi %s: %w: %.500s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// runJSON is run for a command that takes --json. A field needs no tag if its name differs only in case.
func runJSON[T any](ctx context.Context, a *auditapi, args ...string) (result T, err error) {
	out, err := a.run(ctx, append(args, "--json")...)
	if err == nil {
		err = json.Unmarshal(out, &result, json.MatchCaseInsensitiveNames(true))
	}
	return result, err
}

// start returns once the server is ready, with a new key. It does nothing if the server is running.
func (a *auditapi) start(ctx context.Context) error {
	if a.serving != nil {
		return nil
	}
	if err := a.create(ctx); err != nil {
		return err
	}
	if _, err := a.run(ctx, "migrate"); err != nil {
		return err
	}
	key, err := a.run(ctx, "keys", "create", "--tenant", tenant, "--can", "read,write,restricted,export,admin")
	if err != nil {
		return err
	}
	addr, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	cmd := a.command(context.WithoutCancel(ctx), "serve", "--addr", addr, "--webhook-allow", "127.0.0.1/32")
	cmd.Stderr = os.Stderr
	if a.serving, err = launch(cmd); err != nil {
		return err
	}
	a.key = string(bytes.TrimSpace(key))
	if a.wire, err = newWire("http://" + addr); err != nil {
		return err
	}
	if a.client, err = client.New("http://"+addr, a.key); err != nil {
		return err
	}
	log.Printf("auditapi serves %s at %s as process %d", a.dbname, addr, cmd.Process.Pid)
	return a.awaitReady(ctx)
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (a *auditapi) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	ready, err := a.wire.prepare("/readyz", nil, nil, nil)
	if err != nil {
		return err
	}
	for {
		if _, err = ready(ctx, false); err == nil {
			return nil
		}
		select {
		case <-a.serving.exited:
			return errors.New("auditapi serve ended before it was ready")
		case <-ctx.Done():
			return fmt.Errorf("auditapi serve is not ready: %w", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stop records the server's peak memory and ends it.
func (a *auditapi) stop() error {
	serving := a.serving
	if serving == nil {
		return nil
	}
	a.serving, a.wire = nil, nil
	a.peak.observe(serving.cmd.Process.Pid)
	if err := serving.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		_ = serving.cmd.Process.Kill() // It has ended, or this system has no such signal.
	}
	if <-serving.exited; !serving.cmd.ProcessState.Success() {
		return fmt.Errorf("auditapi serve ended with %v", serving.cmd.ProcessState)
	}
	return nil
}

// settle asks rarely, since each time costs the start of a process.
func (a *auditapi) settle(ctx context.Context) error {
	type progress struct{ Head, Tallied int64 }
	for pause := 100 * time.Millisecond; ; pause += pause / 4 {
		status, err := runJSON[struct{ Logs []progress }](ctx, a, "status")
		if err != nil || len(status.Logs) == 0 {
			return cmp.Or(err, errors.New("auditapi status names no logs"))
		}
		if !slices.ContainsFunc(status.Logs, func(p progress) bool { return p.Head-p.Tallied > maxUntallied }) {
			return nil
		}
		time.Sleep(min(pause, 2*time.Second))
	}
}

// peakMemory is the most that any observed process has had resident. Only Linux tells.
type peakMemory struct{ kib float64 }

func (p *peakMemory) observe(pid int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	if kib, err := strconv.ParseFloat(number, 64); err == nil {
		p.kib = max(p.kib, kib)
	}
}
