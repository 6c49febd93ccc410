package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/export/parquettest"
)

const reportRuns = "/v1/report-runs"

func init() {
	const absent = reportRuns + "/00000000-0000-4000-8000-000000000000"
	for name, r := range map[string]harness.Request{
		"createReportRun": ordering(`{}`), "listReportRuns": get(reportRuns), "getReportRun": get(absent), "cancelReportRun": post(absent+":cancel", nil),
		"getReportResult": get(absent + "/result"), "getReportManifest": get(absent + "/manifest"),
	} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: "export", apart: true}
	}
	routes["export"] = route{
		request: func(e event) harness.Request { return exporting(`{"scope":{"actor_id":"` + e["actor.id"] + `"}}`) },
		needs:   "read", otherTenant: 200, outsidePin: 403,
	}
	maps.Copy(statuses, map[string]int{"conflict": 409, "not_ready": 409, "expired": 410})
}

func ordering(body string) harness.Request  { return post(reportRuns, []byte(body)) }
func exporting(body string) harness.Request { return post("/v1/exports", []byte(body)) }

type reportRun struct {
	ID        string     `json:"id"`
	Status    string     `json:"status"`
	Scope     url.Values `json:"scope"`
	AsOf      int        `json:"as_of"`
	RowsDone  int        `json:"rows_done"`
	RowsTotal int        `json:"rows_total"`
	SHA256    string     `json:"sha256"`
	Error     problem    `json:"error"`
	ExpiresAt time.Time  `json:"expires_at"`
}

func (r reportRun) path(rest string) string { return reportRuns + "/" + r.ID + rest }

// order starts a run.
func (c caller) order(r harness.Request) reportRun {
	c.t.Helper()
	res := c.send(r)
	run := decode[map[string]any](c.t, res.Body)
	if want := map[bool]int{false: 202, true: 201}[run["resource"] == "stats" || run["resource"] == "changes"]; res.Status != want || res.Header.Get("Location") != fmt.Sprint(reportRuns, "/", run["id"]) {
		c.t.Fatalf("%s: %v at %q", r.Body, res, res.Header.Get("Location"))
	}
	return decode[reportRun](c.t, res.Body)
}

// ended waits for a run to end in a status.
func (c caller) ended(run reportRun, status string) reportRun {
	c.t.Helper()
	harness.Eventually(c.t, "the run ends", func() bool {
		run = call[reportRun](c, get(run.path("")))
		return run.Status != "queued" && run.Status != "running"
	})
	if run.Status != status {
		c.t.Fatalf("got %+v, want it %s", run, status)
	}
	return run
}

// resultOf waits for a run, and returns the file that it has made.
func (c caller) resultOf(run reportRun) []byte {
	c.t.Helper()
	run = c.ended(run, "succeeded")
	res := c.Get(run.path("/result"))
	sum := sha256.Sum256(res.Body)
	if res.Status != http.StatusOK || run.RowsDone != run.RowsTotal || run.SHA256 != fmt.Sprintf("%x", sum) ||
		res.Header.Get("Content-Length") != strconv.Itoa(len(res.Body)) || res.Header.Get("Repr-Digest") != "sha-256=:"+base64.StdEncoding.EncodeToString(sum[:])+":" {
		c.t.Fatalf("%+v gave %v with %v", run, res, res.Header)
	}
	return res.Body
}

func linesOf(t *testing.T, file []byte) (events []event) {
	t.Helper()
	for line := range bytes.Lines(file) {
		events = append(events, decode[event](t, line))
	}
	return events
}

