package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Spool keeps events for a server that will have them later.
type Spool interface {
	// Append stores all of the events or none, durably. It returns how many were new to it, and the ids of the
	// duplicates whose restricted values it did not compare for this caller.
	Append(ctx context.Context, caller string, events []event.Event) (accepted int, notCompared []uuid.UUID, err error)
}

// An agent answers POST /v1/events as a server does, at a site that may be cut off from all of them.
type agent struct {
	*Front
	spool Spool
	keys  map[[sha256.Size]byte]bool
}

// NewAgent returns the handler of a remote site, which takes events from the holders of some keys. It sends
// a browser on to the web page at home.
func NewAgent(front *Front, spool Spool, keys []string, home string) http.Handler {
	a := &agent{Front: front, spool: spool, keys: map[[sha256.Size]byte]bool{}}
	for _, key := range keys {
		a.keys[sha256.Sum256([]byte(key))] = true
	}
	router := front.newRouter()
	router.Post("/v1/events", a.appendEvents)
	router.Get("/healthz", a.GetHealth)
	router.Get("/readyz", a.readiness)
	router.Method(http.MethodGet, "/", http.RedirectHandler(home, http.StatusFound))
	// Not not_found, by which a client would take an event that it asked for to be absent.
	elsewhere := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", http.MethodPost)
		a.fail(w, r, problem.New(problem.MethodNotAllowed, "this is an agent, which only takes POST /v1/events; ask a server"))
	}
	router.NotFound(elsewhere)
	router.MethodNotAllowed(elsewhere)
	return router
}

func (a *agent) appendEvents(w http.ResponseWriter, r *http.Request) {
	token, err := bearer(r)
	hash := sha256.Sum256([]byte(token))
	if err == nil && !a.keys[hash] {
		err = problem.New(problem.Unauthorized, "this agent does not take that key; it takes those in its AUDITAPI_AGENT_KEYS, or else its AUDITAPI_KEY")
	}
	if err != nil {
		a.fail(w, r, err)
		return
	}
	a.admit(w, r, admit.Holder{Lane: admit.Ingest}, func() error {
		events, err := readEvents(w, r)
		if err != nil {
			return err
		}
		accepted, notCompared, err := a.spool.Append(r.Context(), hex.EncodeToString(hash[:4]), events)
		if err != nil {
			return err
		}
		metric.EventsAccepted.Add(float64(accepted))
		metric.EventsDuplicated.Add(float64(len(events) - accepted))
		// No log has the events yet, so the receipt names no snapshot.
		receipt := fmt.Appendf(nil, `{"accepted":%d,"duplicates":%d,"ids":`, accepted, len(events)-accepted)
		receipt = appendIDs(receipt, len(events), func(i int) [16]byte { return events[i].ID })
		respond(w, http.StatusOK, jsonType, endReceipt(receipt, notCompared))
		return nil
	})
}

// readiness does not depend on any server.
func (a *agent) readiness(w http.ResponseWriter, r *http.Request) {
	if err := a.ready("the spool or its disk"); err != nil {
		a.fail(w, r, err)
		return
	}
	a.GetHealth(w, r)
}
