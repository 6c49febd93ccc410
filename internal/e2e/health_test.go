package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	routes["getHealthHistory"] = route{request: func(event) harness.Request { return get("/v1/stats/health") }, needs: "admin", apart: true}
}

// healthSoFar returns the last gauges of a history, with the sums of its counts.
func (c caller) healthSoFar(query string) (all client.HealthPoint) {
	c.t.Helper()
	for _, p := range call[client.HealthHistory](c, get("/v1/stats/health?"+query)).Points {
		p.Ingested, p.Delivered = p.Ingested+all.Ingested, p.Delivered+all.Delivered
		all = p
	}
	return all
}

func TestHealthHasATenantsBacklogsAndRates(t *testing.T) {
	f := startSending(t)
	stranger := f.newKey("other", everyPermission)
	taking := f.subscribe(map[string]any{}, nil)
	down := f.subscribe(map[string]any{}, func(*http.Request, event) int { return http.StatusServiceUnavailable })
	f.append(f.plainEvents(12)...)
	stranger.append(f.plainEvents(5)...)
	f.caughtUp(taking)
	f.awaitWebhook(down, "deliveries are pending", func(w webhook) bool { return w.Deliveries["pending"] == 12 })
	f.server.Kill()
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE deliveries SET queued_at = queued_at - interval '10 minutes'`)

	f.serveWebhooks() // which takes a sample
	harness.Eventually(t, "a sample is taken", func() bool { return f.healthSoFar("").Stuck > 0 })
	for _, query := range []string{"", "interval=hour", "from=-400d"} {
		p := f.healthSoFar(query)
		if b := p.Backlogs["deliveries"]; p.Ingested != 12 || p.Delivered != 12 || p.Stuck != 12 || b.Waiting != 12 || *b.OldestAgeSeconds < 540 {
			t.Errorf("%q gives %+v", query, p)
		}
	}
	other := f.newKey("other", everyPermission)
	if p := other.healthSoFar(""); p.Ingested != 5 || p.Delivered+p.Stuck+p.Backlogs["deliveries"].Waiting != 0 {
		t.Errorf("another tenant sees %+v", p)
	}
	var ingested int64
	for _, n := range gjson.Get(f.site.Run("health", "--json"), "points.#.ingested").Array() {
		ingested += n.Int()
	}
	if out := f.site.Run("health", "--tenant", "acme"); ingested != 17 || !regexp.MustCompile(`Z +[\d.]+ +[\d.]+ +12 +0 +12 \(\d+s old\)`).MatchString(out) {
		t.Errorf("the server has ingested %d, and the command says:\n%s", ingested, out)
	}

	for query, cause := range map[string]string{
		"from=-401d": "400 days", "from=-9d&interval=minute": "8 days", "interval=day": "minute or hour", "from=-1h&to=-2h": "after", "actor_id=a": "actor_id",
	} {
		f.refused(get("/v1/stats/health?"+query), "invalid_parameter", cause)
	}
	f.newKey("acme", everyPermission, "actor_id=u-7").refused(get("/v1/stats/health"), "outside_pin", "actor_id")
}

func TestHealthHasASitesSpoolAndRates(t *testing.T) {
	f := start(t)
	r := f.append(f.events(3)...)
	advance := fmt.Sprintf(`,"advance":{"from":"","to":"60.ab","receipts":[{"as_of":%d,"fingerprint":%q}]}`, r.AsOf, r.Fingerprint)
	id := call[sitePosition](f.caller, reporting("north", 70, "")).ID
	for range 2 { // The second is a retry.
		call[sitePosition](f.caller, reporting("north", 30, advance+`,"oldest_waiting_at":"2026-03-04T10:00:00Z"`))
	}
	if p := f.healthSoFar("site=" + id); p.Ingested != 90 || p.Delivered != 60 || p.Backlogs["spool"].Waiting != 30 || *p.Backlogs["spool"].OldestAgeSeconds < 3600 {
		t.Errorf("the site has %+v", p)
	}
	if out := f.site.Run("health", "--tenant", "acme", "--site", "north"); !regexp.MustCompile(`SPOOL\n(?s:.*) 30 \(\d+s old\)`).MatchString(out) {
		t.Errorf("the command says:\n%s", out)
	}
	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	h, err := c.Health(t.Context(), client.HealthQuery{From: time.Now().Add(-time.Hour), Interval: "hour", Site: id})
	if err != nil || h.Interval != "hour" || h.Points[len(h.Points)-1].Backlogs["spool"].Waiting != 30 {
		t.Errorf("the client gives %+v, %v", h, err)
	}
	f.newKey("other", everyPermission).refused(get("/v1/stats/health?site="+id), "not_found", "site")
	f.refused(get("/v1/stats/health?site=%00"), "not_found", "site")
}
