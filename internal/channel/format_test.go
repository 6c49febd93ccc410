package channel

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func verdictOf(r *Result) string {
	switch {
	case r == nil:
		return "untried"
	case r.Parts != nil:
		var parts []string
		for _, p := range r.Parts {
			parts = append(parts, fmt.Sprint(p.Events, " ", verdictOf(p.Result)))
		}
		return fmt.Sprintf("%q", parts)
	case r.Failure == "":
		return "delivered"
	case r.Final:
		return "parked"
	case r.Down:
		return "down"
	}
	return "refused"
}

func TestEachProvidersAnswersToABatchOfFive(t *testing.T) {
	const halved = `["2 untried" "3 untried"]`
	for _, tt := range []struct {
		format     Format
		status     int
		body, want string
	}{
		{ndjson, 413, "", halved},
		{ndjson, 401, "", "down"},
		{splunk, 400, `{"code":6,"invalid-event-number":1}`, `["1 delivered" "1 parked" "3 untried"]`},
		{splunk, 400, `{"code":12,"invalid-event-number":0}`, `["1 parked" "4 untried"]`},
		{splunk, 400, `{"code":6,"invalid-event-number":5}`, halved},
		{splunk, 400, `{"code":7,"invalid-event-number":1}`, "down"},
		{splunk, 400, `{"code":10}`, "down"},
		{splunk, 503, `{"code":9}`, "down"},
		{splunk, 413, "<html>", halved},
		{datadog, 202, "{}", "delivered"},
		{datadog, 408, "", "down"},
		{datadog, 403, "", "down"},
		{datadog, 413, "", halved},
		{otlp, 200, `{"partialSuccess":{"errorMessage":"only a warning"}}`, "delivered"},
		{otlp, 200, `{"partialSuccess":{"rejectedLogRecords":2}}`, "parked"},
		{otlp, 400, "", "parked"},
		{otlp, 500, "", "parked"},
		{otlp, 413, "", halved},
		{otlp, 429, "", "down"},
		{otlp, 503, "", "down"},
	} {
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, tt.body, tt.status) }))
		items := slices.Repeat([][]byte{[]byte("{}")}, 5)
		result := NewClient(ranges("127.0.0.1/32")).Stream(t.Context(), Target{URL: receiver.URL, Secret: "whsec_AAAA"}, tt.format, "msg_1", items)
		if got := verdictOf(&result); got != tt.want {
			t.Errorf("%s, %d %s: got %s, want %s", tt.format.Name, tt.status, tt.body, got, tt.want)
		}
		receiver.Close()
	}
}

func TestABodyIsFilledToItsLimitAndNoFurther(t *testing.T) {
	for _, f := range []Format{ndjson, splunk, datadog, otlp} {
		room := MaxBody - len(f.body([][]byte{{}, {}}))
		for extra, want := range []int{2, 1} {
			if got := f.Fit([][]byte{make([]byte, room+extra-1), {0}, {0}}); got != want {
				t.Errorf("%s: %d items fit with %d bytes too many", f.Name, got, extra)
			}
		}
	}
}
