package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

const withMetrics = "--metrics-addr=127.0.0.1:0"

// startWith is startOn for a server with metrics.
func startWith(t *testing.T, site *harness.Site, flags ...string) *fixture {
	t.Helper()
	return startOn(t, site, append(flags, withMetrics)...)
}

func (f *fixture) serveWith(flags ...string) {
	f.t.Helper()
	f.serve(append(flags, withMetrics)...)
}

var metricsURL = regexp.MustCompile(`http://[0-9.:]+/metrics`)

// metrics returns the value of each series.
func (f *fixture) metrics() map[string]float64 {
	f.t.Helper()
	res, err := http.Get(f.server.Await(metricsURL)[0])
	if err != nil {
		f.t.Fatal(err)
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(res.Body)
	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if at := strings.LastIndexByte(line, ' '); at > 0 && line[0] != '#' {
			values[line[:at]], _ = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
		}
	}
	return values
}

func (f *fixture) awaitMetric(series string, want float64) {
	f.t.Helper()
	harness.Eventually(f.t, fmt.Sprint(series, " is ", want), func() bool {
		got, ok := f.metrics()[series]
		return ok && got == want
	})
}

// awaitRest returns once no request holds anything.
func (f *fixture) awaitRest() {
	f.t.Helper()
	for _, budget := range []string{"seats", "streams", "bodies", "turns", "memory"} {
		f.awaitMetric(`auditapi_budget_used{budget="`+budget+`"}`, 0)
	}
}

func (f *fixture) awaitUnready(why string) {
	f.t.Helper()
	harness.Eventually(f.t, "/readyz says "+why, func() bool {
		res := f.Get("/readyz")
		return res.Status == http.StatusServiceUnavailable && strings.Contains(string(res.Body), why)
	})
}

func TestLogsAndMetricsFollowRequestsAndHoldNothingOfThem(t *testing.T) {
	t.Parallel()
	f := startWith(t, harness.Migrated(t).With("AUDITAPI_LOG_FORMAT=json"), "--log-requests")
	const telltale = "Zq9private"
	e := f.plain(event{"actor.name": telltale, "entity.id": telltale, "actor.context": `{"session_id":"` + telltale + `"}`})
	f.add(e, f.plain(nil), f.plain(nil))
	f.append(e)
	f.all("fields=restricted&session_id=" + telltale)
	f.Get("/v1/events/" + telltale)
	f.Get("/" + telltale)
	f.Do(withHeader(harness.Request{Method: telltale, Target: "/v1/events"}, "X-Request-Id", telltale))
	f.awaitMetric(`auditapi_backlog{of="merges"}`, 0)

	f.owner().run(`DELETE FROM chunks WHERE ` + chunksOf(2))
	res := f.ExpectingFaults().Get("/v1/events?fields=restricted")
	failure := f.server.Await(regexp.MustCompile(`\{.*"request failed","request_id":"` + res.Header.Get("X-Request-Id") + `".*\}`))[0]
	if line := decode[map[string]any](t, []byte(failure)); line["route"] != "GET /v1/events" || line["tenant"] != "acme" || line["code"] != "incomplete_read" {
		t.Errorf("%v is logged as %s", res, failure)
	}
	for series, want := range map[string]float64{
		`auditapi_events_accepted_total`:                                    3,
		`auditapi_events_duplicated_total`:                                  1,
		`auditapi_tripwire_failures_total`:                                  1,
		`auditapi_requests_total{route="POST /v1/events",status="200"}`:     2,
		`auditapi_requests_total{route="GET /v1/events/{id}",status="400"}`: 1,
		`auditapi_requests_total{route="other",status="404"}`:               1,
		`auditapi_request_duration_seconds_count{route="POST /v1/events"}`:  2,
		`auditapi_backlog{of="report_runs"}`:                                0,
		`auditapi_database_up`:                                              1,
	} {
		f.awaitMetric(series, want)
	}
	if seen := fmt.Sprint(f.server.Output(), f.metrics()); strings.Contains(seen, telltale) || strings.Contains(seen, f.key) {
		t.Errorf("a value or the key is in the log or the metrics:\n%s", seen)
	}
}

func TestReadinessAndStatusNameWhatIsWrong(t *testing.T) {
	f := start(t)
	db := connect(t, f.site.DatabaseURL)
	awaitProblems := func(want string) {
		t.Helper()
		harness.Eventually(t, "status says "+strconv.Quote(want), func() bool {
			r := f.site.Try("status", "--json")
			problems := decode[struct {
				Problems []string `json:"problems"`
			}](t, []byte(r.Stdout)).Problems
			if want == "" {
				return r.ExitCode == 0 && len(problems) == 0 && f.Get("/readyz").Status == http.StatusOK
			}
			return r.ExitCode == 1 && slices.ContainsFunc(problems, func(p string) bool { return strings.Contains(p, want) })
		})
	}
	awaitProblems("")

	execute(t, db, `ALTER TABLE segments ADD CONSTRAINT broken CHECK (first_seq = last_seq) NOT VALID`)
	f.addInPieces(f.events(mergeFanIn)...)
	awaitProblems("job merges is failing")
	execute(t, db, `ALTER TABLE segments DROP CONSTRAINT broken`)
	awaitProblems("")
	if text := f.site.Run("status"); !regexp.MustCompile(`merges +false +\d{4}-.*broken`).MatchString(text) {
		t.Errorf("status has forgotten the last failure:\n%s", text)
	}

	execute(t, db, `INSERT INTO schema_migrations (version) VALUES (1000)`)
	f.awaitUnready("schema")
	execute(t, db, `DELETE FROM schema_migrations WHERE version = 1000`,
		`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$`,
		`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	f.awaitUnready("takes no writes")
	awaitProblems("read-only")
}
