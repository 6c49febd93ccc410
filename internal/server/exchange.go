package server

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/problem"
)

// An exchange is the ResponseWriter that handlers get, and all that the front knows of one request.
type exchange struct {
	http.ResponseWriter
	front  *Front
	conn   *conn // nil unless the request came through [Front.Serve]
	id     [1]string
	tenant string // empty until a key has been checked
	ticket admit.Ticket
	cancel context.CancelCauseFunc
	// timeout, if the request has been admitted, runs while it works or waits and not while its bytes travel.
	timeout *time.Timer

	body     []byte // as it was sent, once that has been read
	asked    bool   // for the body, so the client is sending it
	unzipped int    // bytes that its gunzipped form takes

	status, sent int
	length       int // of an answer that is in memory whole
}

func exchangeOf(w http.ResponseWriter) *exchange {
	x, _ := w.(*exchange)
	return x
}

// observe gives each request an id, and counts it when it ends.
func (f *Front) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		x := &exchange{ResponseWriter: w, front: f, cancel: cancel}
		x.conn, _ = ctx.Value(connKey{}).(*conn)
		x.id[0] = hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), rand.Uint64()))
		w.Header()["X-Request-Id"] = x.id[:]
		if r.ContentLength != 0 { // net/http waits for a body that nobody has read
			x.awaitBytes()
		}
		r = r.WithContext(admit.With(ctx, &x.ticket))
		defer func() {
			took, route := time.Since(began), routeOf(r)
			metric.Requests.WithLabelValues(route, strconv.Itoa(x.status)).Inc()
			metric.RequestSeconds.WithLabelValues(route).Observe(took.Seconds())
			metric.AnswerBytes.Add(float64(x.sent))
			if f.settings.LogRequests {
				f.log.InfoContext(ctx, "request", x.describe(r, "status", x.status, "bytes", x.sent, "took", took)...)
			}
		}()
		next.ServeHTTP(x, r)
	})
}

// routeOf returns the request's method and the pattern that it matched. Neither is text of the caller's choosing.
func routeOf(r *http.Request) string {
	if patterns := chi.RouteContext(r.Context()).RoutePatterns; len(patterns) > 0 {
		return r.Method + " " + patterns[0]
	}
	return "other"
}

// describe returns what a log may say of a request, and then more. That is never its path, query or headers.
func (x *exchange) describe(r *http.Request, more ...any) []any {
	return append([]any{"request_id", x.id[0], "route", routeOf(r), "tenant", x.tenant}, more...)
}

func (x *exchange) expire() {
	x.cancel(problem.New(problem.Unavailable, "the request was stopped after %v. Narrow a read's scope, or use a report run; "+
		"send events again with the same ids, as they may or may not have been stored", x.front.settings.RequestTimeout))
}

// awaitBytes gives the client one stall timeout in which to send more of its body.
func (x *exchange) awaitBytes() {
	_ = http.NewResponseController(x.ResponseWriter).SetReadDeadline(time.Now().Add(x.front.settings.StallTimeout)) // if it is closed, Read says so
}

func (x *exchange) WriteHeader(status int) {
	if x.status == 0 {
		x.status = status
	}
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) {
	if x.status == 0 {
		x.status = http.StatusOK
	}
	if x.sent == 0 && x.timeout != nil { // the work is over, and the rest goes at the client's pace
		x.timeout.Stop()
		x.ticket.Answer(max(len(p), x.length))
	}
	n, err := x.ResponseWriter.Write(p)
	x.sent += n
	return n, err
}

// Unwrap is for [http.ResponseController].
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }
