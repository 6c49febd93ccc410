package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/client"
)

const reportCSV = "report/csv"

// An extractor makes CSV of the standard fields of the events in a range, newest first, and returns how many.
type extractor interface {
	extract(ctx context.Context, from, to time.Time) (rows int64, err error)
}

// runReport times a report run, from its POST until its result is stored, against COPY TO from the plain table.
func (b *bench) runReport(ctx context.Context) {
	fig := b.report.figure(reportCSV, unitEvents)
	var first int64
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			e, ok := c.(extractor)
			if !ok || c.name() == namePostgREST {
				return errNotOffered
			}
			warming, cuts := b.profile.cuts(b.walkCount/50, 1), b.profile.cuts(b.walkCount, 1)
			if _, err := e.extract(ctx, warming[0], warming[1]); err != nil {
				return err
			}
			start := time.Now()
			rows, err := e.extract(ctx, cuts[0], cuts[1])
			if err != nil {
				return err
			}
			fig.Values[c.name()], fig.Notes[c.name()] = float64(rows)/time.Since(start).Seconds(), fmt.Sprintf("%d events", rows)
			if first != 0 && rows != first {
				return fmt.Errorf("the extracts disagree: %d and %d events", first, rows)
			}
			first = rows
			return nil
		})
	}
	if b.ours != nil { // so that the results, which have expired, do not count as disk in a later run
		warn(execute(ctx, b.ours.url(), "SET search_path = auditapi, public", "TRUNCATE report_pieces"))
	}
}

func (a *auditapi) extract(ctx context.Context, from, to time.Time) (int64, error) {
	run, err := a.client.StartRun(ctx, client.Extract{Scope: client.Scope{From: from, To: to}, Format: client.CSV}, client.RunOptions{Keep: time.Second})
	if err == nil {
		run, err = a.client.AwaitRun(ctx, run.ID)
	}
	return run.RowsDone, err
}

// extract throws the bytes away, where auditapi also hashes, encrypts and stores them.
func (p plain) extract(ctx context.Context, from, to time.Time) (int64, error) {
	return p.copyOut(ctx, io.Discard, "csv", from, to)
}

// copyOut writes the events of an extract as csv or ndjson.
func (p plain) copyOut(ctx context.Context, w io.Writer, format string, from, to time.Time) (rows int64, err error) {
	events := fmt.Sprintf("(SELECT %s FROM %s WHERE timestamp >= '%s' AND timestamp < '%s' ORDER BY timestamp DESC, id DESC)",
		selected(query{}), p.table, stamp(from), stamp(to))
	sql := "COPY " + events + " TO STDOUT (FORMAT csv, HEADER)"
	if format == "ndjson" {
		sql = "COPY (SELECT row_to_json(e) FROM " + events + " AS e) TO STDOUT"
	}
	err = p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		tag, err := conn.Conn().PgConn().CopyTo(ctx, w, sql)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}
