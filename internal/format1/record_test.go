package format1_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// The tenants in the order of their ids. "gone" is deleted. The events log of the nth has the id 2n+1.
var tenants = []string{"acme", "wide", "erasing", "purged", "empty", "t6", "t7", "t8", "t9", "t10", "t11", "t12", "t13", "t14", "t15", "gone"}

const everyField = "&fields=standard,restricted"

// A recorder makes the fixture with the first release.
type recorder struct {
	*fixture
	site   *harness.Site
	server *harness.Server
}

func record(t *testing.T, program string) {
	t.Helper()
	r := &recorder{fixture: &fixture{t: t, dir: t.TempDir()}, site: harness.On(t, pgtest.PlainURL(t)).Running(program)}
	r.site.Run("migrate")
	conn := r.connect(r.site.DatabaseURL)
	r.exec(conn, fmt.Sprintf(`SELECT prepare_partition(%d)`, (pastMonth.Year()-1970)*12+int(pastMonth.Month())))
	r.Keys = map[string]string{}
	for _, tenant := range tenants {
		r.Keys[tenant] = r.site.Key(tenant, "write,read,restricted,export,admin")
	}
	r.Keys["pinned"] = r.site.Key("acme", "read", "entity_id=o-1")
	r.server = r.site.Serve("--no-purge", "--webhook-allow", "127.0.0.1/32")

	early := r.purge()
	if r.scalar(conn, `SELECT to_regclass('dump_again_1')`) == "" {
		t.Fatal("no month went at once")
	}
	for _, tenant := range tenants {
		if tenant != "purged" && tenant != "empty" {
			r.post(tenant, "/v1/events", batchOf(keptEvents(tenant)))
		}
	}
	r.site.Run("tenants", "delete", "gone", "--yes")
	r.await("acme", "/v1/erasures/"+r.post("acme", "/v1/erasures", `{"actor_id":"u3"}`).Get("id").Str, "status", "succeeded")
	r.exec(conn, `ALTER TABLE erasures ADD CONSTRAINT stall CHECK (erased <= 1000)`)
	r.Erasure = r.post("erasing", "/v1/erasures", `{"actor_id":"leaver"}`).Get("id").Str
	r.await("erasing", "/v1/erasures/"+r.Erasure, "erased", "1000")
	r.post("t6", "/v1/holds", `{"scope":{"actor_id":["u1"]},"reason":"a case"}`)
	r.leaveDeliveries()
	r.askAll(early)

	r.site.With("AUDITAPI_URL="+r.server.URL, "AUDITAPI_KEY="+r.Keys["acme"]).Run("export", "--entity-id", "x", "--retained-only", "-o", r.path("export.csv"))
	r.PublicKey = gjson.Get(r.call(r.server, "acme", "/v1/public-key", ""), "public_key").Str
	r.Archived = r.site.Run(r.exportArchive()...)
	r.site.Run("verify", "--save", r.path("checkpoints"))
	r.server.Stop()
	r.exec(conn, `ALTER TABLE erasures DROP CONSTRAINT stall`)

	agent := r.agent(r.site, r.server.URL) // which is down
	r.call(agent, "t7", "/v1/events", batchOf([]string{hooked(2), hooked(3)}))
	agent.Stop()
	r.save()
}

func (r *recorder) post(tenant, target, body string) gjson.Result {
	r.t.Helper()
	return gjson.Parse(r.call(r.server, tenant, target, body))
}

func (r *recorder) await(tenant, target, path, value string) {
	r.t.Helper()
	r.awaitAt(r.server, tenant, target, path, value)
}

// purge takes a whole month from two tenants, and then one group around a hold. It returns the size of a checkpoint
// from before.
func (r *recorder) purge() (size int64) {
	run := func(policy string, tenants ...string) {
		for _, tenant := range tenants {
			r.post(tenant, "/v1/retention:set", `{"keep":"2s"`+policy+`}`)
		}
		time.Sleep(2100 * time.Millisecond)
		r.site.Run("retention", "run", "--archive", r.path("archive"))
		for _, tenant := range tenants {
			r.post(tenant, "/v1/retention:unset", `{`+strings.TrimPrefix(policy, ",")+`}`)
		}
	}
	r.post("purged", "/v1/events", batchOf(times(0, 30, order(pastMonth))))
	size = r.post("acme", "/v1/events", batchOf(times(0, 300, order(pastMonth)))).Get("as_of").Int()
	r.post("acme", "/v1/checkpoint", "")
	r.post("acme", "/v1/events", batchOf(times(300, 600, order(pastMonth))))
	run("", "acme", "purged")
	r.post("acme", "/v1/events", batchOf(times(1000, 1400, order(lateMonth))))
	r.post("acme", "/v1/holds", `{"scope":{"entity_id":["o-4"]},"reason":"a case"}`)
	run(`,"activity_group":"noise"`, "acme")
	return size
}

