// Package work runs what a server does in the background.
//
// Every server runs every [Job], so a job keeps its place in the database, in the transaction that does
// the work, and takes its turn there too. A server that dies loses nothing but the step it was in.
package work

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Job is work that is done one bounded step at a time.
type Job struct {
	Name  string
	Every time.Duration   // the pause after a step that failed or left nothing to do
	Wake  <-chan struct{} // if set, ends a pause early
	Step  func(context.Context) (more bool, err error)
}

// Run starts each job at once, and returns when ctx has ended and their steps have returned. It keeps each
// job's last failure in the database.
func Run(ctx context.Context, pool *pgxpool.Pool, log *slog.Logger, jobs ...Job) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job.run(ctx, pool, log) })
	}
	running.Wait()
}

func (j Job) run(ctx context.Context, pool *pgxpool.Pool, log *slog.Logger) {
	for failing := true; ; { // it may have been, before this server started
		more, err := j.Step(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			log.ErrorContext(ctx, "background work failed and will be tried again", "job", j.Name, "error", err)
		}
		if err != nil || failing {
			failing = Report(ctx, pool, j.Name, err) != nil || err != nil
		}
		if err != nil || !more {
			select {
			case <-time.After(j.Every):
			case <-j.Wake:
			case <-ctx.Done():
				return
			}
		}
	}
}

// Report records that a job has failed or, if failure is nil, that it works.
func Report(ctx context.Context, pool *pgxpool.Pool, name string, failure error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if failure == nil {
		_, err = pool.Exec(ctx, `INSERT INTO jobs (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET failing = false WHERE jobs.failing`, name)
		return err
	}
	_, err = pool.Exec(ctx, `INSERT INTO jobs (name, failing, failed_at, failure) VALUES ($1, true, now(), $2)
		ON CONFLICT (name) DO UPDATE SET failing = true, failed_at = now(), failure = $2`, name, []byte(failure.Error()))
	return err
}

// A State is what is on record of a job.
type State struct {
	Name     string     `json:"name"`
	Failing  bool       `json:"failing"` // no step has succeeded since the last failure
	FailedAt *time.Time `json:"last_failure_at"`
	Failure  string     `json:"last_failure,omitempty"`
}

// States returns every job that has run, by name.
func States(ctx context.Context, pool *pgxpool.Pool) ([]State, error) {
	rows, _ := pool.Query(ctx, `SELECT name, failing, failed_at, failure FROM jobs ORDER BY name`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s State, err error) {
		var failure []byte
		err = row.Scan(&s.Name, &s.Failing, &s.FailedAt, &failure)
		s.Failure = string([]rune(string(failure))) // as valid UTF-8
		return s, err
	})
}
