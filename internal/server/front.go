package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// Settings bound what callers can cost a server.
type Settings struct {
	Memory         int           // bytes that the whole process keeps under
	QueueTimeout   time.Duration // for each wait at the gate
	RequestTimeout time.Duration // for the work before an answer begins
	StallTimeout   time.Duration // for each step of an upload or a download
	DrainDelay     time.Duration // for which a server that is told to stop still takes requests
	LogRequests    bool
}

// A Front is what stands between connections and handlers: limits, request ids, logs and metrics.
type Front struct {
	Gate *admit.Gate

	settings Settings
	log      *slog.Logger
	draining atomic.Bool
	fullAt   atomic.Int64 // when a request last found the disk full, in Unix seconds
}

// NewFront returns a Front that runs so many queries at once. It gives requests seven sixteenths of the memory;
// the rest is for connections, caches, background work and garbage.
func NewFront(log *slog.Logger, s Settings, turns int) *Front {
	return &Front{settings: s, log: log, Gate: admit.NewGate(admit.Limits{
		Seats: s.connections() / 2, Streams: s.Memory / 32, Bodies: s.Memory / 32 * 5, Body: event.MaxBatchBytes,
		Turns: turns, Memory: s.Memory / 4, Patience: s.QueueTimeout,
	})}
}

func (s Settings) connections() int { return s.Memory / (256 << 10) }

// newRouter returns a router whose handlers may call [Front.admit].
func (f *Front) newRouter() *chi.Mux {
	router := chi.NewRouter()
	router.Use(f.observe)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		f.fail(w, r, problem.New(problem.NotFound, "there is no such path; /openapi.yaml lists them"))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		f.fail(w, r, problem.New(problem.MethodNotAllowed, "this path does not take that method; see the Allow header"))
	})
	return router
}

// admit runs the handler of a caller whose key is valid, once there is room, and answers with its error if
// it has one. A handler that runs short of memory is run again, so it must read before it changes anything,
// or else call [admit.Prepay].
func (f *Front) admit(w http.ResponseWriter, r *http.Request, h admit.Holder, handle func() error) {
	x, seats := exchangeOf(w), 1
	if x.conn != nil {
		x.conn.keyed.Store(true)
		seats += x.conn.header / shortHeader
	}
	x.tenant, x.timeout = h.Tenant, time.AfterFunc(f.settings.RequestTimeout, x.expire)
	defer x.timeout.Stop()
	err := f.Gate.Run(r.Context(), &x.ticket, h, seats, func() error {
		err := handle()
		if p, ok := errors.AsType[*problem.Error](err); ok && len(p.Items) > 0 { // a long answer, which must stay within the ticket
			f.fail(w, r, err)
			return nil
		}
		return err
	})
	if err != nil {
		f.fail(w, r, err)
	}
}

const drainTime = 20 * time.Second

// Serve answers requests until ctx ends, and then lets those in progress finish. It speaks HTTP/1.1 alone,
// in which a connection has one request at a time, so that a limit on connections is one on requests too.
func (f *Front) Serve(ctx context.Context, socket net.Listener, handler http.Handler) error {
	listener := newListener(socket, f.settings)
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: f.settings.StallTimeout,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(f.log.Handler(), slog.LevelWarn),
		ConnState:         listener.track,
		ConnContext:       func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	f.draining.Store(true)
	time.Sleep(f.settings.DrainDelay)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	listener.closeUnused()
	if err := server.Shutdown(ctx); err != nil {
		return fmt.Errorf("requests were cut short after %v: %w", drainTime, err)
	}
	return nil
}