// leaveDeliveries makes a webhook that has delivered one event, and has another pending.
func (r *recorder) leaveDeliveries() {
	_, stop := r.receive()
	hook := r.post("t7", "/v1/webhooks", `{"url":"http://`+receiverAddress+`/","scope":{"activity_type":["HOOKED"]}}`)
	r.WebhookSecret = hook.Get("secret").Str
	r.post("t7", "/v1/events", hooked(0))
	r.await("t7", "/v1/webhooks/"+hook.Get("id").Str, "deliveries.delivered", "1")
	stop(http.StatusServiceUnavailable)
	r.post("t7", "/v1/events", hooked(1))
	r.await("t7", "/v1/webhooks/"+hook.Get("id").Str, "deliveries.pending", "1")
}

// note records an answer.
func (r *recorder) note(tenant, target string, status int) gjson.Result {
	r.t.Helper()
	x := r.ask(r.server, tenant, target, "")
	if r.Exchanges = append(r.Exchanges, x); x.Status != status {
		r.t.Fatalf("%s of %s: %d %.600s", target, tenant, x.Status, x.Body)
	}
	return gjson.Parse(x.Body)
}

// walk records each page of a list, and so its cursors, and returns the first.
func (r *recorder) walk(tenant, target string) gjson.Result {
	r.t.Helper()
	first := r.note(tenant, target, http.StatusOK)
	for page := first; page.Get("next_cursor").Str != ""; {
		page = r.note(tenant, target+"&cursor="+url.QueryEscape(page.Get("next_cursor").Str), http.StatusOK)
	}
	return first
}

func (r *recorder) askAll(early int64) {
	const kept = "retained_only=true&limit=200"
	for _, tenant := range tenants[:len(tenants)-1] {
		switch tenant {
		case "t7": // which gets more events
		case "erasing":
			r.walk(tenant, "/v1/events?limit=200&fields=id")
		default:
			r.walk(tenant, "/v1/events?sort=seq&"+kept+everyField)
			r.note(tenant, "/v1/checkpoint", http.StatusOK)
		}
	}
	r.walk("pinned", "/v1/events?entity_id=o-1&"+kept)
	r.walk("wide", "/v1/events?activity_type=STEP_1&metadata.region=r1&session_id=s-2")
	newest := r.walk("acme", "/v1/events?fields=id&"+kept)
	for _, list := range []string{"events?sort=timestamp&actor_id=u2&", "events?session_id=s-2&", "events?session_id=s-3&", "events?session_id=5002&", "entities?", "flows?"} {
		r.walk("acme", "/v1/"+list+"retained_only=true&limit=30")
	}
	pinned := fmt.Sprintf("as_of=%s&fingerprint=%s", newest.Get("as_of"), newest.Get("fingerprint"))
	for _, target := range []string{
		"events?after_seq=1000&sort=seq&fields=id&" + pinned, "stats/events?group_by=activity_type&retained_only=true", "public-key",
		"events?log=system&sort=seq&limit=200&as_of=" + r.post("acme", "/v1/events?log=system", "").Get("as_of").Raw,
		fmt.Sprint("checkpoint?as_of=", early), fmt.Sprint("checkpoint/consistency?old_size=", early),
	} {
		r.note("acme", "/v1/"+target, http.StatusOK)
	}
	for n := 1001; n < 1400; n += 40 { // among pruned subtrees, and some erased
		r.note("acme", "/v1/events/"+gjson.Get(order(lateMonth)(n), "id").Str+"/proof?restricted=true", http.StatusOK)
	}
	r.note("acme", "/v1/events?from=2025-03-02&to=2025-03-09", http.StatusGone)
	r.note("purged", "/v1/events?from=2025-03-02", http.StatusGone)

	run := "/v1/report-runs/" + r.post("acme", "/v1/report-runs", `{"scope":{"actor_id":["u5"],"after_seq":1000,"sort":"seq"},"fields":["standard","restricted"]}`).Get("id").Str
	r.await("acme", run, "status", "succeeded")
	r.note("acme", run+"/result", http.StatusOK)
	r.note("acme", run+"/manifest", http.StatusOK)
}

// onlyForThisPsql matches the lines of a dump that an earlier psql refuses.
var onlyForThisPsql = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`)

func (r *recorder) save() {
	dump := must(exec.Command(pgtest.Tool(r.t, "pg_dump"), "--no-owner", "--dbname", r.site.DatabaseURL).Output())
	r.check(os.WriteFile(r.path("dump.sql"), onlyForThisPsql.ReplaceAll(dump, nil), 0o600))
	r.check(os.WriteFile(r.path("recording.json"), must(json.Marshal(r.recording)), 0o600))
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	r.check(w.AddFS(os.DirFS(r.dir)))
	r.check(w.Close())
	r.check(os.WriteFile(fixtureFile, file.Bytes(), 0o600))
}
