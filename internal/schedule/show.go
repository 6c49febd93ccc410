package schedule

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

// The states of a schedule.
const (
	Active  = "active"
	Failing = "failing"
	Stopped = "stopped"
)

// A Schedule is one as the API shows it.
type Schedule struct {
	ID  uuid.UUID `json:"id"`
	Seq int64     `json:"seq"`
	Definition
	To     []outbox.Recipient `json:"to"`
	State  string             `json:"state"`
	Reason string             `json:"reason,omitempty"`
	Next   struct {
		Period
		DueAt time.Time `json:"due_at"`
	} `json:"next"`
	Last      *Outcome  `json:"last,omitzero"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`

	plan *plan
}

// An Outcome is what became of one period.
type Outcome struct {
	Period
	Status string    `json:"status"`
	Error  string    `json:"error,omitempty"`
	Run    uuid.UUID `json:"run,omitzero"`
	Count  *int64    `json:"count,omitzero"`
	AsOf   *int64    `json:"as_of,omitzero"`
	Late   *int64    `json:"late,omitzero"` // events of the period before that came between its run and this one
}

const itsState = `CASE WHEN due_at IS NULL THEN 'stopped' WHEN reason <> '' THEN 'failing' ELSE 'active' END`

// schedules lists the schedules of log $1 that key $2 has made, or all of them if $2 is empty.
var schedules = listing.List[*Schedule]{
	Select:  `id, number, definition, recipients, ` + itsState + `, reason, next_from, last_run, created_by, created_at`,
	From:    `report_schedules WHERE log = $1 AND $2::text IN ('', created_by)`,
	Number:  `number`,
	Filters: map[string]listing.Filter{"state": {Text: itsState, Choices: []string{Active, Failing, Stopped}, Changes: true}},
	Scan:    scanSchedule,
}

var selectOne = `SELECT ` + schedules.Select + ` FROM ` + schedules.From + ` AND id = $3`

func scanSchedule(row pgx.Row) (*Schedule, error) {
	s := new(Schedule)
	var definition, recipients, last []byte
	err := row.Scan(&s.ID, &s.Seq, &definition, &recipients, &s.State, &s.Reason, &s.Next.From, &last, &s.CreatedBy, &s.CreatedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, problem.New(problem.NotFound, "this key can see no report schedule with that id; GET /v1/report-schedules lists them")
	} else if err == nil && last != nil {
		err = json.Unmarshal(last, &s.Last)
	}
	if err = cmp.Or(err, json.Unmarshal(definition, &s.Definition), json.Unmarshal(recipients, &s.To)); err != nil {
		return nil, err
	}
	if s.plan, err = s.parse(); err != nil {
		return nil, err
	}
	// A period starts where the last ended, even if the rules of its zone have changed since.
	s.Next.From, s.Next.To = s.Next.From.UTC(), s.plan.periodOf(s.Next.From).To
	s.Next.DueAt, s.CreatedAt = s.Next.To.Add(s.plan.grace), s.CreatedAt.UTC()
	return s, nil
}

// whose returns the key whose schedules p may manage, or "" for all.
func whose(p *auth.Principal) (string, error) {
	const managing = "managing report schedules without admin"
	if p.Administer(managing) == nil {
		return "", nil
	}
	return p.KeyID, cmp.Or(p.Require(auth.Export, managing), p.RequireKey(managing))
}

// Get returns a schedule that p may manage.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id uuid.UUID) (*Schedule, error) {
	maker, err := whose(p)
	if err != nil {
		return nil, err
	}
	return scanSchedule(s.Store.Pool().QueryRow(ctx, selectOne, p.EventsLog(), maker, id))
}

// List returns a page of the schedules that p may manage.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	maker, err := whose(p)
	if err != nil {
		return listing.Page{}, err
	}
	return schedules.Page(ctx, s.Store, p, rawQuery, p.EventsLog(), maker)
}
