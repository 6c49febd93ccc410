package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
)

// eraseSQL sets what an erased row has in each column that serves a restricted field.
var eraseSQL = func() string {
	sql := `UPDATE events SET salt = commitment, session = ''`
	for _, c := range &columns {
		if c.role == roleSealed {
			sql += fmt.Sprintf(`, %s = CASE WHEN %[1]s = '' THEN '' ELSE '%s' END::bytea`, c.name, erasedMark)
		}
	}
	return sql
}()

// Erase destroys the restricted values, salt and session hash of events, which must have their commitments,
// as part of a transaction of [Store.Destroy]. It returns how many of them the log still had whole.
func (s *Store) Erase(ctx context.Context, tx pgx.Tx, log LogID, events []event.Event) (erased int64, err error) {
	v := s.viewIn(tx, log)
	v.batch.Queue(`SELECT `+plannerSettings+` || set_config('enable_hashjoin', 'off', true) || set_config('enable_mergejoin', 'off', true)
		FROM logs WHERE id = $1`, int32(log))
	for len(events) > 0 {
		month := monthOf(events[0].Timestamp)
		n := slices.IndexFunc(events, func(e event.Event) bool { return monthOf(e.Timestamp) != month })
		if n < 0 {
			n = len(events)
		}
		times, ids, commitments := make([]int64, n), make([]uuid.UUID, n), make([][]byte, n)
		for i := range n {
			times[i], ids[i], commitments[i] = int64(events[i].Timestamp), events[i].ID, events[i].Commitment
		}
		v.batch.Queue(eraseSQL+` FROM unnest($3::bigint[], $4::uuid[], $5::bytea[]) k (at, wanted, commitment)
			WHERE kind >= 0 AND log = $1 AND month IN (0, $2) AND ts = at AND id = wanted AND octet_length(salt) <> octet_length(commitment)`,
			int32(log), month, times, uuidArray(ids), commitments).Exec(func(tag pgconn.CommandTag) error {
			erased += tag.RowsAffected()
			return nil
		})
		events = events[n:]
	}
	err = Unavailable(tx.SendBatch(ctx, v.batch).Close())
	return erased, err
}
