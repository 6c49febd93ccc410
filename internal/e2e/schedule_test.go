package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	const absent = "/v1/report-schedules/00000000-0000-4000-8000-000000000000"
	for name, r := range map[string]harness.Request{
		"listReportSchedules": get("/v1/report-schedules"), "getReportSchedule": get(absent), "deleteReportSchedule": deleting(absent),
	} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: anyKey} // export or admin, as the tests below try
	}
	routes["createReportSchedule"] = route{request: func(event) harness.Request { return scheduling(`"every":"day"`) }, needs: "export", apart: true}
	exampleVariables["SCHEDULE"] = madeBy("createReportSchedule")
}

func scheduling(members ...string) harness.Request {
	return post("/v1/report-schedules", []byte("{"+strings.Join(members, ",")+"}"))
}

// schedule makes one, and returns its path.
func (c caller) schedule(members ...string) string {
	c.t.Helper()
	return "/v1/report-schedules/" + created[madeResource](c, scheduling(members...)).ID
}

func TestAScheduleWaitsItsGraceAndCountsWhatCameLater(t *testing.T) {
	f := startSending(t)
	tokyo, in := time.FixedZone("", 9*3600), f.inbox()
	year, month, day := time.Now().In(tokyo).Date()
	first := time.Date(year, month, day-3, 0, 0, 0, 0, tokyo)
	at := func(after time.Duration) event { return f.failures("a", first, after)[0] }
	const whole = 24 * time.Hour
	inFirst := []event{at(0), at(whole - time.Microsecond)}
	f.add(at(-time.Microsecond), inFirst[0], inFirst[1], at(whole), f.plain(event{"timestamp": stamp(first)}))

	// With this grace the first period is due, and the second is not.
	grace := fmt.Sprintf(`"%ds"`, int(time.Since(first.Add(whole+whole/2)).Seconds()))
	path := f.schedule(`"name":"Daily","every":"day","timezone":"Asia/Tokyo","grace":`+grace, `"start":"`+first.Format(time.DateOnly)+`"`,
		`"scope":{"outcome":"failure","sort":"timestamp"},"format":"ndjson"`, in.to)
	notice := f.awaitNotices(in, 1)[0]
	run := reportRun{ID: notice.Get("data.run").Str}
	f.shows(notice, "[subject,data.count,data.as_of,data.late]", `["Report: Daily, for `+first.Format(time.DateOnly)+`",2,5]`)
	if got := idsOf(linesOf(t, f.resultOf(run))); fmt.Sprint(got) != fmt.Sprint(idsOf(inFirst)) || !strings.HasSuffix(notice.Get("link").Str, "run="+run.ID) {
		t.Errorf("the run of %s has %v", notice.Raw, got)
	}
	f.awaitSQL(`EXISTS (SELECT FROM report_schedules WHERE lease IS NULL AND due_at > now() + '1 minute')`)
	f.shows(f.look(path), "[state,last.run,next.from]", fmt.Sprintf(`["active",%q,%q]`, run.ID, first.Add(whole).UTC().Format(time.RFC3339)))

	// Late events come, and then the grace ends.
	f.add(at(time.Hour), at(2*time.Hour), at(whole+time.Hour), f.plain(event{"timestamp": stamp(first)}))
	f.owner().run(`UPDATE report_schedules SET due_at = now(),
		definition = convert_to(replace(convert_from(definition, 'UTF8'), '` + grace + `', '"0s"'), 'UTF8')`)
	notices := f.awaitNotices(in, 3)
	f.shows(notices[1], "data.[count,late]", "[2,2]")
	f.shows(notices[2], "data.[count,late]", "[0,0]")
	call[map[string]any](f.caller, deleting(path))
	f.ended(run, "succeeded")
}

