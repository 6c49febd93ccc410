package erasure

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

// Mask returns a function that says whether an erasure covers an event of p's tenant that is no longer in the
// log, given its standard fields. A hold wins while it lasts, but only over a later erasure: none brings a value back.
func (s *Service) Mask(ctx context.Context, p *auth.Principal) (func(*event.Event) bool, error) {
	type reach struct{ asOf, number int64 }
	reaches := map[name][]reach{}
	var holds retention.Holds
	err := s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		if holds, err = s.Retention.LockHolds(ctx, tx, p.EventsLog()); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT `+columns+` FROM erasures WHERE log = $1`, p.EventsLog())
		defer rows.Close()
		for rows.Next() {
			x, err := scan(rows)
			if err != nil {
				return err
			}
			reaches[x.name()] = append(reaches[x.name()], reach{x.AsOf, x.number})
		}
		return rows.Err()
	})
	return func(e *event.Event) bool {
		return slices.ContainsFunc(namesOf(e), func(subject name) bool {
			return slices.ContainsFunc(reaches[subject], func(r reach) bool {
				oldest := holds.Covering(e)
				return e.Seq <= r.asOf && (oldest == nil || oldest.Number > r.number)
			})
		})
	}, err
}
