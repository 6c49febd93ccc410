package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	routes["listSites"] = route{request: func(event) harness.Request { return get("/v1/sites") }, needs: "admin", apart: true}
	routes["getSite"] = route{request: func(event) harness.Request { return get("/v1/sites/0") }, needs: "admin", apart: true}
	routes["removeSite"] = route{request: func(event) harness.Request { return removingSite("0") }, needs: "admin", apart: true}
	routes["reportSite"] = route{request: func(event) harness.Request { return reporting("a", 0, "") }, needs: "write", apart: true}
}

// reporting is the report of a site whose token follows from its name. more is further members, after a comma.
func reporting(name string, backlog int, more string) harness.Request {
	return post("/v1/sites:report", fmt.Appendf(nil, `{"token":"%030s","name":%[1]q,"backlog":%d,"refused":0%s}`, name, backlog, more))
}

func removingSite(id string) harness.Request {
	return harness.Request{Method: http.MethodDelete, Target: "/v1/sites/" + id}
}

type sitePosition struct {
	ID       string `json:"id"`
	Position string `json:"position"`
}

type siteState struct {
	ID              string     `json:"id"`
	Name            string     `json:"name"`
	Backlog         int        `json:"backlog"`
	Refused         int        `json:"refused"`
	Lost            int        `json:"lost"`
	OldestWaitingAt *time.Time `json:"oldest_waiting_at"`
	LastContactAt   time.Time  `json:"last_contact_at"`
}

func (c caller) sites(query string) []siteState {
	c.t.Helper()
	return call[struct {
		Items []siteState `json:"items"`
	}](c, get("/v1/sites?"+query)).Items
}

func TestAdminsSeeSitesAndAWeekOfTheirHistory(t *testing.T) {
	f := start(t)
	writer, began := f.newKey("acme", "write", "actor_id=u-7"), time.Now().Add(-time.Second)
	north := call[sitePosition](writer, reporting("north", 70, `,"oldest_waiting_at":"2026-03-04T10:00:00+01:00"`))
	call[sitePosition](writer, reporting("south", 0, ""))
	call[sitePosition](writer, reporting("north", 5, `,"oldest_waiting_at":"2026-03-05T09:00:00Z"`))

	got := f.sites("")
	if len(got) != 2 || got[0].ID != north.ID || got[0].Backlog != 5 || got[0].OldestWaitingAt.Day() != 5 ||
		got[0].LastContactAt.Before(began) || got[1].Name != "south" || got[1].OldestWaitingAt != nil {
		t.Errorf("the sites are %+v", got)
	}
	if status := f.site.Run("status"); !regexp.MustCompile(`acme +north +5 +2026-03-05T09:00:00Z +0 +0 +\d{4}-`).MatchString(status) {
		t.Errorf("status says:\n%s", status)
	}
	if got := f.sites("name=south"); len(got) != 1 || got[0].Name != "south" {
		t.Errorf("the sites named south are %+v", got)
	}
	history := func() []siteState {
		return call[struct {
			History []siteState `json:"history"`
		}](f.caller, get("/v1/sites/"+north.ID)).History
	}
	execute(t, connect(t, f.site.DatabaseURL), `INSERT INTO health (log, site, seconds, start, measured_at, backlogs)
		SELECT log, id, 60, at, at, jsonb_build_object('spool', jsonb_build_object('waiting', CASE extract(minute FROM at) % 5 WHEN 2 THEN 9 ELSE 1 END))
		FROM sites, generate_series(2, 13000) n, LATERAL (SELECT date_trunc('minute', last_contact_at) - n * interval '1 minute') m (at) WHERE name = 'north'
		ON CONFLICT DO NOTHING`)
	call[sitePosition](writer, reporting("north", 99, `,"oldest_waiting_at":"2026-03-04T10:00:00+01:00"`))
	if h := history(); len(h) != 2016 || h[0].Backlog != 9 || h[2015].Backlog != 99 || h[2015].OldestWaitingAt.Hour() != 9 {
		t.Errorf("the history has %d peaks from %+v to %+v, want a week's 2016", len(h), h[0], h[len(h)-1])
	}
	if kept := scalar[int](t, f.site, `SELECT count(*) FROM health WHERE seconds = 60 AND site = '`+north.ID+`'`); kept > 8*24*60+1 {
		t.Errorf("%d minutes are kept", kept)
	}

	stranger, pinned := f.newKey("other", everyPermission), f.newKey("acme", everyPermission, "actor_id=u-7")
	if got := stranger.sites(""); len(got) != 0 {
		t.Errorf("another tenant sees %+v", got)
	}
	stranger.refused(get("/v1/sites/"+north.ID), "not_found", "site")
	f.refused(get("/v1/sites/%00"), "not_found", "site")
	pinned.refused(get("/v1/sites"), "outside_pin", "actor_id")
	pinned.refused(get("/v1/sites/"+north.ID), "outside_pin", "actor_id")
	pinned.refused(removingSite(north.ID), "outside_pin", "actor_id")
	stranger.refused(removingSite(north.ID), "not_found", "site")

	call[sitePosition](writer, reporting("north", 0, `,"advance":{"from":"","to":"a"}`))
	if res := f.Do(removingSite(north.ID)); res.Status != http.StatusNoContent || len(f.sites("")) != 1 || f.count("log=system&activity_type=site_removed") != 1 {
		t.Errorf("after %v the sites are %+v", res, f.sites(""))
	}
	f.refused(get("/v1/sites/"+north.ID), "not_found", "site")
	if back := call[sitePosition](writer, reporting("north", 0, "")); back.Position != "a" || f.sites("")[1].ID != north.ID || len(history()) != 1 {
		t.Errorf("a removed site came back as %+v, among %+v", back, f.sites(""))
	}
}

