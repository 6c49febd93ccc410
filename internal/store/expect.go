package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Expect fails, as a read would, unless the log that tx sees has each of the marks. It takes no lock.
func (s *Store) Expect(ctx context.Context, tx pgx.Tx, log LogID, marks []Mark) error {
	v := s.viewIn(tx, log)
	v.batch.Queue(`SELECT `+stateColumns+` FROM logs WHERE id = $1`, int32(log)).
		QueryRow(func(row pgx.Row) error { return v.scan(row, 0) })
	return v.pin(Snapshot{AsOf: AtHead, Expect: marks}, 0, new(Page))(ctx)
}
