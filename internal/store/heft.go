package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// An event may have a hundred bytes or a million, so a count alone does not bound the time that it takes to
// check, delete or move a batch. Against a batch's limit, an event counts once more for each heftBytes that it has.
const heftBytes = 4 << 10

// heftSQL reads no wide value: PostgreSQL knows their lengths from the row.
var heftSQL = func() string {
	bytes := "0"
	for _, c := range &columns {
		bytes += " + octet_length(" + c.name + ")"
	}
	return fmt.Sprintf("1 + (%s) / %d", bytes, heftBytes)
}()

// firstBatch cuts a selection off at the event with which it reaches a limit, if it does. It needs plannerSettings.
func firstBatch(ctx context.Context, tx pgx.Tx, log LogID, sel selection, limit int) (selection, error) {
	q := &query{args: []any{int32(log)}}
	sql := "SELECT seq, " + heftSQL + q.bySeq(sel) + " ORDER BY seq_block(seq), seq LIMIT " + q.bind(limit)
	rows, _ := tx.Query(ctx, sql, q.args...)
	for limit > 0 && rows.Next() {
		if limit -= int(readInt32(rows.RawValues()[1])); limit <= 0 {
			sel.asOf = readInt64(rows.RawValues()[0])
		}
	}
	rows.Close()
	return sel, rows.Err()
}

// changeBatch ends an UPDATE or DELETE of events with the condition for the first batch of a selection, runs it,
// and reports whether it met any rows.
func changeBatch(ctx context.Context, tx pgx.Tx, log LogID, statement string, sel selection, limit int) (bool, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_stat_force_next_flush(), `+plannerSettings+besideLog, int32(log)); err != nil {
		return false, err
	}
	sel, err := firstBatch(ctx, tx, log, sel, limit)
	if err != nil {
		return false, err
	}
	q := &query{args: []any{int32(log)}}
	sql := statement + strings.TrimPrefix(q.bySeq(sel), " FROM events")
	tag, err := tx.Exec(ctx, sql, q.args...)
	return tag.RowsAffected() > 0, err
}