func saved(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// holdRuns makes any run wait, in the transaction that would store a piece, once it has stored so many.
func (f *fixture) holdRuns(pieces int) {
	f.t.Helper()
	conns, first := connectToEach(f.t, f.site), !scalar[bool](f.t, f.site, `SELECT to_regclass('barrier') IS NOT NULL`)
	for _, conn := range conns {
		execute(f.t, conn, `CREATE TABLE IF NOT EXISTS barrier AS SELECT 0 AS pieces`, fmt.Sprint(`UPDATE barrier SET pieces = `, pieces))
	}
	if first {
		execute(f.t, conns[0], `
			CREATE FUNCTION barrier() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE stored bigint; BEGIN
				EXECUTE format('SELECT count(*) FROM %I WHERE run = $1', TG_TABLE_NAME) INTO stored USING NEW.run;
				WHILE stored >= (SELECT pieces FROM barrier) LOOP PERFORM pg_sleep(0.05); END LOOP;
				RETURN NEW;
			END $$`, `CREATE TRIGGER barrier BEFORE INSERT ON report_pieces FOR EACH ROW EXECUTE FUNCTION barrier()`)
	}
}

// stallReads keeps every read of events waiting until the function that it returns is called.
func (f *fixture) stallReads() (resume func()) {
	f.t.Helper()
	conn := connect(f.t, f.site.DatabaseURL)
	execute(f.t, conn, `BEGIN`, `LOCK TABLE segments`)
	return func() { execute(f.t, conn, `ROLLBACK`) }
}

// awaitSQL waits for a condition in SQL.
func (f *fixture) awaitSQL(condition string) {
	f.t.Helper()
	f.awaitRuns(condition, func() bool { return scalar[bool](f.t, f.site, `SELECT `+condition) })
}

// awaitSession waits until a session of the database meets a condition.
func (f *fixture) awaitSession(condition string) {
	f.t.Helper()
	f.awaitRuns(condition, func() bool { return sessions(f.t, f.site, condition) > 0 })
}

// awaitRuns waits until done, for as long as the runs make progress.
func (f *fixture) awaitRuns(what string, done func() bool) {
	f.t.Helper()
	for met := false; !met; {
		const progress = `SELECT count(*) FROM report_pieces`
		before := scalar[int](f.t, f.site, progress)
		harness.Eventually(f.t, what, func() bool {
			met = done()
			return met || scalar[int](f.t, f.site, progress) > before
		})
	}
}

func TestARunHasTheRowsOfTheWalk(t *testing.T) {
	f := start(t)
	f.add(f.events(3000)...)
	for range 12 {
		query := f.scope(f.log)
		run := f.order(post(reportRuns, encode(map[string]any{"scope": query, "format": "ndjson", "fields": []string{"standard", "restricted"}})))
		f.add(f.events(5)...)
		sameEvents(t, query.Encode(), linesOf(t, f.resultOf(run)), f.log.ordered(query, run.AsOf))
	}

	run := f.order(ordering(`{"scope":{"outcome":["failure"],"from":"-36500d","sort":"seq"},"fields":["entity.id","raw"],"format":"parquet"}`))
	want := project(f.log.ordered(url.Values{"outcome": {"failure"}, "from": run.Scope["from"], "sort": {"seq"}}, run.AsOf), "entity.id,raw")
	var got []event
	for _, row := range parquettest.Rows(t, saved(t, "run.parquet", f.resultOf(run))) {
		micros, _ := strconv.ParseInt(row["timestamp"], 10, 64)
		got = append(got, event(row).with(event{"timestamp": stamp(time.UnixMicro(micros))}))
	}
	sameEvents(t, "Parquet", got, want)
	if left := time.Until(f.ended(run, "succeeded").ExpiresAt); len(want) == 0 || left < 29*24*time.Hour || left > 30*24*time.Hour {
		t.Errorf("the result of %d rows lasts %v", len(want), left)
	}
}

func TestRunsOfEntitiesFlowsAndStats(t *testing.T) {
	f := start(t)
	step := func(minute, entity, outcome string) event {
		return f.plain(event{"timestamp": "2026-03-04T09:" + minute + ":00.000000Z", "outcome": outcome, "entity.id": entity, "parent_flow.correlation_id": "f,1"})
	}
	f.add(step("00", "=a", "failure"), step("01", "=a", "success"), step("01", "007", "success"))
	for body, want := range map[string]string{
		`{"resource":"entities","scope":{"sort":"seq"},"fields":["last_timestamp","failure_count"]}`: "type,id,last_timestamp,failure_count\n" +
			"\"\",'=a,2026-03-04T09:01:00.000000Z,1\n\"\",'007,2026-03-04T09:01:00.000000Z,0\n",
		`{"resource":"flows","fields":["duration_us","failed_steps"]}`: "correlation_id,duration_us,failed_steps\n" + `"f,1",60000000,"[""PLAIN""]"` + "\n",
		`{"resource":"stats","scope":{"interval":"hour","group_by":"entity_id","top":1}}`: "start,end,group,rest,count,outcomes.success,outcomes.failure,outcomes.pending,outcomes.unknown\n" +
			"2026-03-04T09:00:00.000000Z,2026-03-04T10:00:00.000000Z,'=a,,2,1,1,0,0\n2026-03-04T09:00:00.000000Z,2026-03-04T10:00:00.000000Z,\"\",true,1,1,0,0,0\n",
		`{"scope":{"as_of":0},"fields":["outcome"]}`: "id,timestamp,outcome,seq\n",
	} {
		run := f.order(ordering(body))
		if strings.Contains(body, "stats") && run.Status != "succeeded" {
			t.Errorf("a run of stats is %s", run.Status)
		}
		if got := string(f.resultOf(run)); got != "\ufeff"+strings.ReplaceAll(want, "\n", "\r\n") {
			t.Errorf("%s:\n%s\nwant\n%s", body, got, want)
		}
	}

	f.add(times(5000, func(i int) event { return f.plain(event{"entity.id": strconv.Itoa(i % 4500)}) })...)
	var ids []string
	for _, row := range parquettest.Rows(t, saved(t, "e.parquet", f.resultOf(f.order(ordering(`{"resource":"entities","fields":["all"],"format":"parquet"}`))))) {
		ids = append(ids, row["id"])
	}
	if slices.Sort(ids); len(ids) != 4502 || len(slices.Compact(ids)) != 4502 {
		t.Errorf("got %d entities, want 4502 different ones", len(ids))
	}
}

func TestABadOrderIsRefused(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		`{"resource":"keys"}`: "resource", `{"format":"xlsx"}`: "format", `{"filter":{}}`: "filter", `{"fields":["actor.mail"]}`: "actor.mail",
		`{"scope":{"colour":"red"}}`: "colour", `{"scope":{"outcome":[]}}`: "outcome", `{"scope":{"outcome":null}}`: "outcome", `{"scope":{"from":""}}`: "from",
		`{"scope":{"limit":10}}`: "limit", `{"scope":{"metadata":{"a":"b"}}}`: "metadata.KEY", `{"scope":{"actor_id":[["a"]]}}`: "actor_id",
		`{"resource":"stats","fields":["count"]}`: "fields", `{"fields":["id,raw"]}`: "comma",
	} {
		f.refused(ordering(body), "invalid_body", cause)
		f.refused(exporting(body), "invalid_body", cause)
	}
	f.refused(ordering(`{"expires_in":0}`), "invalid_body", "expires_in")
	f.refused(ordering(`{"scope":{"as_of":1}}`), "invalid_parameter", "as_of")
	f.refused(exporting(`{"cursor":"x"}`), "invalid_cursor", "cursor")
	if left := scalar[int](t, f.site, `SELECT (SELECT count(*) FROM report_runs) + (SELECT count(*) FROM report_starts)`); left != 0 {
		t.Errorf("%d refused runs would hold up a purge", left)
	}
}

