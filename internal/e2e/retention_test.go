package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	statuses["purged"] = http.StatusGone
	for name, request := range map[string]harness.Request{
		"getRetention": get("/v1/retention"), "setRetention": settingPolicy(`{"keep":"1y"}`), "unsetRetention": unsettingPolicy(`{}`),
		"runRetention": runningRetention(`{}`), "listHolds": get("/v1/holds"), "placeHold": placingHold(url.Values{}), "releaseHold": releasingHold(uuid.Max.String()),
	} {
		routes[name] = route{request: func(event) harness.Request { return request }, needs: "admin", apart: true}
	}
}

func TestPoliciesFromTheCommand(t *testing.T) {
	f := startManual(t)
	other := f.newKey("other", everyPermission)
	other.append(f.events(3)...)
	f.add(f.events(400)...)
	f.awaitAge()
	retention := func(args ...string) string {
		return f.site.Run(slices.Concat([]string{"retention"}, args, []string{"--tenant", "acme"})...)
	}
	run := func(goes func(event) bool) {
		t.Helper()
		want := f.log.forget(goes)
		dry, wet := retention("run", "--dry-run"), f.site.Run("retention", "run")
		if !strings.Contains(dry, fmt.Sprintf("acme: would purge %d events", want)) || !strings.Contains(wet, fmt.Sprintf("acme: purged %d events", want)) {
			t.Errorf("want %d events, got:\n%s%s", want, dry, wet)
		}
		f.agree("sort=seq")
	}
	nothing := func(event) bool { return false }
	run(nothing)
	retention("set", "--keep", "90d") // whatever their timestamps
	run(nothing)
	retention("set", "--keep", "2s", "--activity-group", "red")
	run(func(e event) bool { return e["activity_group"] == "red" })

	retention("set", "--keep", "7y", "--activity-group", "green")
	retention("set", "--keep", "forever", "--activity-group", "Red")
	retention("set", "--keep", "2s")
	hold := strings.TrimSpace(retention("hold", "--outcome", "failure", "--outcome", "pending", "--reason", "Case 17"))
	unheld := func(e event) bool { return e["outcome"] != "failure" && e["outcome"] != "pending" }
	run(func(e event) bool { return unheld(e) && e["activity_group"] != "green" && e["activity_group"] != "Red" })
	shown := retention("show")
	for _, want := range []string{`"green"`, "7y", "forever", "2s", hold, "Case 17"} {
		if !strings.Contains(shown, want) {
			t.Errorf("show lacks %s:\n%s", want, shown)
		}
	}
	retention("unset", "--activity-group", "green")
	run(func(e event) bool { return unheld(e) && e["activity_group"] == "green" })
	retention("release", hold)
	run(func(e event) bool { return e["activity_group"] != "Red" })

	for activity, want := range map[string]int{"retention_set": 5, "retention_unset": 1, "hold_placed": 1, "hold_released": 1, "events_purged": 4} {
		if got := f.count("log=system&activity_type=" + activity); got != want {
			t.Errorf("%d records of %s, want %d", got, activity, want)
		}
	}
	if n := other.count(""); n != 3 {
		t.Errorf("a tenant with no policy has %d of its 3 events", n)
	}
}

func TestRetentionRefusesBadInput(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		`{}`: "keep", `{"keep":"1s"}`: "2s", `{"keep":"90"}`: "keep", `{"keep":"-1d"}`: "keep", `{"keep":"6mo"}`: "keep", `{"keep":90}`: "keep",
		`{"keep":"99999999999y"}`: "1000y", `{"keep":"1d","activity_group":""}`: "activity_group", `{"keep":"1d","group":"a"}`: "group",
	} {
		f.refused(settingPolicy(body), "invalid_body", cause)
	}
	for body, cause := range map[string]string{
		`{"reason":"r"}`: "scope", `{"scope":{}}`: "reason", `{"scope":{"entity":"a"},"reason":"r"}`: "entity", `{"scope":{"actor_id":[]},"reason":"r"}`: "actor_id",
		`{"scope":{"session_id":"s"},"reason":"r"}`: "restricted", `{"scope":{"from":"today","to":"today"},"reason":"r"}`: "nothing",
		`{"scope":{"log":"system"},"reason":"r"}`: "log", `{"scope":{"actor_id":null},"reason":"r"}`: "actor_id",
	} {
		f.refused(post("/v1/holds", []byte(body)), "invalid_body", cause)
	}
	f.refused(runningRetention(`{"dryrun":true}`), "invalid_body", "dryrun")
	f.refused(post("/v1/retention:run?dry_run=true", []byte(`{}`)), "invalid_parameter", "dry_run")
	f.refused(unsettingPolicy(`{"activity_group":"a"}`), "not_found", "policy")
	f.newKey("acme", "admin", "actor_id=a").refused(settingPolicy(`{"keep":"1d"}`), "outside_pin", "actor_id")

	hold := f.placeHold(url.Values{"from": {"-1d"}, "actor_id": {"a\x00"}})
	f.newKey("other", everyPermission).refused(releasingHold(hold), "not_found", hold)
	listed := call[page](f.caller, get("/v1/holds?state=active")).Items
	if len(listed) != 1 || listed[0]["id"] != hold || strings.Contains(fmt.Sprint(listed[0]), "-1d") {
		t.Errorf("the holds in force are %v, want %s with its time resolved", listed, hold)
	}
	if state := call[event](f.caller, get("/v1/retention")); state["policies"] != "[]" {
		t.Errorf("the refusals left %v", state)
	}
}

