package server

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) GetEvent(w http.ResponseWriter, r *http.Request, pathID string) {
	s.withKey(w, r, func(p *auth.Principal) error {
		id, err := parseResourceID(pathID)
		if err != nil {
			return err
		}
		log, projection, err := scope.ParseGet(r.URL.RawQuery)
		if err != nil {
			return err
		}
		batch, err := s.reader.EventsByID(r.Context(), p, log, []uuid.UUID{id}, projection, nil)
		if err != nil {
			return err
		}
		if batch.Purged {
			return problem.New(problem.NotFound, "this key can see no event with id %v; it may have been purged", id)
		} else if len(batch.Missing) > 0 {
			return problem.New(problem.NotFound, "this key can see no event with id %v", id)
		}
		respond(w, http.StatusOK, jsonType, append(batch.Items, '\n'))
		return nil
	})
}

func (s *server) BatchGetEvents(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		log, err := scope.ParseLog(r.URL.RawQuery)
		if err != nil {
			return err
		}
		body, err := readBody(w, r, maxBatchGetBody, jsonType)
		if err != nil {
			return err
		}
		ids, projection, err := parseBatchGet(body)
		if err != nil {
			return err
		}
		return withBuffer(func(buf []byte) ([]byte, error) {
			batch, err := s.reader.EventsByID(r.Context(), p, log, ids, projection, buf)
			if err != nil {
				return nil, err
			}
			buf = appendIDs(append(batch.Items, `],"missing":`...), len(batch.Missing), func(i int) [16]byte { return batch.Missing[i] })
			if batch.Purged {
				buf = append(buf, `,"purged":true`...)
			}
			buf = append(buf, "}\n"...)
			respond(w, http.StatusOK, jsonType, []byte(`{"items":[`), buf)
			return buf, nil
		})
	})
}

const maxBatchGetBody = 1 << 20

func parseBatchGet(body []byte) (ids []uuid.UUID, p event.Projection, err error) {
	var req struct {
		IDs    []string `json:"ids"`
		Fields []string `json:"fields"`
	}
	const shape = `send {"ids": [UUID, …]}, and "fields": [PATH, …] if you want other than the standard fields`
	if err := parseBody(body, &req, shape); err != nil {
		return nil, p, err
	}
	if err := checkIDs(req.IDs, shape); err != nil {
		return nil, p, err
	}

	var faults []problem.Item
	ids = make([]uuid.UUID, len(req.IDs))
	for i, text := range req.IDs {
		if ids[i], err = event.ParseID([]byte(text)); err != nil {
			faults = append(faults, problem.Item{Index: i, Field: "ids", Detail: err.Error()})
		}
	}
	if p, err = event.ParseProjection(req.Fields); err != nil {
		return nil, p, problem.New(problem.InvalidBody, "fields: %v", err)
	}
	return ids, p, problem.OfItems(problem.InvalidBody, faults)
}

// checkIDs refuses the ids of a batch if they are absent or too many.
func checkIDs[T any](ids []T, shape string) error {
	switch {
	case ids == nil:
		return problem.New(problem.InvalidBody, "ids is required; %s", shape)
	case len(ids) > batchget.MaxIDs:
		return problem.New(problem.InvalidBody, "ids has %d items; ask for at most %d at a time", len(ids), batchget.MaxIDs)
	}
	return nil
}
