package server

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/scope"
)

// listResources answers with a page of resources that change. fetch is given the request's query.
func (s *server) listResources(w http.ResponseWriter, r *http.Request, fetch func(context.Context, *auth.Principal, string) (listing.Page, error)) {
	s.withKey(w, r, func(p *auth.Principal) error {
		page, err := fetch(r.Context(), p, r.URL.RawQuery)
		if err == nil {
			respondPage(w, page)
		}
		return err
	})
}

func respondPage(w http.ResponseWriter, page listing.Page) {
	head := envelope(read.Page{NextCursor: page.NextCursor, Total: page.Total, AsOf: page.AsOf, Fingerprint: page.Fingerprint})
	respond(w, http.StatusOK, jsonType, head, page.Items, []byte("]}\n"))
}

// showResource answers a call that takes no query with the value that do returns.
func (s *server) showResource(w http.ResponseWriter, r *http.Request, status int, do func(*auth.Principal) (any, error)) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		value, err := do(p)
		if err != nil {
			return err
		}
		return respondJSON(w, status, value)
	})
}

// showByID is showResource for a call with a UUID in its path and no body. It refuses a body, whose sender may
// believe that it narrows the call.
func (s *server) showByID(w http.ResponseWriter, r *http.Request, pathID string, do func(*auth.Principal, uuid.UUID) (any, error)) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) {
		id, err := parseResourceID(pathID)
		if err == nil && r.ContentLength != 0 {
			err = readResource(w, r, &struct{}{}, "this call takes none")
		}
		if err != nil {
			return nil, err
		}
		return do(p, id)
	})
}

func parseResourceID(text string) (uuid.UUID, error) {
	id, err := event.ParseID([]byte(text))
	if err != nil {
		err = problem.New(problem.InvalidParameter, "id %v", err)
	}
	return id, err
}

// maxResourceBody leaves a resource room in its record in the system log, however it is escaped there.
const maxResourceBody = 128 << 10

// readResource reads a small body of strict JSON. shape is as for [parseBody].
func readResource(w http.ResponseWriter, r *http.Request, into any, shape string) error {
	body, err := readBody(w, r, 1<<20, jsonType)
	if err != nil {
		return err
	} else if len(body) > maxResourceBody {
		return problem.New(problem.TooLarge, "the body is larger than %d KiB; give fewer values", maxResourceBody>>10)
	}
	return parseBody(body, into, shape)
}