func TestTheServerPurgesAndSaysWhenItCannot(t *testing.T) {
	f := start(t)
	f.add(f.events(50)...)
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, `ALTER TABLE purge_traces ADD CONSTRAINT broken CHECK (false)`)
	f.holdAll(nil)
	execute(t, db, `UPDATE policies SET due_at = 0`) // spares the minute for second thoughts
	harness.Eventually(t, "status shows the failure", func() bool {
		result := f.site.Try("status")
		return result.ExitCode == 1 && strings.Contains(result.Stdout, "purge of acme") && strings.Contains(result.Stdout, "broken")
	})
	if result := f.site.Try("retention", "run"); result.ExitCode != 1 || !strings.Contains(result.Stderr, "broken") {
		t.Errorf("a run that cannot purge: %+v", result)
	}
	f.agreeOnAll()

	execute(t, db, `ALTER TABLE purge_traces DROP CONSTRAINT broken`)
	f.server.Stop()
	f.serve()
	f.add(f.events(50)...)
	harness.Eventually(t, "the server has purged everything", func() bool { return f.count("") == 0 })
	harness.Eventually(t, "status is well", func() bool { return f.site.Try("status").ExitCode == 0 })
}

func TestAPurgeWaitsForReports(t *testing.T) {
	f := startManual(t)
	f.add(f.events(50)...)
	d := f.holdAll(nil)
	obstacle := connect(t, f.site.DatabaseURL)
	execute(t, obstacle, `BEGIN`, `LOCK TABLE report_pieces IN SHARE MODE`)
	res := f.send(post("/v1/report-runs", []byte(`{"resource":"events","format":"ndjson"}`)))
	if result := call[purgeResult](f.caller, runningRetention(`{}`)); res.Status != http.StatusAccepted || result != (purgeResult{Waiting: true}) {
		t.Errorf("the run: %v; the purge: %+v", res, result)
	}
	if result := f.site.Try("retention", "run", "--wait", "0s"); result.ExitCode != 1 || !strings.Contains(result.Stderr, "report runs") {
		t.Errorf("a purge that may not wait: %+v", result)
	}
	execute(t, obstacle, `ROLLBACK`)
	d.purgeUnheld()
	if rows := strings.Count(string(f.Get(res.Header.Get("Location")+"/result").Body), "\n"); rows != 50 {
		t.Errorf("the report has %d of 50 rows", rows)
	}
}

func TestDeletingATenant(t *testing.T) {
	f := start(t)
	f.add(f.events(20)...)
	mistake := f.newKey("mistake", everyPermission)
	mistake.append(f.events(700)...)
	hold := mistake.placeHold(url.Values{"actor_id": {"nobody"}})
	call[event](mistake, settingPolicy(`{"keep":"1y"}`))
	logs := scalar[string](t, f.site, `SELECT array_agg(id)::text FROM logs WHERE tenant = (SELECT id FROM tenants WHERE name = 'mistake')`)
	f.awaitMerges()
	deleting := func(typed string) (string, error) {
		cmd := f.site.Command("tenants", "delete", "mistake")
		cmd.Stdin = strings.NewReader(typed)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if result := f.site.Try("tenants", "delete", "mistake", "--yes"); result.ExitCode != 1 || !strings.Contains(result.Stderr, hold) {
		t.Errorf("with a hold in force: %+v", result)
	}
	call[event](mistake, releasingHold(hold))
	for _, typed := range []string{"", "y\n", "acme\n"} {
		if out, err := deleting(typed); err == nil || !strings.Contains(out, "700 events") || mistake.count("") != 700 {
			t.Fatalf("with the answer %q: %v\n%s", typed, err, out)
		}
	}
	if out, err := deleting("mistake\n"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	for _, table := range scalar[[]string](t, f.site, `SELECT array_agg(table_name::text) FROM information_schema.columns WHERE column_name = 'log'`) {
		if n := scalar[int](t, f.site, `SELECT count(*) FROM `+table+` WHERE log = ANY('`+logs+`')`); n != 0 {
			t.Errorf("%s still has %d of its rows", table, n)
		}
	}
	harness.Eventually(t, "its key is refused", func() bool { return mistake.Get("/v1/events").Status == http.StatusUnauthorized })
	if n := f.newKey("mistake", "read").count(""); n != 0 {
		t.Errorf("a new tenant of that name has %d events", n)
	}
	f.agreeOnAll()
	f.site.Run("verify")
}
