package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
	"github.com/auditapi/auditapi/migrations"
)

// A condition is what the database says of an installation. `status` prints it, and metrics are made of it.
type condition struct {
	Problems      []string           `json:"problems"`
	Schema        int                `json:"schema"`
	DatabaseBytes int64              `json:"database_bytes"`
	EventsBytes   int64              `json:"events_bytes"`
	PurgedEvents  int64              `json:"purged_events"`
	LastPurgeAt   time.Time          `json:"last_purge_at,omitzero"`
	Logs          []store.LogStatus  `json:"logs"`
	Backlogs      []backlog          `json:"backlogs"`
	Replicas      []pg.ReplicaStatus `json:"replicas"`
	Jobs          []work.State       `json:"jobs"`
	Sites         []tenantSite       `json:"sites"` // for status alone
}

// A backlog is background work that is still to do.
type backlog struct {
	Name    string    `json:"name"`
	Waiting int64     `json:"waiting"`
	Oldest  time.Time `json:"oldest,omitzero"`
}

func examine(ctx context.Context, st *store.Store, s server.Services) (*condition, error) {
	c := &condition{Problems: []string{}, Schema: migrations.Latest(), Replicas: st.Replicas(ctx)}
	readOnly, err := st.ReadOnly(ctx)
	if err != nil {
		return nil, err
	}
	var failures [4]error
	c.DatabaseBytes, c.EventsBytes, failures[0] = st.Sizes(ctx)
	c.Logs, failures[1] = st.Logs(ctx)
	c.Jobs, failures[2] = work.States(ctx, st.Pool())
	c.PurgedEvents, c.LastPurgeAt, failures[3] = s.Retention.Purged(ctx)
	if err := errors.Join(append(failures[:], c.measureBacklogs(ctx, s))...); err != nil {
		return nil, err
	}

	c.LastPurgeAt = c.LastPurgeAt.UTC()
	if readOnly {
		c.Problems = append(c.Problems, "the database is read-only")
	}
	for _, replica := range c.Replicas {
		if replica.Failure != "" {
			c.Problems = append(c.Problems, fmt.Sprintf("replica %s is of no use: %s", replica.Address, replica.Failure))
		}
	}
	for _, job := range c.Jobs {
		if job.Failing {
			c.Problems = append(c.Problems, fmt.Sprintf("job %s is failing: %.500q", job.Name, job.Failure))
		}
	}
	return c, nil
}

func (c *condition) measureBacklogs(ctx context.Context, s server.Services) error {
	for _, queue := range s.Health.Queues {
		backlogs, err := queue.Backlogs(ctx, s.Health.Store.Pool())
		if err != nil {
			return err
		}
		total := backlogs.Total()
		c.Backlogs = append(c.Backlogs, backlog{queue.Name, total.Waiting, total.Oldest})
	}
	return nil
}
