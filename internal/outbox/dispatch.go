package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

const (
	pollEvery  = 250 * time.Millisecond
	leaseTerm  = 10 * time.Second
	maxTurns   = 128 // at once, on one server
	maxQueries = 3   // turns that use the database at once, so that writes of events still find connections
)

// A dispatcher gives a turn to each webhook that has work, the one that has waited longest first. Receivers
// that were slow or down in their last turn may have only half of the turns, and one share of the memory between them,
// so they cannot crowd out the rest.
type dispatcher struct {
	*Service
	config  Config
	queue   work.Queue
	courier courier
	queries chan struct{} // a semaphore

	running  map[uuid.UUID]bool // whether its receiver is troubled
	troubled int
	ended    chan ending
	turns    sync.WaitGroup
}

type ending struct {
	id  uuid.UUID
	err error
}

func newDispatcher(s *Service, config Config) *dispatcher {
	return &dispatcher{
		Service: s, config: config, courier: newCourier(config.Allow),
		queue:   work.Queue{DB: s.Store, Table: "webhooks", Term: leaseTerm},
		queries: make(chan struct{}, maxQueries), running: map[uuid.UUID]bool{}, ended: make(chan ending, maxTurns),
	}
}

// step starts turns, and waits until one ends or it is time to look again. Turns outlast it, unless ctx has
// ended. It returns the failures of those that have ended, which keep their leases until those run out.
func (d *dispatcher) step(ctx context.Context) (more bool, err error) {
	err = d.start(ctx)
	select {
	case e := <-d.ended:
		for err = errors.Join(err, d.end(e)); len(d.ended) > 0; {
			err = errors.Join(err, d.end(<-d.ended))
		}
	case <-time.After(pollEvery):
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		d.turns.Wait()
	}
	return true, err
}

func (d *dispatcher) start(ctx context.Context) error {
	rows, _ := d.Store.Pool().Query(ctx, `
		(SELECT w.log, w.id, false FROM `+withWork+` AND NOT (w.slow OR w.failures > 0) ORDER BY w.due_at LIMIT $2)
		UNION ALL (SELECT w.log, w.id, true FROM `+withWork+` AND (w.slow OR w.failures > 0) ORDER BY w.due_at LIMIT $2)`, maxOpen, maxTurns)
	due, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Log      store.LogID
		ID       uuid.UUID
		Troubled bool
	}])
	for _, w := range due {
		if _, running := d.running[w.ID]; running || len(d.running) == maxTurns || w.Troubled && d.troubled == maxTurns/2 {
			continue
		}
		if d.running[w.ID] = w.Troubled; w.Troubled {
			d.troubled++
		}
		d.turns.Go(func() { d.ended <- ending{w.ID, d.serve(ctx, w.Log, w.ID, w.Troubled)} })
	}
	return err
}

const withWork = `webhooks w JOIN logs l ON l.id = w.log
	WHERE w.due_at <= now() AND (w.send_at <= now() OR w.clear_at <= now() OR l.head > w.after_seq AND w.pending + w.parked < $1)`

func (d *dispatcher) end(e ending) error {
	if d.running[e.id] {
		d.troubled--
	}
	delete(d.running, e.id)
	if e.err == nil || errors.Is(e.err, work.ErrLeaseLost) || problem.CodeOf(e.err) == problem.NotFound { // it, or its tenant, was deleted
		return nil
	}
	return fmt.Errorf("webhook %v: %w", e.id, e.err)
}

// querying runs do when few enough others use the database.
func (d *dispatcher) querying(do func() error) error {
	d.queries <- struct{}{}
	defer func() { <-d.queries }()
	return do()
}
