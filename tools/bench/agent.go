package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/auditapi/auditapi/internal/source/agent"
)

// fromAgent posts batches to an agent with a new spool. The step ends when the server has confirmed them all.
func (b *bench) fromAgent(ctx context.Context, ours *auditapi, events [][]byte) (func() (int, error), error) {
	addr, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(b.dir, fmt.Sprint("spool-", len(b.cleanups)))
	cmd := ours.command(ctx, "agent", "--addr", addr, "--spool", dir, "--name", "bench")
	cmd.Env = append(cmd.Env, "AUDITAPI_AGENT_KEYS=")
	front := &auditapi{key: ours.key}
	if front.serving, err = launch(cmd); err != nil { // It ends with ctx, which is this figure's.
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() error {
		<-front.serving.exited
		return os.RemoveAll(dir)
	})
	if front.wire, err = newWire("http://" + addr); err == nil {
		err = front.awaitReady(ctx)
	}
	if err != nil {
		return nil, err
	}
	post, err := b.posting(1000, batchClients)(ctx, front, events)
	return func() (int, error) {
		start := time.Now()
		taken, err := post()
		if err != nil {
			return 0, err
		}
		log.Printf("the agent took %d events at %.0f a second, while it forwarded", taken, float64(taken)/time.Since(start).Seconds())
		return taken, awaitDelivery(ctx, dir)
	}, err
}

func awaitDelivery(ctx context.Context, dir string) error {
	spool, err := agent.Look(ctx, dir)
	if err != nil {
		return err
	}
	defer spool.Close()
	for ; ; time.Sleep(10 * time.Millisecond) {
		switch status, err := spool.Status(ctx); {
		case err != nil || status.Backlog == 0:
			return err
		case len(status.Problems) > 0:
			return errors.New(status.Problems[0])
		}
	}
}
