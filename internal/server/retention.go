package server

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/retention"
)

const (
	purgeTime   = 20 * time.Second // after which a request starts no further batch
	purgeMemory = 48 << 20         // for a batch, or for the file that archives it
)

// administer is showResource for a call that manages retention, and has a body to be read into a value.
func (s *server) administer(w http.ResponseWriter, r *http.Request, status int, into any, shape string, do func(*auth.Principal) (any, error)) {
	s.showResource(w, r, status, func(p *auth.Principal) (any, error) {
		if err := p.Administer("managing retention"); err != nil {
			return nil, err
		}
		if err := readResource(w, r, into, shape); err != nil {
			return nil, err
		}
		return do(p)
	})
}

func (s *server) GetRetention(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) { return s.Retention.Show(r.Context(), p) })
}

// A policyKey names a policy in a body.
type policyKey struct {
	Group *string `json:"activity_group"`
}

// group fails for an empty one, which would otherwise stand for the whole tenant.
func (k policyKey) group() (string, error) {
	switch {
	case k.Group == nil:
		return "", nil
	case *k.Group == "" || len(*k.Group) > event.MaxFilterable:
		return "", problem.New(problem.InvalidBody, "activity_group must have 1 to %d bytes; leave it out for the tenant's own policy", event.MaxFilterable)
	}
	return *k.Group, nil
}

func (s *server) SetRetention(w http.ResponseWriter, r *http.Request) {
	var body struct {
		policyKey
		Keep string `json:"keep"`
	}
	const shape = `send {"keep": "90d"}, and "activity_group" for the policy of one group`
	s.administer(w, r, http.StatusOK, &body, shape, func(p *auth.Principal) (any, error) {
		group, err := body.group()
		if err != nil {
			return nil, err
		}
		keep, err := retention.ParseKeep(body.Keep)
		if err != nil {
			return nil, problem.New(problem.InvalidBody, "keep %v", err)
		}
		return s.Retention.Set(r.Context(), p, group, keep)
	})
}

func (s *server) UnsetRetention(w http.ResponseWriter, r *http.Request) {
	var body policyKey
	s.administer(w, r, http.StatusOK, &body, `send {}, or {"activity_group": GROUP}`, func(p *auth.Principal) (any, error) {
		group, err := body.group()
		if err == nil {
			err = s.Retention.Unset(r.Context(), p, group)
		}
		if err != nil {
			return nil, err
		}
		return s.Retention.Show(r.Context(), p)
	})
}

func (s *server) RunRetention(w http.ResponseWriter, r *http.Request) {
	var body struct {
		DryRun bool `json:"dry_run"`
	}
	s.administer(w, r, http.StatusOK, &body, `send {}, or {"dry_run": true}`, func(p *auth.Principal) (any, error) {
		if body.DryRun {
			return s.Retention.DryRun(r.Context(), p)
		}
		ctx, err := admit.Prepay(r.Context(), purgeMemory)
		if err != nil {
			return nil, err
		}
		return s.Retention.Run(ctx, p, time.Now().Add(purgeTime))
	})
}

func (s *server) ListHolds(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Retention.ListHolds)
}

func (s *server) PlaceHold(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Scope  map[string]jsontext.Value `json:"scope"`
		Reason string                    `json:"reason"`
	}
	const shape = `send {"scope": {"entity_id": ["V-1042"]}, "reason": TEXT}; an empty scope is the whole log`
	s.administer(w, r, http.StatusCreated, &body, shape, func(p *auth.Principal) (any, error) {
		asked, err := extractBody{Scope: body.Scope}.request()
		if err != nil {
			return nil, err
		} else if body.Scope == nil {
			return nil, problem.New(problem.InvalidBody, "scope is required; %s", shape)
		}
		return s.Retention.Place(r.Context(), p, asked.Scope, body.Reason)
	})
}

func (s *server) ReleaseHold(w http.ResponseWriter, r *http.Request, pathID string) {
	s.showByID(w, r, pathID, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Retention.Release(r.Context(), p, id) })
}