func TestAnIdempotencyKeyMakesOneRun(t *testing.T) {
	f := start(t)
	request := withHeader(ordering(`{"scope":{"from":"-1h","session_id":"s-1"}}`), "Idempotency-Key", "k")
	ids := make(chan string)
	for range 6 {
		go func() {
			res, _ := f.Try(request)
			ids <- fmt.Sprint(res.Status, res.Header.Get("Location"))
		}()
	}
	got := times(6, func(int) string { return <-ids })
	if run := f.order(request); len(slices.Compact(got)) != 1 || got[0] != fmt.Sprint(202, run.path("")) || len(f.all("log=system&activity_type=report_run_created")) != 1 {
		t.Errorf("the retries of run %s got %v", run.ID, got)
	}
	f.refused(withHeader(ordering(`{"scope":{"from":"-1h","session_id":"s-2"}}`), "Idempotency-Key", "k"), "conflict", "Idempotency-Key")
	if other := f.newKey("acme", everyPermission).order(request); got[0] == fmt.Sprint(202, other.path("")) {
		t.Error("another key got the same run")
	}
}

func TestAResultIsServedInRangesUntilItExpires(t *testing.T) {
	f := start(t)
	f.add(times(12, func(i int) event {
		return f.plain(event{"context": `"` + strings.Repeat(strconv.Itoa(i%10), 900_000) + `"`})
	})...)
	run := f.order(ordering(`{"format":"ndjson"}`))
	whole := f.resultOf(run)
	f.serve()
	for spec, want := range map[string][]byte{"0-0": whole[:1], "4400000-9100000": whole[4400000:9100001], "9000000-": whole[9000000:], "-7": whole[len(whole)-7:]} {
		if res := f.Do(withHeader(get(run.path("/result")), "Range", "bytes="+spec)); res.Status != http.StatusPartialContent || !bytes.Equal(res.Body, want) {
			t.Errorf("%s: %d with %d bytes", spec, res.Status, len(res.Body))
		}
	}
	for _, spec := range []string{"bytes=99000000-", "bytes=x"} {
		f.refused(withHeader(get(run.path("/result")), "Range", spec), "range_not_satisfiable", strconv.Itoa(len(whole)))
	}
	f.refused(withHeader(get(run.path("/result")), "If-Match", `"other"`), "precondition_failed", "ETag")
	f.refused(post(run.path(":cancel"), nil), "conflict", "succeeded")

	conn := connect(t, f.site.DatabaseURL)
	execute(t, conn, `UPDATE report_pieces SET data = (SELECT data FROM report_pieces WHERE log = `+acmeLog+` AND start = 0) WHERE log = `+acmeLog+` AND start > 0`)
	if res, err := f.Try(get(run.path("/result"))); err == nil {
		t.Errorf("a result that was changed in the database came to its end: %d bytes", len(res.Body))
	}

	brief := f.ended(f.order(ordering(`{"fields":["id"],"expires_in":1}`)), "succeeded")
	harness.Eventually(t, "the result expires", func() bool { return f.Get(brief.path("/result")).Status == http.StatusGone })
	f.serve()
	harness.Eventually(t, "the result is deleted", func() bool { return scalar[int](t, f.site, `SELECT count(DISTINCT run) FROM report_pieces`) == 1 })
	f.refused(get(brief.path("/manifest")), "expired", "no longer kept")
}
