package client_test

import (
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
)

// sent returns the query that EventPage sends, having had the server's parser accept it.
func sent(t *testing.T, s client.Scope, options client.PageOptions) url.Values {
	t.Helper()
	queries := make(chan string, 1)
	c := dial(t, func(w http.ResponseWriter, r *http.Request) {
		queries <- r.URL.RawQuery
		reply(w, http.StatusOK, object{"items": []int{}, "next_cursor": nil, "as_of": 0, "fingerprint": "f"})
	})
	if _, err := c.EventPage(t.Context(), s, options); err != nil {
		t.Fatal(err)
	}
	raw := <-queries
	query, err := url.ParseQuery(raw)
	if _, refused := scope.ParseList(raw, epoch); err != nil || refused != nil {
		t.Fatalf("%s: %v, %v", raw, err, refused)
	}
	return query
}

func TestScopeAsParameters(t *testing.T) {
	const fingerprint, awkward = "AAAAAAAAAAAAAAAAAAAAAAAAAAA", "a,b&c=d;+ %\x00é"
	got := sent(t, client.Scope{
		From: time.Date(2026, 1, 1, 1, 0, 0, 999999999, time.FixedZone("", 3600)), ToText: "today", Timezone: "Asia/Kolkata",
		ActorID: []string{awkward, "u"}, Metadata: map[string][]string{awkward: {"v"}}, RetainedOnly: true, Log: client.LogSystem,
	}.At(client.Receipt{Fingerprint: fingerprint}), client.PageOptions{Fields: []string{"entity", "raw"}, Cursor: "c", SkipTotal: true})
	want := url.Values{
		"from": {"2026-01-01T00:00:00.999999999Z"}, "to": {"today"}, "timezone": {"Asia/Kolkata"}, "actor_id": {awkward, "u"},
		"metadata." + awkward: {"v"}, "retained_only": {"true"}, "log": {"system"}, "as_of": {"0"}, "fingerprint": {fingerprint},
		"fields": {"entity,raw"}, "cursor": {"c"}, "include_total": {"false"}, "limit": {"50"}, "sort": {"-timestamp"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	got = sent(t, client.Scope{Fingerprint: fingerprint}, client.PageOptions{Limit: 7})
	if diff := cmp.Diff(url.Values{"after_seq": {"0"}, "fingerprint": {fingerprint}, "sort": {"seq"}, "limit": {"7"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestScopeHasEveryFilter(t *testing.T) {
	names := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[client.Scope]()) {
		if field.Type != reflect.TypeFor[[]string]() {
			continue
		}
		var s client.Scope
		reflect.ValueOf(&s).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf([]string{"failure"}))
		query := sent(t, s, client.PageOptions{})
		delete(query, "limit")
		delete(query, "sort")
		for name := range query {
			names[name] = strings.EqualFold(strings.ReplaceAll(name, "_", ""), field.Name)
		}
		if len(query) != 1 {
			t.Errorf("%s sends %v", field.Name, query)
		}
	}
	for field := range event.All.Fields() {
		if name := field.Filter(); name != "" && field != event.Metadata && !names[name] {
			t.Errorf("no field of Scope is named for the filter %s and sends it", name)
		}
	}
}

func TestWhatCannotBeExpressedIsNeverSent(t *testing.T) {
	c := dial(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %s", r.URL) }, client.WithRetryBudget(0))
	for cause, s := range map[string]client.Scope{
		"entity_id has no values":   {EntityID: []string{}},
		"actor_id holds an empty":   {ActorID: []string{"u", ""}},
		"metadata.k has no values":  {Metadata: map[string][]string{"k": nil}},
		"metadata.k holds an empty": {Metadata: map[string][]string{"k": {""}}},
		"from is given both":        {From: epoch, FromText: "today"},
		"to: ":                      {To: epoch.AddDate(9000, 0, 0)},
	} {
		mustFail(t, c.Events(s), client.ErrInvalid, cause)
		if _, err := c.EventPage(t.Context(), s, client.PageOptions{}); !errors.Is(err, client.ErrInvalid) {
			t.Errorf("EventPage where %s: %v", cause, err)
		}
	}
	for cause, option := range map[string]client.ReadOption{
		"not 201":         client.WithPageSize(201),
		"not -1":          client.WithPageSize(-1),
		`"id" is none of`: client.WithSort("id"),
		"has a comma":     client.WithFields("metadata.a,raw"),
		"fields is empty": client.WithFields([]string{}...),
		`"WithLog"`:       client.WithLog(client.LogSystem),
	} {
		mustFail(t, c.Events(client.Scope{}, option), client.ErrInvalid, cause)
	}
	if _, err := c.Event(t.Context(), uuid.Nil, client.WithSort(client.Seq)); !errors.Is(err, client.ErrInvalid) {
		t.Errorf("Event with a sort: %v", err)
	}
}
