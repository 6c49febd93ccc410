package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
)

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

// mustFail requires every way to walk read to end in want, with nothing to show.
func mustFail[T any](t *testing.T, read client.CompletenessRead[T], want error, cause string) {
	t.Helper()
	check := func(how string, receipt client.Receipt, err error) {
		t.Helper()
		if !errors.Is(err, want) || !strings.Contains(err.Error(), cause) || receipt != (client.Receipt{}) {
			t.Errorf("%s = %+v, %v; want %q, because %s", how, receipt, err, want, cause)
		}
	}
	all, err := read.All(t.Context())
	check("All", client.Receipt{}, err)
	if !panics(func() { all.Items() }) || !panics(func() { all.Receipt() }) {
		t.Error("All gave a result beside its error")
	}
	receipt, err := read.Each(t.Context(), ignore)
	check("Each", receipt, err)

	// A job that crashes after every batch must see the same.
	var saved client.Position
	for err = errCrash; errors.Is(err, errCrash); {
		receipt, err = read.Batches(t.Context(), saved, func(_ []T, next client.Position) error {
			saved = stored(t, next)
			return errCrash
		})
	}
	check("Batches", receipt, err)
}

func TestServersThatLie(t *testing.T) {
	// The log has 10 events, and the pages start at offsets 0, 4 and 8.
	set := func(name string, value any) func(object, []client.Event) {
		return func(page object, _ []client.Event) { page[name] = value }
	}
	drop := func(name string) func(object, []client.Event) {
		return func(page object, _ []client.Event) { delete(page, name) }
	}
	tests := []struct {
		name   string
		offset int
		lie    func(page object, before []client.Event)
		want   error
		cause  string
	}{
		{"no total", 0, drop("total_in_scope"), client.ErrIncomplete, "no total_in_scope"},
		{"no total later", 8, set("total_in_scope", nil), client.ErrIncomplete, "no total_in_scope"},
		{"negative total", 0, set("total_in_scope", -1), client.ErrIncomplete, "total_in_scope is -1"},
		{"changed total", 4, set("total_in_scope", 11), client.ErrIncomplete, "from 10 to 11"},
		{"changed as_of", 4, set("as_of", 11), client.ErrIncomplete, "as_of changed"},
		{"changed fingerprint", 8, set("fingerprint", "other"), client.ErrIncomplete, "fingerprint changed"},
		{"short walk", 4, set("next_cursor", nil), client.ErrIncomplete, "after 8 of 10"},
		{"skipped item", 4, func(p object, _ []client.Event) { p["items"] = items(p)[1:] }, client.ErrIncomplete, "after 9 of 10"},
		{"too many", 8, func(p object, _ []client.Event) {
			p["items"] = append(items(p), client.Event{ID: items(p)[0].ID, Seq: 1, Timestamp: epoch.Add(-time.Hour)})
		}, client.ErrIncomplete, "11 items came"},
		{"cursor after the end", 8, set("next_cursor", "10 10"), client.ErrIncomplete, "goes on after all 10"},
		{"repeated item", 4, func(p object, _ []client.Event) { items(p)[2] = items(p)[1] }, client.ErrIncomplete, "item 7 repeats"},
		{"repeated across pages", 4, func(p object, before []client.Event) { items(p)[0] = before[3] }, client.ErrIncomplete, "item 5 repeats"},
		{"out of order", 0, func(p object, _ []client.Event) {
			items(p)[1], items(p)[2] = items(p)[2], items(p)[1]
		}, client.ErrIncomplete, "item 3 is out of order"},
		{"out of order across pages", 8, func(p object, before []client.Event) { items(p)[0] = before[0] }, client.ErrIncomplete, "item 9 is out of order"},
		{"looping cursor", 4, set("next_cursor", "10 4"), client.ErrIncomplete, "cursor came twice"},
		{"cursor back to the start", 4, set("next_cursor", "10 0"), client.ErrIncomplete, "item"},
		{"empty page with a cursor", 4, set("items", []int{}), client.ErrIncomplete, "empty page"},
		{"event above as_of", 4, func(p object, _ []client.Event) { items(p)[0].Seq = 11 }, client.ErrIncomplete, "outside the snapshot"},
		{"purged", 0, set("purged", true), client.ErrPurged, "incomplete read"},
		{"purged later", 8, set("purged", true), client.ErrPurged, "incomplete read"},
		{"no items", 4, drop("items"), client.ErrProtocol, "lacks items"},
		{"no cursor", 8, drop("next_cursor"), client.ErrProtocol, "lacks items"},
		{"no as_of", 0, drop("as_of"), client.ErrProtocol, "lacks items"},
		{"no fingerprint", 0, drop("fingerprint"), client.ErrProtocol, "lacks items"},
		{"total as text", 0, set("total_in_scope", "10"), client.ErrProtocol, "not an integer"},
		{"purged as text", 0, set("purged", "true"), client.ErrProtocol, "not true or false"},
		{"null item", 4, set("items", []any{nil}), client.ErrProtocol, "lacks an id"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			log := newLog(10)
			log.lie = func(page object, offset int) {
				if offset == test.offset {
					test.lie(page, log.matches(log.queries[0], 10)[max(offset-4, 0):])
				}
			}
			c := dial(t, log.serve)
			mustFail(t, c.Events(client.Scope{}, client.WithPageSize(4)), test.want, test.cause)
			mustFail(t, c.RawEvents(client.Scope{}, client.WithPageSize(4)), test.want, test.cause)
		})
	}
}

