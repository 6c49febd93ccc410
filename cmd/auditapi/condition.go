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

func (c *condition) measureBacklogs(ctx context.Context, s server.Services) (err error) {
	c.Backlogs = []backlog{{Name: store.MergeJob}}
	for _, log := range c.Logs {
		c.Backlogs[0].Waiting += log.Head - log.Merged
	}
	add := func(name string, measure func(context.Context) (int64, time.Time, error)) {
		n, oldest, failure := measure(ctx)
		c.Backlogs, err = append(c.Backlogs, backlog{name, n, oldest.UTC()}), errors.Join(err, failure)
	}
	add("report_runs", s.Reports.Backlog)
	add("deliveries", s.Outbox.Backlog)
	add("erasures", s.Erasures.Backlog)
	add("sites", s.Sites.Backlog)
	return err
}
