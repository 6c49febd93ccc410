package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// The statuses of a run.
const (
	Queued    = "queued"
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
	Canceled  = "canceled"
)

// A Run is a report run as the API shows it.
type Run struct {
	ID     uuid.UUID `json:"id"`
	Status string    `json:"status"`
	summary
	RowsDone   int64      `json:"rows_done"`
	Bytes      *int64     `json:"bytes,omitzero"`
	SHA256     *string    `json:"sha256,omitzero"`
	Error      *Failure   `json:"error,omitzero"`
	CreatedBy  string     `json:"created_by"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitzero"`
	ExpiresAt  *time.Time `json:"expires_at,omitzero"`
}

// A summary is what never changes of a run. Its scope has no restricted value.
type summary struct {
	Request
	AsOf        int64  `json:"as_of"`
	Fingerprint string `json:"fingerprint"`
	Purged      bool   `json:"purged,omitzero"`
	Unjudged    int64  `json:"unjudged,omitzero"`
	RowsTotal   int64  `json:"rows_total"`
}

// A Failure says why a run failed, or why its result was destroyed.
type Failure struct {
	Code   problem.Code `json:"code"`
	Detail string       `json:"detail"`
}

const runColumns = `id, status, summary, rows_done, bytes, sha256, failure, created_at, finished_at, expires_at, maker`

// scanRun reads runColumns, and then any others.
func scanRun(row pgx.Row, others ...any) (r Run, err error) {
	var summary, failure, maker []byte
	into := []any{&r.ID, &r.Status, &summary, &r.RowsDone, &r.Bytes, &r.SHA256, &failure, &r.CreatedAt, &r.FinishedAt, &r.ExpiresAt, &maker}
	if err = row.Scan(append(into, others...)...); err != nil {
		return r, err
	}
	for _, t := range [...]*time.Time{&r.CreatedAt, r.FinishedAt, r.ExpiresAt} {
		if t != nil {
			*t = t.UTC()
		}
	}
	if failure != nil {
		err = json.Unmarshal(failure, &r.Error)
	}
	var party ingest.Party
	err = cmp.Or(err, json.Unmarshal(maker, &party), json.Unmarshal(summary, &r.summary))
	r.CreatedBy = party.Name()
	return r, err
}

// visible selects the runs of log $1 that a key with the pin $2 may see: all of them if it has none, and
// otherwise those made under the same pin.
const visible = `report_runs WHERE log = $1 AND $2::bytea IN ('', pin)`

// pinOf returns a hash of p's pin, or no bytes if it has none. It fails unless p may use runs at all.
func pinOf(p *auth.Principal) ([]byte, error) {
	if err := p.Require(auth.Export, "using report runs"); err != nil || len(p.Pin()) == 0 {
		return []byte{}, err
	}
	h := sha256.New()
	for _, f := range p.Pin() {
		fmt.Fprintf(h, "%q%q", f.Name, f.Values)
	}
	return h.Sum(nil), nil
}

// A stored run also has what the API does not show.
type stored struct {
	Run
	state   []byte
	expired bool
}

// find returns a run, if p has the pin and the permissions that making it would take.
func (s *Service) find(ctx context.Context, p *auth.Principal, id uuid.UUID) (r stored, err error) {
	pin, err := pinOf(p)
	if err != nil {
		return r, err
	}
	var needs []auth.Permission
	r.Run, err = scanRun(s.Store.Pool().QueryRow(ctx, `
		SELECT `+runColumns+`, needs, state, coalesce(expires_at <= now(), false) FROM `+visible+` AND id = $3`,
		p.EventsLog(), pin, id), &needs, &r.state, &r.expired)
	if errors.Is(err, pgx.ErrNoRows) {
		return r, problem.New(problem.NotFound, "this key can see no report run with id %v", id)
	}
	for _, need := range needs {
		err = cmp.Or(err, p.Require(need, "this report run"))
	}
	return r, err
}

// Get returns a run.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id uuid.UUID) (Run, error) {
	r, err := s.find(ctx, p, id)
	return r.Run, err
}

var runs = listing.List[Run]{
	Select: runColumns, From: visible + ` AND needs <@ $3::text[]`, Number: "number",
	Scan: func(row pgx.Row) (Run, error) { return scanRun(row) },
	Filters: map[string]listing.Filter{
		"status": {Text: "status", Choices: []string{Queued, Running, Succeeded, Failed, Canceled}, Changes: true},
	},
}

// List returns a page of the runs that p can get.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	pin, err := pinOf(p)
	if err != nil {
		return listing.Page{}, err
	}
	//completeness:ignore the caller asked for one page of the runs
	return runs.Page(ctx, s.Store, p, rawQuery, p.EventsLog(), pin, p.Permissions())
}

// Cancel ends an unfinished run. Canceling it again does nothing.
func (s *Service) Cancel(ctx context.Context, p *auth.Principal, id uuid.UUID) (Run, error) {
	if _, err := s.find(ctx, p, id); err != nil {
		return Run{}, err
	}
	err := s.Store.Transact(ctx, func(tx pgx.Tx) error { return s.abandon(ctx, tx, p, id, Canceled, nil) })
	if err != nil {
		return Run{}, err
	}
	r, err := s.Get(ctx, p, id)
	if err == nil && r.Status != Canceled {
		err = problem.New(problem.Conflict, "the run has %s, so it is too late to cancel it", r.Status)
	}
	return r, err
}

// abandon ends a run without a result, and records that, unless the run has ended already.
func (s *Service) abandon(ctx context.Context, tx pgx.Tx, p *auth.Principal, id uuid.UUID, status string, why *Failure) error {
	ended, err := stop(ctx, tx, p.EventsLog(), id, status, why)
	if ended {
		_, err = s.record(ctx, tx, p, "report_run_"+status, id, why)
	}
	return err
}

// stop is abandon without the record. It takes the run from its worker, and reports whether it was unfinished.
func stop(ctx context.Context, tx pgx.Tx, log store.LogID, id uuid.UUID, status string, why *Failure) (bool, error) {
	tag, err := tx.Exec(ctx, `
		UPDATE report_runs SET status = $3, failure = $4, finished_at = now(), due_at = NULL, lease = NULL, state = NULL
		WHERE log = $1 AND id = $2 AND due_at IS NOT NULL`, log, id, status, why.text())
	if err != nil || tag.RowsAffected() == 0 {
		return false, err
	}
	err = deletePieces(ctx, tx, log, id)
	return err == nil, err
}

// text returns the JSON of f, or nil if there is no failure.
func (f *Failure) text() []byte {
	if f == nil {
		return nil
	}
	text, _ := json.Marshal(f) // two strings cannot fail
	return text
}

func (s *Service) record(ctx context.Context, tx pgx.Tx, p *auth.Principal, activity string, id uuid.UUID, details any) (int64, error) {
	return s.Auth.Record(ctx, tx, p, activity, resource(id), details)
}

func resource(id uuid.UUID) *ingest.Resource {
	return &ingest.Resource{Type: "report_run", ID: id.String()}
}