func TestServerThatIgnoresTheScope(t *testing.T) {
	log := newLog(10)
	c := dial(t, func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = "limit=200&sort=" + r.URL.Query().Get("sort")
		log.serve(w, r)
	})
	mustFail(t, c.Events(client.Scope{AsOf: new(int64(0))}), client.ErrIncomplete, "pins 0")
	for _, scope := range []client.Scope{{From: epoch.Add(3 * time.Second)}, {To: epoch.Add(3 * time.Second)}, {AfterSeq: 1}} {
		mustFail(t, c.Events(scope), client.ErrIncomplete, "outside the snapshot or the scope")
	}
}

func TestCountThatLies(t *testing.T) {
	for name, value := range (object{"total_in_scope": nil, "next_cursor": nil, "purged": true}) {
		log := newLog(3)
		log.lie = func(page object, _ int) { page[name] = value }
		if n, err := dial(t, log.serve).Events(client.Scope{}).Count(t.Context()); n != 0 || !errors.Is(err, client.ErrIncomplete) {
			t.Errorf("with %s=%v, Count = %d, %v", name, value, n, err)
		}
	}
}

// A body is cut at every byte, both where HTTP shows it and where a proxy has hidden it.
func TestCutBody(t *testing.T) {
	recorder := httptest.NewRecorder()
	newLog(2).serve(recorder, httptest.NewRequest(http.MethodGet, "/?limit=2&sort=-timestamp", nil))
	whole := strings.TrimSpace(recorder.Body.String())
	c := dial(t, func(w http.ResponseWriter, r *http.Request) {
		cut, _ := strconv.Atoi(r.FormValue("entity_id"))
		if r.FormValue("entity_type") == "shown" {
			w.Header().Set("Content-Length", strconv.Itoa(len(whole)))
		}
		_, _ = io.WriteString(w, whole[:cut])
	}, client.WithRetryBudget(0))
	read := func(how string, cut int) client.CompletenessRead[client.Event] {
		return c.Events(client.Scope{EntityType: []string{how}, EntityID: []string{strconv.Itoa(cut)}})
	}
	for cut := range len(whole) {
		mustFail(t, read("hidden", cut), client.ErrUnavailable, "cut short")
	}
	mustFail(t, read("shown", len(whole)/2), client.ErrUnavailable, "cut short")
	if _, err := read("shown", len(whole)).All(t.Context()); err != nil {
		t.Errorf("the uncut body: %v", err)
	}
}

func TestEndlessBody(t *testing.T) {
	c := dial(t, func(w http.ResponseWriter, _ *http.Request) {
		for spaces := strings.Repeat(" ", 1<<16); ; {
			if _, err := io.WriteString(w, spaces); err != nil {
				return
			}
		}
	})
	if _, err := c.Events(client.Scope{}).Count(t.Context()); !errors.Is(err, client.ErrProtocol) {
		t.Errorf("Count: %v", err)
	}
}
