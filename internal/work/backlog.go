package work

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// A Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// A Backlog is work that is still to do.
type Backlog struct {
	Waiting int64
	Oldest  time.Time // since when the first of it has waited, or zero if that is not known
}

// Plus returns two backlogs as one.
func (b Backlog) Plus(other Backlog) Backlog {
	if b.Oldest.IsZero() || !other.Oldest.IsZero() && other.Oldest.Before(b.Oldest) {
		b.Oldest = other.Oldest
	}
	b.Waiting += other.Waiting
	return b
}

// Backlogs has one kind of backlog, by the id of the log that it is about.
type Backlogs map[int32]Backlog

// QueryBacklogs runs a query that gives a log, how much waits there, and since when.
func QueryBacklogs(ctx context.Context, db Querier, sql string) (Backlogs, error) {
	var log int32
	var waiting int64
	var oldest pgtype.Timestamptz
	backlogs := Backlogs{}
	rows, _ := db.Query(ctx, sql)
	_, err := pgx.ForEachRow(rows, []any{&log, &waiting, &oldest}, func() error {
		backlogs[log] = Backlog{waiting, oldest.Time.UTC()}
		return nil
	})
	return backlogs, err
}

// Total returns the backlog of all logs.
func (bs Backlogs) Total() (total Backlog) {
	for _, b := range bs {
		total = total.Plus(b)
	}
	return total
}
