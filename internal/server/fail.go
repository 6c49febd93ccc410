package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
)

var statuses = map[problem.Code]int{
	problem.InvalidParameter:   http.StatusBadRequest,
	problem.InvalidCursor:      http.StatusBadRequest,
	problem.Unauthorized:       http.StatusUnauthorized,
	problem.Forbidden:          http.StatusForbidden,
	problem.OutsidePin:         http.StatusForbidden,
	problem.NotFound:           http.StatusNotFound,
	problem.MethodNotAllowed:   http.StatusMethodNotAllowed,
	problem.IDConflict:         http.StatusConflict,
	problem.Conflict:           http.StatusConflict,
	problem.NotReady:           http.StatusConflict,
	problem.Held:               http.StatusConflict,
	problem.LogRewound:         http.StatusGone,
	problem.Purged:             http.StatusGone,
	problem.Erased:             http.StatusGone,
	problem.Expired:            http.StatusGone,
	problem.PreconditionFailed: http.StatusPreconditionFailed,
	problem.BadRange:           http.StatusRequestedRangeNotSatisfiable,
	problem.TooManyRequests:    http.StatusTooManyRequests,
	problem.StorageFull:        http.StatusServiceUnavailable,
	problem.TooLarge:           http.StatusRequestEntityTooLarge,
	problem.UnsupportedMedia:   http.StatusUnsupportedMediaType,
	problem.InvalidBody:        http.StatusUnprocessableEntity,
	problem.IncompleteRead:     http.StatusInternalServerError,
	problem.Internal:           http.StatusInternalServerError,
	problem.Unavailable:        http.StatusServiceUnavailable,
}

// problemOf returns what a caller may be told of an error.
func problemOf(ctx context.Context, err error) *problem.Error {
	if p, ok := errors.AsType[*problem.Error](errors.Join(err, context.Cause(ctx))); ok {
		return p
	}
	switch {
	case pg.IsFull(err):
		return &problem.Error{Code: problem.StorageFull, Detail: "the database's disk is full. What was acknowledged is safe; " +
			"tell the operator, and try again later, sending events with the same ids"}
	case pg.IsUnavailable(err), ctx.Err() != nil:
		return &problem.Error{Code: problem.Unavailable, Detail: "the database did not complete the request; try again. " +
			"Events may or may not have been stored, so send them again with the same ids"}
	}
	return &problem.Error{Code: problem.Internal, Detail: "the server failed; its log says why, under this answer's X-Request-Id"}
}

// statusHungUp stands in metrics and logs for the answer that a caller did not wait for.
const statusHungUp = 499

// fail answers with an error. Only the text of a problem reaches the caller. If an answer has begun, fail
// cuts the connection, so that the caller cannot take a part for the whole.
func (f *Front) fail(w http.ResponseWriter, r *http.Request, err error) {
	x, p := exchangeOf(w), problemOf(r.Context(), err)
	status, begun := statuses[p.Code], x.status != 0
	switch p.Code {
	case problem.IncompleteRead:
		metric.TripwireFailures.Inc()
	case problem.StorageFull:
		f.fullAt.Store(time.Now().Unix())
	}
	if errors.Is(context.Cause(r.Context()), context.Canceled) {
		x.status = statusHungUp
	} else if begun || status >= http.StatusInternalServerError && !errors.Is(err, admit.ErrBusy) { // overload would flood the log
		f.log.ErrorContext(r.Context(), "request failed", x.describe(r, "status", status, "code", p.Code, "error", err)...)
	}
	if begun {
		panic(http.ErrAbortHandler)
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
		x.discardBody(r)
	}

	body := api.Problem{Status: status, Title: http.StatusText(status), Code: string(p.Code), Detail: p.Detail, Position: p.Position}
	for _, item := range p.Items {
		body.Errors = append(body.Errors, api.ItemError{Index: item.Index, Field: item.Field, Detail: item.Detail})
	}
	text, _ := json.Marshal(body, jsontext.AllowInvalidUTF8(true)) // strings and numbers cannot fail
	respond(w, status, "application/problem+json", append(text, '\n'))
}
