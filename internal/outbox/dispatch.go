package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/channel"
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

// A dispatcher gives a turn to each endpoint that has work, the one that has waited longest first. Receivers
// that were slow or down in their last turn may have only half of the turns, and one share of the memory between them,
// so they cannot crowd out the rest.
type dispatcher struct {
	*Service
	config    Config
	endpoints work.Queue
	client    channel.Client
	queries   chan struct{} // a semaphore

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
		Service: s, config: config, client: channel.NewClient(config.Allow),
		endpoints: work.Queue{DB: s.Store, Table: "webhooks", Term: leaseTerm},
		queries:   make(chan struct{}, maxQueries), running: map[uuid.UUID]bool{}, ended: make(chan ending, maxTurns),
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

// A candidate is an endpoint that has work.
type candidate struct {
	LogID    store.LogID
	ID       uuid.UUID
	Kind     Kind
	Batched  bool
	Troubled bool
}

func (d *dispatcher) start(ctx context.Context) error {
	rows, _ := d.Store.Pool().Query(ctx, `(`+withWork+` AND NOT `+troubled+` ORDER BY w.due_at LIMIT $2)
		UNION ALL (`+withWork+` AND `+troubled+` ORDER BY w.due_at LIMIT $2)`, maxOpen, maxTurns)
	due, err := pgx.CollectRows(rows, pgx.RowToStructByPos[candidate])
	for _, w := range due {
		if _, running := d.running[w.ID]; running || len(d.running) == maxTurns || w.Troubled && d.troubled == maxTurns/2 {
			continue
		}
		if d.running[w.ID] = w.Troubled; w.Troubled {
			d.troubled++
		}
		d.turns.Go(func() { d.ended <- ending{w.ID, d.serve(ctx, w)} })
	}
	return err
}

const (
	troubled = `(w.slow OR w.failures > 0)`
	withWork = `SELECT w.log, w.id, CASE w.channel WHEN '' THEN 'webhook' ELSE 'destination' END, w.batched, ` + troubled + `
		FROM webhooks w JOIN logs l ON l.id = w.log
		WHERE w.due_at <= now() AND NOT w.paused AND (w.send_at <= now() OR w.clear_at <= now() OR w.expires_at <= now() OR w.open < $1 AND
			CASE w.channel WHEN '' THEN l.head > w.after_seq ELSE EXISTS (SELECT FROM notices n WHERE n.log = w.log AND n.destination = w.id) END)`
)

func (d *dispatcher) end(e ending) error {
	if d.running[e.id] {
		d.troubled--
	}
	delete(d.running, e.id)
	if e.err == nil || errors.Is(e.err, work.ErrLeaseLost) || problem.CodeOf(e.err) == problem.NotFound { // it, or its tenant, was deleted
		return nil
	}
	return fmt.Errorf("endpoint %v: %w", e.id, e.err)
}

// querying runs do once fewer than maxQueries turns are using the database.
func (d *dispatcher) querying(do func() error) error {
	d.queries <- struct{}{}
	defer func() { <-d.queries }()
	return do()
}