func TestAScheduleHasItsMakersRightsAndStopsWithThem(t *testing.T) {
	f := startSending(t)
	in := f.inbox()
	pinned := f.newKey("acme", "read,export", "actor_id=a")
	pinned.refused(scheduling(`"every":"day"`), "outside_pin", "actor_id")
	pinned.refused(scheduling(`"every":"day","scope":{"actor_id":"a"},"fields":["raw"]`), "forbidden", "restricted")
	pinned.refused(scheduling(`"every":"day","scope":{"actor_id":"a"}`, in.to), "forbidden", "admin")
	yesterday := `"grace":"0s","start":"` + time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly) + `"`
	theirs := pinned.schedule(`"every":"day","scope":{"actor_id":"a"}`, yesterday)
	run := pinned.awaitLook(theirs, "its run ends", func(s gjson.Result) bool { return s.Get("last").Exists() }).Get("last.run").Str
	pinned.ended(reportRun{ID: run}, "succeeded")

	const can = `"can":["admin","read","export"]`
	revoked := created[event](f.caller, makingKey(can))
	heir := as(t, f.server, created[event](as(t, f.server, revoked["key"]), makingKey(can))["key"])
	stopping, staying := as(t, f.server, revoked["key"]).schedule(`"every":"month"`, in.to), heir.schedule(`"every":"month"`)
	alert := heir.alert(`"name":"a","window":"1m","above":1`)
	pinned.refused(get(stopping), "not_found", "schedule")
	pinned.refused(deleting(stopping), "not_found", "schedule")
	for _, r := range []harness.Request{get("/v1/report-schedules"), get(stopping), deleting(stopping)} {
		f.newKey("acme", "read,write,restricted").refused(r, "forbidden", "export")
	}
	f.shows(pinned.look("/v1/report-schedules"), "total_in_scope", "1")

	revoke := func(body string) gjson.Result {
		return gjson.ParseBytes(f.Do(post("/v1/keys/"+revoked["id"]+":revoke", []byte(body))).Body)
	}
	f.shows(revoke(`{}`), "[ended.#.type,remaining.#.type]", `[["report_schedule"],["key","report_schedule","alert"]]`)
	f.shows(f.awaitNotices(in, 1)[0], "type", "audit.report_schedule_stopped")
	f.shows(f.look(stopping), "state", "stopped")
	f.shows(f.look(staying), "state", "active")
	f.shows(revoke(`{"heirs":true}`), "[ended.#.type,remaining]", `[["key","report_schedule","alert"],[]]`)
	f.refused(get(alert), "not_found", "alert")

	expiring := created[event](f.caller, makingKey(can+`,"expires_at":"`+stamp(time.Now().Add(3*time.Second))+`"`))
	path := as(t, f.server, expiring["key"]).schedule(`"every":"month"`, in.to)
	if reason := f.awaitNotices(in, 2)[1].Get("data.reason").Str; !strings.Contains(reason, "expired") || f.look(path).Get("reason").Str != reason {
		t.Errorf("it stopped because %q", reason)
	}
}

func TestAPurgedPeriodFailsLoudlyAndTheNextGoesOn(t *testing.T) {
	f := startManual(t)
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -2)
	f.add(f.plain(event{"timestamp": stamp(first)}))
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	f.awaitAge()
	f.purge(func(event) bool { return true })
	path := f.schedule(`"every":"day","grace":"0s","start":"` + first.Format(time.DateOnly) + `"`)
	f.awaitLook(path, "the next period has its run", func(s gjson.Result) bool { return s.Get("last.status").Str == "succeeded" })
	if failed := f.recordsOf("activity_type=scheduled_run_failed"); len(failed) != 1 || !strings.Contains(failed[0].Get("error").Str, "purge") {
		t.Errorf("got %v", failed)
	}
}

func TestABadScheduleIsRefused(t *testing.T) {
	f := start(t)
	for cause, members := range map[string]string{
		"every must":     `"every":"hour"`,
		"IANA":           `"every":"day","timezone":"Mars/Olympus"`,
		"grace":          `"every":"day","grace":"-1h"`,
		"start must":     `"every":"day","start":"yesterday"`,
		"400 periods":    `"every":"day","start":"2001-01-01"`,
		"cannot have to": `"every":"day","scope":{"to":"today"}`,
		"restricted":     `"every":"day","scope":{"session_id":"s"}`,
		"format":         `"every":"day","format":"xls"`,
		"expires_in":     `"every":"day","expires_in":0`,
	} {
		f.refused(scheduling(members), "invalid_body", cause)
	}
}
