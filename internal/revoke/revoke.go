// Package revoke ends a key, and accounts for all that it and its heirs have made.
package revoke

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/alert"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/schedule"
	"github.com/auditapi/auditapi/internal/store"
)

// A Service is safe for concurrent use.
type Service struct {
	Store     *store.Store
	Auth      *auth.Service
	Outbox    *outbox.Service
	Reports   *report.Service
	Alerts    *alert.Service
	Schedules *schedule.Service
}

// A Resource is something that a key has made.
type Resource struct {
	Type      string `json:"type"`
	ID        string `json:"id"` // of a policy, its activity group
	CreatedBy string `json:"created_by"`
}

// A Revocation is a revoked key, with what has become of the resources that it and its heirs made.
type Revocation struct {
	auth.Key
	Ended     []Resource `json:"ended"` // by this call
	Remaining []Resource `json:"remaining"`
}

// Revoke ends a key that p can see. With heirs, it also ends the keys that descend from it, and the webhooks, alerts
// and unfinished report runs of them all. A schedule stops with its key. Holds, policies and erasures stay: to undo
// those is a decision of its own. If it fails, calling it again does the rest.
func (s *Service) Revoke(ctx context.Context, p *auth.Principal, id string, heirs bool) (r Revocation, err error) {
	var ended []auth.Key
	if r.Key, ended, err = s.Auth.Revoke(ctx, p, id, heirs); err != nil {
		return r, err
	}
	for _, key := range ended {
		if key.ID != id {
			r.Ended = append(r.Ended, Resource{"key", key.ID, key.CreatedBy})
		}
	}
	// Whoever may revoke a key may end what it made, whatever permissions that took.
	operator, err := s.Auth.OperatorOf(ctx, p.EventsLog())
	if err != nil {
		return r, err
	}
	operator.Party = p.Party
	resources, err := s.madeBy(ctx, p, id)
	if err != nil {
		return r, err
	}
	for _, resource := range resources {
		switch {
		case heirs && resource.Type == "webhook":
			_, err = s.Outbox.Delete(ctx, operator, uuid.MustParse(resource.ID))
		case heirs && resource.Type == "alert":
			_, err = s.Alerts.Delete(ctx, operator, uuid.MustParse(resource.ID))
		case (heirs || resource.CreatedBy == id) && resource.Type == "report_schedule":
			err = s.Schedules.Stop(ctx, operator, uuid.MustParse(resource.ID), "the key that made it, "+resource.CreatedBy+", has been revoked")
		case heirs && resource.Type == "report_run":
			_, err = s.Reports.Cancel(ctx, operator, uuid.MustParse(resource.ID))
		case resource.Type == "webhook":
			if err := s.Outbox.Recheck(ctx, operator, uuid.MustParse(resource.ID)); err != nil && problem.CodeOf(err) != problem.NotFound {
				return r, err
			}
			fallthrough
		default:
			r.Remaining = append(r.Remaining, resource)
			continue
		}
		if code := problem.CodeOf(err); err == nil {
			r.Ended = append(r.Ended, resource)
		} else if code != problem.NotFound && code != problem.Conflict { // or else it has ended meanwhile
			return r, fmt.Errorf("the keys are revoked, but the %s %s is not yet ended; revoke again: %w", resource.Type, resource.ID, err)
		}
	}
	return r, nil
}

// madeBy returns what is in force of all that a key and its heirs have made.
//
//completeness:required
func (s *Service) madeBy(ctx context.Context, p *auth.Principal, id string) ([]Resource, error) {
	line, resources := []string{id}, []Resource(nil)
	keys, err := s.Auth.Keys(ctx, p.Tenant)
	if err != nil {
		return nil, err
	}
	inLine := map[string]bool{id: true}
	for _, key := range keys { // oldest first, so a maker comes before its heirs
		if !inLine[key.CreatedBy] {
			continue
		}
		if line, inLine[key.ID] = append(line, key.ID), true; key.Active() {
			resources = append(resources, Resource{"key", key.ID, key.CreatedBy})
		}
	}
	for _, log := range [...]store.LogID{p.EventsLog(), p.SystemLog()} {
		rows, _ := s.Store.Pool().Query(ctx, `SELECT * FROM (
			SELECT 'webhook', id::text::bytea, created_by FROM webhooks WHERE log = $1
			UNION ALL SELECT 'report_run', id::text::bytea, made->>'id' FROM report_runs, CAST(convert_from(maker, 'UTF8') AS json) made
				WHERE log = $1 AND due_at IS NOT NULL AND made->>'actor_type' = 'key'
			UNION ALL SELECT 'alert', id::text::bytea, created_by FROM alerts WHERE log = $1
			UNION ALL SELECT 'report_schedule', id::text::bytea, created_by FROM report_schedules WHERE log = $1 AND due_at IS NOT NULL
			UNION ALL SELECT 'hold', id::text::bytea, created_by FROM holds WHERE log = $1 AND released_at IS NULL
			UNION ALL SELECT 'policy', activity_group, created_by FROM policies WHERE log = $1
			UNION ALL SELECT 'erasure', id::text::bytea, created_by FROM erasures WHERE log = $1
		) thing (type, id, created_by) WHERE created_by = ANY($2) ORDER BY type DESC, id`, log, line)
		resources, err = pgx.AppendRows(resources, rows, func(row pgx.CollectableRow) (t Resource, err error) {
			var id []byte // since a group may hold any character
			err = row.Scan(&t.Type, &id, &t.CreatedBy)
			t.ID = string(id)
			return t, err
		})
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}