func TestASiteAdvancesOnlyInTheLogThatAcknowledgedIt(t *testing.T) {
	f := start(t)
	advance := func(from, to string, r receipt, want string) {
		t.Helper()
		more := fmt.Sprintf(`,"advance":{"from":%q,"to":%q,"lost":3,"receipts":[{"as_of":%d,"fingerprint":%q}]}`, from, to, r.AsOf, r.Fingerprint)
		if got := call[sitePosition](f.caller, reporting("north", 0, more)).Position; got != want {
			t.Errorf("from %q to %q: the position is %q, want %q", from, to, got, want)
		}
	}
	first := f.append(f.events(5)...)
	advance("", "a", first, "a")
	advance("", "a", first, "a") // a retry
	advance("", "z", first, "a")
	backup := dump(t, f.site)
	second := f.append(f.events(5)...)
	advance("a", "b", second, "b")

	f.rewind(backup)
	advance("b", "c", first, "a")
	advance("a", "b", second, "a")
	f.append(f.events(20)...)
	advance("a", "b", second, "a")
	if notices, lost := f.count("activity_type=site_events_lost"), f.sites("")[0].Lost; notices != 1 || lost != 3 {
		t.Errorf("one advance was taken, and there are %d notices of %d lost events", notices, lost)
	}

	for more, cause := range map[string]string{
		`,"advance":{"from":"a","to":"a"}`:                                             "differ",
		`,"advance":{"from":"a","to":"\u0000"}`:                                        "ASCII",
		`,"advance":{"from":"a","to":"b","lost":-1}`:                                   "lost",
		`,"advance":{"from":"a","to":"b","receipts":[{"as_of":1,"fingerprint":"no"}]}`: "fingerprint",
		`,"advance":{"from":"a","to":"b","refused":[{"code":"<b>"}]}`:                  "code",
		`,"oldest_waiting_at":"9999-12-31T23:59:59-10:00"`:                             "oldest_waiting_at",
		`,"colour":"red"`: "colour",
	} {
		f.refused(reporting("north", 0, more), "invalid_body", cause)
	}
	f.refused(reporting("north", -1, ""), "invalid_body", "backlog")
	f.refused(reporting(strings.Repeat("a b", 10), 0, ""), "invalid_body", "name")
}
