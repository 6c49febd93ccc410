package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/scope"
)

// An extractBody is the part of a body that says what a run or an export is of.
type extractBody struct {
	Resource string        `json:"resource"`
	Scope    scopeBody     `json:"scope"`
	Fields   []string      `json:"fields"`
	Format   export.Format `json:"format"`
}

const extractShape = `send {"resource": "events", "scope": {PARAMETER: VALUE or [VALUE, …], …}, "fields": [PATH, …], "format": "csv"}`

func (b extractBody) request() (report.Request, error) {
	params, err := b.Scope.params()
	return report.Request{Resource: cmp.Or(b.Resource, report.Events), Scope: params, Fields: b.Fields, Format: cmp.Or(b.Format, export.CSV)}, err
}

// A runBody is the part of a body that asks for a run.
type runBody struct {
	extractBody
	ExpiresIn *int64 `json:"expires_in"`
}

func (b runBody) order() (order report.Order, err error) {
	order.Keep = report.DefaultKeep
	if seconds, most := b.ExpiresIn, int64(report.MaxKeep/time.Second); seconds != nil {
		if order.Keep = time.Duration(*seconds) * time.Second; *seconds < 1 || *seconds > most {
			return order, problem.New(problem.InvalidBody, "expires_in must be from 1 to %d seconds", most)
		}
	}
	order.Request, err = b.request()
	return order, err
}

// readExtract reads the body of a request that has no parameters.
func readExtract(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	if err := scope.ParseNone(r.URL.RawQuery); err != nil {
		return err
	}
	body, err := readBody(w, r, limit, jsonType)
	if err != nil {
		return err
	}
	return parseBody(body, into, extractShape)
}

func (s *server) CreateReportRun(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		var body runBody
		if err := readExtract(w, r, 1<<20, &body); err != nil {
			return err
		}
		order, err := body.order()
		if err != nil {
			return err
		}
		if keys := r.Header.Values("Idempotency-Key"); len(keys) > 0 {
			if order.IdempotencyKey = keys[0]; len(keys) > 1 || keys[0] == "" {
				return problem.New(problem.InvalidParameter, "Idempotency-Key must be given once, and not be empty")
			}
		}
		run, err := s.Reports.Create(r.Context(), p, order)
		if err != nil {
			return err
		}
		w.Header().Set("Location", "/v1/report-runs/"+run.ID.String())
		if run.AtOnce() {
			return respondJSON(w, http.StatusCreated, run)
		}
		return respondJSON(w, http.StatusAccepted, run)
	})
}

func (s *server) ListReportRuns(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Reports.List)
}

// withRun is withKey for a request that names a run, and has no parameters.
func (s *server) withRun(w http.ResponseWriter, r *http.Request, pathID string, handle func(*auth.Principal, uuid.UUID) error) {
	s.withKey(w, r, func(p *auth.Principal) error {
		id, err := parseResourceID(pathID)
		if err = cmp.Or(err, scope.ParseNone(r.URL.RawQuery)); err != nil {
			return err
		}
		return handle(p, id)
	})
}

func (s *server) GetReportRun(w http.ResponseWriter, r *http.Request, pathID string) {
	s.showByID(w, r, pathID, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Reports.Get(r.Context(), p, id) })
}

func (s *server) CancelReportRun(w http.ResponseWriter, r *http.Request, pathID string) {
	s.showByID(w, r, pathID, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Reports.Cancel(r.Context(), p, id) })
}

func (s *server) GetReportManifest(w http.ResponseWriter, r *http.Request, pathID string) {
	s.withRun(w, r, pathID, func(p *auth.Principal, id uuid.UUID) error {
		text, err := s.Reports.Manifest(r.Context(), p, id)
		if err == nil {
			respond(w, http.StatusOK, jsonType, text)
		}
		return err
	})
}

const (
	// stepMemory is about what a step of an export holds, besides its rows.
	stepMemory = 24 << 20
	// maxExportBody has room for the indexes of a Parquet file of some hundreds of millions of rows.
	maxExportBody = 32 << 20
)

func (s *server) Export(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		var body struct {
			extractBody
			Cursor  *string  `json:"cursor"`
			Indexes [][]byte `json:"indexes"`
		}
		if err := readExtract(w, r, maxExportBody, &body); err != nil {
			return err
		}
		if err := admit.From(r.Context()).Need(admit.Fold, stepMemory); err != nil {
			return err
		}
		var step manifest.Step
		request, err := body.request()
		switch {
		case err != nil:
		case body.Cursor == nil && body.Indexes == nil:
			step, err = s.Reports.Export(r.Context(), p, request)
		case body.Cursor != nil && body.Resource == "" && body.Scope == nil && body.Fields == nil && body.Format == "":
			step, err = s.Reports.ExportMore(r.Context(), p, *body.Cursor, body.Indexes)
		default:
			err = problem.New(problem.InvalidBody, "send either what the export is of, or a cursor, which stands for that, and any indexes")
		}
		if err != nil {
			return err
		}
		line, err := json.Marshal(step)
		if err == nil {
			respond(w, http.StatusOK, "application/vnd.auditapi.export", append(line, '\n'), step.Data)
		}
		return err
	})
}
