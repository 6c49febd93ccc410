package retention

import (
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// A Policy says how long after their receipt the events of an activity group are kept. The policy with an empty Group
// covers the events whose group has no policy of its own.
type Policy struct {
	Group     string    `json:"activity_group,omitzero"`
	Keep      Keep      `json:"keep"`
	NextPurge time.Time `json:"next_purge_at,omitzero"` // by a server
	CreatedBy string    `json:"created_by,omitzero"`    // who set it last

	done int64
}

const (
	maxPolicies = 100
	grace       = time.Minute // the least that a server waits, so that a mistake can be seen and undone
)

// waits reports whether a server should leave the policy alone for now.
func (p Policy) waits() bool { return p.NextPurge.After(time.Now()) }

type policies []Policy

func policiesOf(ctx context.Context, db querier, log store.LogID) (policies, error) {
	rows, _ := db.Query(ctx, `SELECT activity_group, keep_seconds, due_at, done, coalesce(created_by, '') FROM policies WHERE log = $1 ORDER BY 1`, log)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Policy, err error) {
		var group []byte
		var due int64
		err = row.Scan(&group, (*int64)(&p.Keep), &due, &p.done, &p.CreatedBy)
		if p.Group = string(group); p.Keep != Forever {
			p.NextPurge = time.UnixMicro(due).UTC()
		}
		return p, err
	})
	return found, err
}

// of returns the policy that has exactly a group, or nil.
func (all policies) of(group string) *Policy {
	if i := slices.IndexFunc(all, func(p Policy) bool { return p.Group == group }); i >= 0 {
		return &all[i]
	}
	return nil
}

// governedBy returns a function that reports whether an event's activity group, as stored, falls under the policy of
// group.
func (all policies) governedBy(group string) func(value []byte) bool {
	named := map[string]string{}
	for _, p := range all {
		named[string(event.Escape(p.Group))] = p.Group
	}
	return func(value []byte) bool { return named[string(value)] == group }
}

// A State is a tenant's policies, and what they have done.
type State struct {
	Policies     []Policy  `json:"policies"`
	PurgedEvents int64     `json:"purged_events"`
	LastPurge    time.Time `json:"last_purge_at,omitzero"`
}

// Show returns the state of p's tenant.
func (s *Service) Show(ctx context.Context, p *auth.Principal) (state State, err error) {
	if err := p.Administer("reading the retention policies"); err != nil {
		return state, err
	}
	if state.Policies, err = policiesOf(ctx, s.Store.Pool(), p.EventsLog()); err == nil {
		state.PurgedEvents, state.LastPurge, err = s.purged(ctx, `log = $1`, p.EventsLog())
	}
	return state, err
}

// Set makes or replaces the policy of a group, or with "" of all the others.
func (s *Service) Set(ctx context.Context, p *auth.Principal, group string, keep Keep) (Policy, error) {
	policy := Policy{Group: group, Keep: keep}
	due := time.Now().Add(max(keep.interval(), grace)).Truncate(time.Second).UTC()
	err := s.change(ctx, p, group, "retention_set", func(tx pgx.Tx, all policies) (Policy, error) {
		switch old := all.of(group); {
		case old == nil && len(all) >= maxPolicies:
			return policy, problem.New(problem.Conflict, "a tenant has at most %d policies; remove one", maxPolicies)
		case old != nil && old.Keep == keep: // otherwise setting it on every deployment would postpone the purge for ever
			due = old.NextPurge
		}
		_, err := tx.Exec(ctx, `INSERT INTO policies (log, activity_group, keep_seconds, due_at, created_by) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (log, activity_group) DO UPDATE SET keep_seconds = $3, due_at = $4, created_by = $5`,
			p.EventsLog(), []byte(group), int64(keep), due.UnixMicro(), p.Party.Name())
		return policy, err
	})
	if policy.CreatedBy = p.Party.Name(); keep != Forever {
		policy.NextPurge = due
	}
	return policy, err
}

// Unset removes the policy of a group, whose events then come under the tenant's; or with "", the tenant's.
func (s *Service) Unset(ctx context.Context, p *auth.Principal, group string) error {
	return s.change(ctx, p, group, "retention_unset", func(tx pgx.Tx, all policies) (Policy, error) {
		old := all.of(group)
		if old == nil {
			return Policy{}, problem.New(problem.NotFound, "there is no such policy; check its activity group")
		}
		var batch pgx.Batch
		batch.Queue(`DELETE FROM policies WHERE log = $1 AND activity_group = $2`, p.EventsLog(), []byte(group))
		batch.Queue(`UPDATE policies SET done = 0, due_at = greatest(due_at, $2) WHERE log = $1 AND activity_group = ''`,
			p.EventsLog(), time.Now().Add(grace).UnixMicro())
		if len(all) == 1 {
			batch.Queue(`DELETE FROM jobs WHERE name = $1`, jobOf(p.Tenant))
		}
		return Policy{Group: group, Keep: old.Keep}, tx.SendBatch(ctx, &batch).Close()
	})
}

// change runs do in a transaction that holds the lock of the log's rules, and records the policy that do returns.
func (s *Service) change(ctx context.Context, p *auth.Principal, group, activity string, do func(pgx.Tx, policies) (Policy, error)) error {
	if err := p.Administer("changing a retention policy"); err != nil {
		return err
	}
	if len(group) > event.MaxFilterable || !utf8.ValidString(group) {
		return problem.New(problem.InvalidParameter, "activity_group must be at most %d bytes of UTF-8, as any event's is", event.MaxFilterable)
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if err := s.Store.LockRules(ctx, tx, int32(p.EventsLog())); err != nil {
			return err
		}
		all, err := policiesOf(ctx, tx, p.EventsLog())
		if err != nil {
			return err
		}
		changed, err := do(tx, all)
		if err == nil {
			_, err = s.Auth.Record(ctx, tx, p, activity, nil, changed)
		}
		return err
	})
}
