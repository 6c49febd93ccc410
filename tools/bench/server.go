package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
)

const (
	// secret is fixed so that a later run can open the data that this one keeps.
	secret = "a benchmark's secret, which guards nothing"
	tenant = "bench"
)

// The values of --memory with which a server is measured.
const (
	defaultMemory = 512
	largeMemory   = 2048
)

func memoryName(memory int) string { return fmt.Sprint("memory/", memory) }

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

// start returns once the server is ready. It does nothing if the server is running.
func (a *auditapi) start(ctx context.Context) error {
	if a.serving != nil {
		return nil
	}
	if a.key == "" {
		if err := a.install(ctx); err != nil {
			return err
		}
	}
	addr, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	cmd := a.command(context.WithoutCancel(ctx), "serve", "--addr", addr, "--memory", strconv.Itoa(a.memory), "--webhook-allow", "127.0.0.1/32")
	cmd.Stderr = os.Stderr
	if a.serving, err = launch(cmd); err != nil {
		return err
	}
	if a.wire, err = newWire("http://" + addr); err != nil {
		return err
	}
	if a.client, err = client.New("http://"+addr, a.key); err != nil {
		return err
	}
	return a.awaitReady(ctx)
}

// install brings the database up to date, and makes a key.
func (a *auditapi) install(ctx context.Context) error {
	if err := a.create(ctx); err != nil {
		return err
	}
	if _, err := a.run(ctx, "migrate"); err != nil {
		return err
	}
	key, err := a.run(ctx, "keys", "create", "--tenant", tenant, "--can", "read,write,restricted,export,admin")
	a.key = string(bytes.TrimSpace(key))
	return err
}

func (a *auditapi) awaitReady(ctx context.Context) error {
	return a.serving.await(ctx, a.wire, "/readyz")
}

// stop records the server's peak memory and ends it.
func (a *auditapi) stop() error {
	serving := a.serving
	if serving == nil {
		return nil
	}
	a.wire.close()
	a.serving, a.wire, a.peaks[a.memory] = nil, nil, max(a.peaks[a.memory], serving.peakMiB())
	return serving.stop()
}

func (a *auditapi) restart(ctx context.Context, memory int) error {
	if err := a.stop(); err != nil {
		return err
	}
	a.memory = memory
	return a.start(ctx)
}

// allow starts the server again if it has another amount of memory.
func (a *auditapi) allow(ctx context.Context, memory int) error {
	if a.memory == memory {
		return nil
	}
	return a.restart(ctx, memory)
}

// allowedBacklog is how many events may still wait for the work that follows a write, by its name in `auditapi
// status`. The first release calls it tallies, and leaves a few events to a timer, which would be timed in its place.
var allowedBacklog = map[string]int64{"merges": 0, "tallies": 2048}

// settle asks rarely, since each time costs the start of a process.
func (a *auditapi) settle(ctx context.Context) error {
	type backlog struct {
		Name    string
		Waiting int64
	}
	for pause := 50 * time.Millisecond; ; pause = min(pause+pause/4, 2*time.Second) {
		status, err := runJSON[struct{ Backlogs []backlog }](ctx, a, "status")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(status.Backlogs, func(b backlog) bool { _, ok := allowedBacklog[b.Name]; return ok })
		if i < 0 {
			return errors.New("auditapi status names no backlog of merges")
		}
		if b := status.Backlogs[i]; b.Waiting <= allowedBacklog[b.Name] {
			return nil
		}
		time.Sleep(pause)
	}
}
