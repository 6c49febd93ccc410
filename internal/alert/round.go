package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// roundMemory is enough for a round of ordinary alerts.
const roundMemory = 4 << 20

// A position is how far alerts have been evaluated: a snapshot, and the end of the last window.
type position struct {
	asOf  int64
	clock event.Micros
}

// A round is one server's turn at all the alerts of one log.
type round struct {
	*Service
	lease        *work.Lease
	operator     *auth.Principal
	log          store.Log
	to           position
	fingerprints map[int64]keyset.Fingerprint // by as_of
	members      []*member
}

// takeRound changes nothing unless it succeeds. The lease then runs out, and a server tries again.
func (s *Service) takeRound(ctx context.Context, lease *work.Lease) error {
	r, began := &round{Service: s, lease: lease}, time.Now()
	err := lease.Keep(ctx, func(ctx context.Context) error { return admit.Step(ctx, job, roundMemory, r.run) })
	if err != nil {
		return err
	}
	rest := min(max(restFactor*time.Since(began), minRest), maxRest)
	return lease.Commit(ctx, func(tx pgx.Tx) error { return r.settle(ctx, tx, rest) })
}

// run finds what has become of each alert. It can be stopped and run again.
func (r *round) run(ctx context.Context) (err error) {
	if r.operator, err = r.Auth.OperatorOf(ctx, store.LogID(r.lease.Log)); err != nil {
		return err
	}
	if r.log = r.Store.Log(r.operator.EventsLog(), r.operator.TenantKey); r.lease.ID == watches[scope.SystemLog] {
		r.log = r.operator.OpenSystemLog(r.Store)
	}
	if err := r.load(ctx); err != nil {
		return err
	}
	// The head is read after the time and the alerts. So it has every event that came before either.
	head, err := r.log.Pin(ctx, store.Snapshot{AsOf: store.AtHead})
	if err != nil && !lasting(err) {
		return err
	}
	r.to.asOf, r.fingerprints = max(r.to.asOf, head.AsOf), map[int64]keyset.Fingerprint{head.AsOf: head.Fingerprint}
	var due []*member
	for _, m := range r.members {
		switch {
		case err != nil:
			m.fail(err)
		case m.condition == nil || m.from.clock > r.to.clock:
			m.stays = true
		default:
			due = append(due, m)
		}
	}
	for _, f := range familiesOf(due) {
		if err := r.evaluate(ctx, f); err != nil {
			return err
		}
	}
	for _, m := range r.members {
		if stands(m.oldReason) {
			m.reason = m.oldReason
		}
	}
	return nil
}

// load reads the alerts with their firings, and the time that the round goes to.
//
//completeness:required
func (r *round) load(ctx context.Context) error {
	var batch pgx.Batch
	byID := map[uuid.UUID]*member{}
	batch.Queue(`
		SELECT a.id, a.definition, coalesce(a.as_of, w.as_of), coalesce(a.clock, w.clock), a.as_of IS NOT NULL, a.reason
		FROM alerts a JOIN alert_watches w ON w.log = a.log AND w.id = a.watch WHERE a.log = $1 AND a.watch = $2 ORDER BY a.number`,
		r.lease.Log, r.lease.ID).Query(func(rows pgx.Rows) (err error) {
		r.members, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*member, error) {
			m := new(member)
			var definition []byte
			err := row.Scan(&m.id, &definition, &m.from.asOf, (*int64)(&m.from.clock), &m.stayed, &m.oldReason)
			m.condition, m.reason = r.conditionOf(definition)
			byID[m.id] = m
			return m, err
		})
		return err
	})
	batch.Queue(`SELECT alert, group_name, id, started_at FROM alert_firings WHERE log = $1`, r.lease.Log).Query(func(rows pgx.Rows) error {
		var alert uuid.UUID
		var group []byte
		var f Firing
		_, err := pgx.ForEachRow(rows, []any{&alert, &group, &f.ID, &f.StartedAt}, func() error {
			if m := byID[alert]; m != nil {
				if m.firing == nil {
					m.firing = map[string]Firing{}
				}
				m.firing[string(group)] = f
			}
			return nil
		})
		return err
	})
	batch.Queue(`SELECT as_of, greatest(clock, `+microsNow+`) FROM alert_watches WHERE log = $1 AND id = $2`, r.lease.Log, r.lease.ID).
		QueryRow(func(row pgx.Row) error { return row.Scan(&r.to.asOf, (*int64)(&r.to.clock)) })
	return r.Store.Pool().SendBatch(ctx, &batch).Close()
}

// microsNow is the database's clock, which is the only one that alerts read.
const microsNow = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`

// conditionOf parses a stored definition, or says why it cannot.
func (s *Service) conditionOf(definition []byte) (c *condition, reason string) {
	if c, ok := s.conditions.GetIfPresent(string(definition)); ok {
		return c, ""
	}
	var d Definition
	err := json.Unmarshal(definition, &d)
	if err == nil {
		c, err = d.parse()
	}
	if err != nil {
		return nil, fmt.Sprintf("this server cannot read its definition: %v", err)
	}
	s.conditions.Set(string(definition), c)
	return c, ""
}
