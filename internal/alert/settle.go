package alert

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// settle saves what a round has found, makes its notices, and lets the log rest.
func (r *round) settle(ctx context.Context, tx pgx.Tx, rest time.Duration) error {
	changed, err := r.changed(ctx, tx)
	if err != nil {
		return err
	}
	log, batch := r.lease.Log, &pgx.Batch{}
	for _, m := range changed {
		batch.Queue(`UPDATE alerts SET as_of = CASE WHEN $3 THEN $4::bigint END, clock = CASE WHEN $3 THEN $5::bigint END, reason = $6
			WHERE log = $1 AND id = $2`, log, m.id, m.stays, m.from.asOf, int64(m.from.clock), m.reason)
		for _, c := range m.changes {
			if !c.resolvedAt.IsZero() {
				batch.Queue(`DELETE FROM alert_firings WHERE log = $1 AND alert = $2 AND id = $3`, log, m.id, c.ID)
			} else if shown, err := json.Marshal(c.Firing); err != nil {
				return err
			} else {
				batch.Queue(`INSERT INTO alert_firings (log, alert, id, group_name, started_at, shown) VALUES ($1, $2, $3, $4, $5, $6)`,
					log, m.id, c.ID, []byte(c.group), c.StartedAt, shown)
			}
		}
	}
	batch.Queue(`UPDATE alert_watches SET as_of = $3, clock = $4, evaluated_at = now(), due_at = now() + $5::interval, lease = NULL, attempts = 0
		WHERE log = $1 AND id = $2`, log, r.lease.ID, r.to.asOf, int64(r.to.clock), rest)
	if len(r.members) == 0 {
		batch.Queue(`DELETE FROM alert_watches WHERE log = $1 AND id = $2 AND NOT EXISTS (SELECT FROM alerts WHERE log = $1 AND watch = $2)`, log, r.lease.ID)
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	for _, m := range changed {
		for _, notice := range m.notices(r.operator.Tenant) {
			if _, err := r.Outbox.Notify(ctx, tx, r.operator, notice); err != nil {
				return err
			}
		}
	}
	return nil
}

// changed returns the members that have something to save, and have not been deleted meanwhile.
//
//completeness:required
func (r *round) changed(ctx context.Context, tx pgx.Tx) (changed []*member, err error) {
	var ids [][16]byte
	for _, m := range r.members {
		if len(m.changes) > 0 || m.moved || m.stays != m.stayed || m.reason != m.oldReason {
			changed, ids = append(changed, m), append(ids, m.id)
		}
	}
	if changed == nil {
		return nil, nil
	}
	var id uuid.UUID
	exists := map[uuid.UUID]bool{}
	rows, _ := tx.Query(ctx, `SELECT id FROM alerts WHERE log = $1 AND id = ANY ($2::uuid[])`, r.lease.Log, ids)
	_, err = pgx.ForEachRow(rows, []any{&id}, func() error { exists[id] = true; return nil })
	return slices.DeleteFunc(changed, func(m *member) bool { return !exists[m.id] }), err
}
