package server

import (
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

const jsonType = "application/json"

// respond sends a whole answer. With its length stated, a client can tell when it has been cut.
func respond(w http.ResponseWriter, status int, contentType string, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = []string{contentType}, []string{strconv.Itoa(length)}
	header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // nobody is left to tell
	}
}

// respondJSON sends a value as the whole answer.
func respondJSON(w http.ResponseWriter, status int, value any) error {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		respond(w, status, jsonType, append(text, '\n'))
	}
	return err
}

var noStore, noSniff = []string{"no-store"}, []string{"nosniff"}

// answers holds memory in which to write items.
var answers = sync.Pool{New: func() any { return new([]byte) }}

// withBuffer lends use a buffer, and keeps the one that it returns unless that has grown large.
func withBuffer(use func([]byte) ([]byte, error)) error {
	kept, _ := answers.Get().(*[]byte)
	defer answers.Put(kept)
	buf, err := use(*kept)
	if err == nil && cap(buf) <= 1<<20 {
		*kept = buf[:0]
	}
	return err
}

var statuses = map[problem.Code]int{
	problem.InvalidParameter: http.StatusBadRequest,
	problem.InvalidCursor:    http.StatusBadRequest,
	problem.Unauthorized:     http.StatusUnauthorized,
	problem.Forbidden:        http.StatusForbidden,
	problem.OutsidePin:       http.StatusForbidden,
	problem.NotFound:         http.StatusNotFound,
	problem.MethodNotAllowed: http.StatusMethodNotAllowed,
	problem.IDConflict:       http.StatusConflict,
	problem.Conflict:         http.StatusConflict,
	problem.NotReady:         http.StatusConflict,
	problem.Held:             http.StatusConflict,
	problem.LogRewound:       http.StatusGone,
	problem.Purged:           http.StatusGone,
	problem.Expired:          http.StatusGone,
	problem.TooManyRequests:  http.StatusTooManyRequests,
	problem.StorageFull:      http.StatusServiceUnavailable,
	problem.TooLarge:         http.StatusRequestEntityTooLarge,
	problem.UnsupportedMedia: http.StatusUnsupportedMediaType,
	problem.InvalidBody:      http.StatusUnprocessableEntity,
	problem.IncompleteRead:   http.StatusInternalServerError,
	problem.Internal:         http.StatusInternalServerError,
	problem.Unavailable:      http.StatusServiceUnavailable,
}

// fail answers with an error. Only the text of a problem reaches the caller.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p, ok := errors.AsType[*problem.Error](err)
	switch {
	case ok:
	case errors.Is(err, store.ErrUnavailable):
		p = &problem.Error{Code: problem.Unavailable, Detail: "the database did not complete the request; try again. " +
			"Events may or may not have been stored, so send them again with the same ids"}
	default:
		p = &problem.Error{Code: problem.Internal, Detail: "the server failed; its log says why"}
	}
	status := statuses[p.Code]
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.log.ErrorContext(r.Context(), "request failed", "method", r.Method, "path", r.URL.Path, "status", status, "error", err)
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}

	body := api.Problem{Status: status, Title: http.StatusText(status), Code: string(p.Code), Detail: p.Detail}
	for _, item := range p.Items {
		body.Errors = append(body.Errors, api.ItemError{Index: item.Index, Field: item.Field, Detail: item.Detail})
	}
	text, _ := json.Marshal(body, jsontext.AllowInvalidUTF8(true)) // strings and numbers cannot fail
	respond(w, status, "application/problem+json", append(text, '\n'))
}
