package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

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
