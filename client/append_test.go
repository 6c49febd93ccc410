package client_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// fakeStore takes events through the server's own parser, all or nothing.
type fakeStore struct {
	loseAnswers int // of this many requests, after storing their events
	proxyLimit  int // bytes, or 0

	mu     sync.Mutex
	ids    []uuid.UUID
	bodies []string
}

func (s *fakeStore) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = append(s.bodies, string(body))
	if s.proxyLimit > 0 && len(body) > s.proxyLimit {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	}
	events, err := event.ParseBatch(body)
	if p, ok := errors.AsType[*problem.Error](err); ok {
		var items []client.ItemError
		for _, item := range p.Items {
			items = append(items, client.ItemError(item))
		}
		refuse(w, http.StatusUnprocessableEntity, string(p.Code), items...)
		return
	}
	ack := client.Appended{Fingerprint: "f"}
	for _, e := range events {
		if ack.IDs = append(ack.IDs, e.ID); slices.Contains(s.ids, e.ID) {
			ack.Duplicates++
		} else {
			s.ids, ack.Accepted = append(s.ids, e.ID), ack.Accepted+1
		}
	}
	if s.loseAnswers--; s.loseAnswers >= 0 {
		panic(http.ErrAbortHandler)
	}
	reply(w, http.StatusOK, ack)
}

func (s *fakeStore) stored() (ids []uuid.UUID, bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ids), slices.Clone(s.bodies)
}

func TestAppendStoresOnceWhenAnswersAreLost(t *testing.T) {
	store := &fakeStore{loseAnswers: 2}
	const free = `{"b":1e400,"a":"\u00e9<","b":2}`
	events := []client.Event{
		{Timestamp: epoch.In(time.FixedZone("", 3601)), ActivityType: "NEW", Context: json.RawMessage(free)},
		{ID: uuid.UUID{1}, Timestamp: epoch, ActivityType: "READ_BACK", Seq: 9, ReceivedAt: epoch},
	}
	ack, err := dial(t, store.serve).Append(t.Context(), events...)
	ids, bodies := store.stored()
	if err != nil || len(ids) != 2 || !slices.Equal(ack.IDs, ids) || ids[1] != events[1].ID || ack.Duplicates != 2 {
		t.Fatalf("Append = %+v, %v; stored %v", ack, err, ids)
	}
	if want := `"timestamp":"2026-03-04T00:00:00Z","activity_type":"NEW","context":` + free; !strings.Contains(bodies[0], want) {
		t.Errorf("sent %s, want %s in it", bodies[0], want)
	}
	if at, _ := event.IDTime(ids[0]); !at.Time().Equal(epoch) || events[0].ID != uuid.Nil || events[1].Seq != 9 {
		t.Errorf("the id has the time %v, and the arguments are now %+v", at, events)
	}
}

func TestAppendGivesItsIDsWhenTheOutcomeIsUnknown(t *testing.T) {
	store := &fakeStore{loseAnswers: 1}
	ack, err := dial(t, store.serve, client.WithRetryBudget(0)).Append(t.Context(), client.Event{Timestamp: epoch, ActivityType: "A"})
	if ids, _ := store.stored(); !errors.Is(err, client.ErrUnavailable) || len(ids) != 1 || !slices.Equal(ack.IDs, ids) {
		t.Errorf("Append = %+v, %v; stored %v", ack, err, ids)
	}
}

func TestAppendRefuses(t *testing.T) {
	id := uuid.UUID{1}
	for name, test := range map[string]struct {
		events []client.Event
		answer any
		want   error
	}{
		"bad free JSON":  {[]client.Event{{Raw: json.RawMessage(`{`)}}, nil, client.ErrInvalid},
		"bad UTF-8":      {[]client.Event{{ActivityType: "\xff"}}, nil, client.ErrInvalid},
		"too many":       {make([]client.Event, event.MaxBatchEvents+1), nil, client.ErrTooLarge},
		"an empty 200":   {[]client.Event{{ID: id}}, object{}, client.ErrProtocol},
		"another id":     {[]client.Event{{ID: id}}, client.Appended{Accepted: 1, IDs: []uuid.UUID{{2}}}, client.ErrProtocol},
		"a short answer": {[]client.Event{{ID: id}}, client.Appended{IDs: []uuid.UUID{id}}, client.ErrProtocol},
	} {
		c := dial(t, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, test.answer) })
		if _, err := c.Append(t.Context(), test.events...); !errors.Is(err, test.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
