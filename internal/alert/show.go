package alert

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/problem"
)

// The states of an alert.
const (
	OK      = "ok"
	Fires   = "firing"
	Unknown = "unknown"
)

// An Alert is one as the API shows it.
type Alert struct {
	ID  uuid.UUID `json:"id"`
	Seq int64     `json:"seq"`
	Definition
	To          []outbox.Recipient `json:"to"`
	State       string             `json:"state"`
	Reason      string             `json:"reason,omitempty"`
	FiringCount int64              `json:"firing_count"`
	Firings     []Firing           `json:"firings"` // the latest
	AsOf        int64              `json:"as_of"`
	EvaluatedAt time.Time          `json:"evaluated_at"`
	CreatedBy   string             `json:"created_by"`
	CreatedAt   time.Time          `json:"created_at"`
}

// A Firing is one episode of one group, with a window that shows it.
type Firing struct {
	ID        uuid.UUID `json:"id"`
	Group     *string   `json:"group,omitzero"`
	StartedAt time.Time `json:"started_at"`
	Count     int64     `json:"count"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	AsOf      int64     `json:"as_of"`
	Query     string    `json:"query"` // of the list that has those events
}

const (
	managing = "managing alerts"

	// An alert that no round has reached for a minute is unknown, though nothing may be able to write that down.
	evaluatedAt = `greatest(w.evaluated_at, a.created_at)`
	itsFirings  = `alert_firings f WHERE f.log = $1 AND f.alert = a.id`
	itsState    = `CASE WHEN a.reason <> '' OR ` + evaluatedAt + ` < now() - interval '1 minute' THEN 'unknown'
		WHEN EXISTS (SELECT FROM ` + itsFirings + `) THEN 'firing' ELSE 'ok' END`
)

var alerts = listing.List[*Alert]{
	Select: `a.id, a.number, a.definition, a.recipients, ` + itsState + `, a.reason, (SELECT count(*) FROM ` + itsFirings + `),
		ARRAY(SELECT shown FROM ` + itsFirings + ` ORDER BY started_at DESC, f.id LIMIT 20),
		coalesce(a.as_of, w.as_of), ` + evaluatedAt + `, a.created_by, a.created_at`,
	From:    `alerts a JOIN alert_watches w ON w.log = a.log AND w.id = a.watch WHERE a.log = $1`,
	Number:  `a.number`,
	Filters: map[string]listing.Filter{"state": {Text: itsState, Choices: []string{OK, Fires, Unknown}, Changes: true}},
	Scan:    scanAlert,
}

func scanAlert(row pgx.Row) (*Alert, error) {
	a := new(Alert)
	var definition, recipients []byte
	var firings [][]byte
	err := row.Scan(&a.ID, &a.Seq, &definition, &recipients, &a.State, &a.Reason, &a.FiringCount, &firings, &a.AsOf, &a.EvaluatedAt, &a.CreatedBy, &a.CreatedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, problem.New(problem.NotFound, "no alert has that id; GET /v1/alerts lists them")
	} else if err != nil {
		return nil, err
	}
	a.EvaluatedAt, a.CreatedAt, a.Firings = a.EvaluatedAt.UTC(), a.CreatedAt.UTC(), make([]Firing, len(firings))
	if a.State == Unknown && a.Reason == "" {
		a.Reason = "no server has evaluated it for over a minute; `auditapi status` says why"
	}
	for i, text := range firings {
		err = cmp.Or(err, json.Unmarshal(text, &a.Firings[i]))
	}
	return a, cmp.Or(err, json.Unmarshal(definition, &a.Definition), json.Unmarshal(recipients, &a.To))
}

var selectOne = `SELECT ` + alerts.Select + ` FROM ` + alerts.From + ` AND a.id = $2`

// Get returns an alert of p's tenant.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id uuid.UUID) (*Alert, error) {
	if err := p.Administer(managing); err != nil {
		return nil, err
	}
	return scanAlert(s.Store.Pool().QueryRow(ctx, selectOne, p.EventsLog(), id))
}

// List returns a page of the alerts of p's tenant.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer(managing); err != nil {
		return listing.Page{}, err
	}
	return alerts.Page(ctx, s.Store, p, rawQuery, p.EventsLog())
}
