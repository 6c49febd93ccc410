package server

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) ListEntities(w http.ResponseWriter, r *http.Request) {
	s.list(w, r, scope.ParseEntities, s.reader.Subjects)
}

func (s *server) ListFlows(w http.ResponseWriter, r *http.Request) {
	s.list(w, r, scope.ParseFlows, s.reader.Subjects)
}

func (s *server) GetFlowTree(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, _ []byte) ([]byte, error) {
		req, asked, err := scope.ParseTree(r.URL.RawQuery)
		if err != nil {
			return nil, err
		}
		return s.reader.Tree(r.Context(), p, req, asked)
	})
}

func (s *server) GetEventStats(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, buf []byte) ([]byte, error) {
		req, breakdown, err := scope.ParseEventStats(r.URL.RawQuery, time.Now())
		if err != nil {
			return nil, err
		}
		return s.reader.EventStats(r.Context(), p, req, breakdown, buf)
	})
}

func (s *server) GetFlowStats(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, _ []byte) ([]byte, error) {
		req, groupBy, err := scope.ParseFlowStats(r.URL.RawQuery, time.Now())
		if err != nil {
			return nil, err
		}
		return s.reader.FlowStats(r.Context(), p, req, groupBy)
	})
}

func (s *server) GetChangeStats(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, _ []byte) ([]byte, error) {
		req, err := scope.ParseChangeStats(r.URL.RawQuery, time.Now())
		if err != nil {
			return nil, err
		}
		return s.reader.ChangeStats(r.Context(), p, req)
	})
}

func (s *server) BatchGetEntities(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, func(p *auth.Principal, _ []byte) ([]byte, error) {
		log, err := scope.ParseLog(r.URL.RawQuery)
		if err != nil {
			return nil, err
		}
		body, err := readBody(w, r, maxEntitiesBody, jsonType)
		if err != nil {
			return nil, err
		}
		req, entities, err := parseEntityBatch(log, body)
		if err != nil {
			return nil, err
		}
		return s.reader.Latest(r.Context(), p, req, entities)
	})
}

// maxEntitiesBody has room for as many entities as a batch may have, with the longest types and ids.
const maxEntitiesBody = 8 << 20

func parseEntityBatch(log string, body []byte) (*scope.Request, []insight.Subject, error) {
	var asked struct {
		IDs []struct {
			Type string  `json:"type"`
			ID   *string `json:"id"`
		} `json:"ids"`
		To           *string  `json:"to"`
		AsOf         *int64   `json:"as_of"`
		Fingerprint  *string  `json:"fingerprint"`
		RetainedOnly bool     `json:"retained_only"`
		Fields       []string `json:"fields"`
	}
	const shape = `send {"ids": [{"type": TYPE, "id": ID}, …]}, and any of "to", "as_of", "fingerprint", "retained_only" and "fields"`
	if err := parseBody(body, &asked, shape); err != nil {
		return nil, nil, err
	}
	if err := checkIDs(asked.IDs, shape); err != nil {
		return nil, nil, err
	}
	params := url.Values{"retained_only": {strconv.FormatBool(asked.RetainedOnly)}}
	for name, value := range map[string]*string{"to": asked.To, "fingerprint": asked.Fingerprint} {
		if value != nil {
			params.Set(name, *value)
		}
	}
	if asked.AsOf != nil {
		params.Set("as_of", strconv.FormatInt(*asked.AsOf, 10))
	}
	req, err := scope.ParseMoment(log, params, time.Now())
	if err != nil {
		return nil, nil, scope.Problem(problem.InvalidBody, err)
	}
	for i := range asked.Fields {
		if asked.Fields[i] == "state" {
			asked.Fields[i] = event.EntityAfter.String()
		}
	}
	if req.Projection, err = event.ParseProjection(asked.Fields); err != nil {
		return nil, nil, problem.New(problem.InvalidBody, "fields: %v", err)
	}

	var faults []problem.Item
	entities := make([]insight.Subject, len(asked.IDs))
	for i, entity := range asked.IDs {
		if entity.ID == nil {
			faults = append(faults, problem.Item{Index: i, Field: "id", Detail: "is required"})
		} else {
			entities[i] = insight.Subject{Type: insight.Text(event.Escape(entity.Type)), ID: insight.Text(event.Escape(*entity.ID))}
		}
	}
	return req, entities, problem.OfItems(problem.InvalidBody, faults)
}

// answer responds with the JSON that write returns for the holder of the request's key. It lends write a buffer.
func (s *server) answer(w http.ResponseWriter, r *http.Request, write func(*auth.Principal, []byte) ([]byte, error)) {
	s.withKey(w, r, func(p *auth.Principal) error {
		return withBuffer(func(buf []byte) ([]byte, error) {
			buf, err := write(p, buf)
			if err == nil {
				respond(w, http.StatusOK, jsonType, buf)
			}
			return buf, err
		})
	})
}
