package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
)

// eraseSQL sets what an erased row has in each column that serves a restricted field.
var eraseSQL = func() string {
	sql := `UPDATE events SET salt = $2, session = ''`
	for _, c := range &columns {
		if c.role == roleSealed {
			sql += fmt.Sprintf(`, %s = CASE WHEN %[1]s = '' THEN '' ELSE '%s' END::bytea`, c.name, erasedMark)
		}
	}
	return sql
}()

// Erase destroys the restricted values, salt and session hash of events, which must have their commitments,
// as part of a transaction of [Store.Destroy]. It returns how many of them the log still had whole.
func Erase(ctx context.Context, tx pgx.Tx, log LogID, events []event.Event) (erased int64, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT `+plannerSettings+besideLog, int32(log))
	for i := range events { // a statement for each, since the plan of a join would depend on statistics
		e := &events[i]
		batch.Queue(eraseSQL+` WHERE kind >= 0 AND log = $1 AND month IN (0, $3) AND ts = $4 AND id = $5 AND octet_length(salt) <> octet_length($2::bytea)`,
			int32(log), e.Commitment, monthOf(e.Timestamp), int64(e.Timestamp), [16]byte(e.ID)).Exec(func(tag pgconn.CommandTag) error {
			erased += tag.RowsAffected()
			return nil
		})
	}
	err = tx.SendBatch(ctx, &batch).Close()
	return erased, err
}
