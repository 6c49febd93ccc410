package erasure

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

// Mask returns a function that reports, from its standard fields, whether an archived event of p's tenant must be
// read as erased. The event's file may still have the values, if an erasure is running or the file came from a
// backup.
func (s *Service) Mask(ctx context.Context, p *auth.Principal) (func(*event.Event) bool, error) {
	var holds retention.Holds
	err := s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		holds, err = s.Retention.LockHolds(ctx, tx, p.EventsLog())
		return err
	})
	if err != nil {
		return nil, err
	}
	all, err := s.allTargets(ctx, p)
	return func(e *event.Event) bool { return all.doom(e, holds) }, err
}

func (ts targets) doom(e *event.Event, holds retention.Holds) bool {
	return len(ts.covering(e)) > 0 && holds.Covering(e) == nil
}

// allTargets returns the targets of every erasure of p's tenant, finished or not.
func (s *Service) allTargets(ctx context.Context, p *auth.Principal) (targets, error) {
	all := targets{}
	rows, _ := s.Store.Pool().Query(ctx, `SELECT `+columns+` FROM erasures WHERE log = $1`, p.EventsLog())
	defer rows.Close()
	for rows.Next() {
		x, err := scan(rows)
		if err != nil {
			return nil, err
		}
		for x.place.Alias = range len(x.aliases) + 1 {
			all.add(x.target(), 0)
		}
	}
	return all, rows.Err()
}
