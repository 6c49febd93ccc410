package client_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

const testKey = "key-0123456789abcdef"

var epoch = time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)

// dial returns a client of handler, over real HTTP. Its retries outlast a slow machine.
func dial(t *testing.T, handler http.HandlerFunc, options ...client.Option) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, testKey, append([]client.Option{client.WithRetryBudget(time.Minute)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// object is a JSON object. It marshals in the order of its keys, so a page's
// items come before its cursor and total.
type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func refuse(w http.ResponseWriter, status int, code string, items ...client.ItemError) {
	reply(w, status, client.Error{Status: status, Code: code, Detail: "the cause of " + code, Items: items})
}

// fakeLog is an honest list of events, unless lie says otherwise.
type fakeLog struct {
	// lie may change a page, which starts after offset items, before it is sent.
	lie func(page object, offset int)

	mu      sync.Mutex
	events  []client.Event
	queries []url.Values
}

// newLog has n events, out of time order and with ties.
func newLog(n int) *fakeLog {
	l, random := new(fakeLog), rand.New(rand.NewPCG(1, 2))
	for range n {
		l.add(epoch.Add(time.Duration(random.IntN(n/2+1))*time.Second), "LOGIN")
	}
	return l
}

func (l *fakeLog) add(at time.Time, activity string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	seq := int64(len(l.events) + 1)
	id := event.MakeID(at, [10]byte{8: byte(seq >> 8), 9: byte(seq)})
	l.events = append(l.events, client.Event{ID: id, Timestamp: at, Seq: seq, ActivityType: activity})
}

func (l *fakeLog) requests() []url.Values {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.queries)
}

// matches returns the events of a query up to asOf, in its order.
func (l *fakeLog) matches(q url.Values, asOf int) []client.Event {
	from, fromErr := time.Parse(time.RFC3339, q.Get("from"))
	to, toErr := time.Parse(time.RFC3339, q.Get("to"))
	after, _ := strconv.Atoi(q.Get("after_seq"))
	events := slices.DeleteFunc(append([]client.Event{}, l.events[after:asOf]...), func(e client.Event) bool {
		return fromErr == nil && e.Timestamp.Before(from) || toErr == nil && !e.Timestamp.Before(to) ||
			q.Has("activity_type") && !slices.Contains(q["activity_type"], e.ActivityType)
	})
	if q.Get("sort") != "seq" {
		slices.SortFunc(events, func(a, b client.Event) int {
			return cmp.Or(a.Timestamp.Compare(b.Timestamp), bytes.Compare(a.ID[:], b.ID[:]))
		})
	}
	if q.Get("sort") == "-timestamp" {
		slices.Reverse(events)
	}
	return events
}

func (l *fakeLog) serve(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := r.URL.Query()
	l.queries = append(l.queries, q)
	if mark := cmp.Or(q.Get("as_of"), q.Get("after_seq")); q.Has("fingerprint") && q.Get("fingerprint") != "f"+mark {
		refuse(w, http.StatusGone, "log_rewound")
		return
	}
	asOf, offset := len(l.events), 0
	_, _ = fmt.Sscan(cmp.Or(q.Get("cursor"), q.Get("as_of")), &asOf, &offset) // each keeps its default if absent
	limit, _ := strconv.Atoi(q.Get("limit"))
	events := l.matches(q, asOf)
	end := min(offset+limit, len(events))
	page := object{"items": events[offset:end], "next_cursor": nil, "total_in_scope": len(events), "as_of": asOf, "fingerprint": fmt.Sprint("f", asOf)}
	if end < len(events) {
		page["next_cursor"] = fmt.Sprint(asOf, end)
	}
	if l.lie != nil {
		l.lie(page, offset)
	}
	reply(w, http.StatusOK, page)
}

func items(page object) []client.Event { return page["items"].([]client.Event) }

func idsOf(events []client.Event) []uuid.UUID {
	var ids []uuid.UUID
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

func ignore[T any](T) error { return nil }
