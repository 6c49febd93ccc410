package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// An outpost is a remote site: an agent, and a producer that holds its key.
type outpost struct {
	caller
	site  *harness.Site
	agent *harness.Server
	key   string
	spool string
	flags []string
}

// newOutpost starts an agent with a new spool, which forwards with a key.
func newOutpost(t *testing.T, key string, flags ...string) *outpost {
	t.Helper()
	o := &outpost{key: key, spool: filepath.Join(t.TempDir(), "spool")}
	o.site = harness.Private(t).With("AUDITAPI_KEY="+key, "AUDITAPI_SECRET=the secret of a site, which no server has")
	o.t, o.flags = t, append([]string{"--name", "north", "--interval", "200ms"}, flags...)
	o.run()
	return o
}

func (o *outpost) run() {
	o.t.Helper()
	o.agent = o.site.Listen("agent", append([]string{"--spool", o.spool}, o.flags...)...)
	o.Client = o.agent.Client(o.t, o.key)
}

type agentStatus struct {
	siteState
	Received int      `json:"received"`
	Kept     int      `json:"kept"`
	Server   string   `json:"server"`
	Problems []string `json:"problems"`
}

func (o *outpost) status() agentStatus {
	o.t.Helper()
	result := o.site.Try("agent", "status", "--json", "--spool", o.spool)
	status := decode[agentStatus](o.t, []byte(result.Stdout))
	if (result.ExitCode == 0) != (len(status.Problems) == 0) {
		o.t.Errorf("status exited with %d: %s%s", result.ExitCode, result.Stdout, result.Stderr)
	}
	return status
}

// await returns the agent's status once it has no backlog, and meets a condition.
func (o *outpost) await(what string, done func(agentStatus) bool) (status agentStatus) {
	o.t.Helper()
	harness.Eventually(o.t, "the agent has no backlog, and "+what, func() bool {
		status = o.status()
		return status.Backlog == 0 && done(status)
	})
	return status
}

// settle returns once a server has confirmed the whole spool, twice over since the call, so that
// nothing that the agent had in hand before counts.
func (o *outpost) settle() agentStatus {
	o.t.Helper()
	status := o.status()
	for range 2 {
		before := status.LastContactAt
		status = o.await("has been in touch again", func(s agentStatus) bool { return s.LastContactAt.After(before) })
	}
	return status
}

// keepsNothingPrivate searches the spool's files, and what the agent has printed, for restricted values and its key.
func (o *outpost) keepsNothingPrivate() {
	o.t.Helper()
	all := []byte(o.agent.Output())
	paths, _ := filepath.Glob(filepath.Join(o.spool, "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			o.t.Fatal(err)
		}
		all = append(all, content...)
	}
	if !bytes.Contains(all, []byte("CREATE TABLE")) || bytes.Contains(all, []byte(private)) || bytes.Contains(all, []byte(o.key)) {
		o.t.Errorf("the output and the files %v hold a private value, or no spool", paths)
	}
}

func TestAnAgentTakesEventsBeforeAnyServerAnswers(t *testing.T) {
	f, link := start(t), harness.NewRelay(t)
	o := newOutpost(t, f.site.Key("acme", "write"), "--server", link.URL)
	events := f.events(300)
	o.append(events[:200]...)
	if res := o.Do(appending(events[100:]...)); !bytes.HasPrefix(res.Body, []byte(`{"accepted":100,"duplicates":100,"ids":[`)) || bytes.Contains(res.Body, []byte("as_of")) {
		t.Errorf("the receipt of a retry is %v", res)
	}
	nameless := f.full()
	delete(nameless, "id")
	minted := call[receipt](o.caller, appending(nameless)).IDs[0]
	imported, file := f.events(20), filepath.Join(t.TempDir(), "events.ndjson")
	if err := os.WriteFile(file, ndjson(imported...), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"20 stored", "20 duplicates"} {
		if summary := o.site.With("AUDITAPI_URL="+o.agent.URL).Run("import", file); !strings.Contains(summary, want) {
			t.Errorf("import says %q, want %s", summary, want)
		}
	}
	f.log.add(slices.Concat(events, []event{nameless.with(event{"id": minted})}, imported)...)
	o.keepsNothingPrivate()

	o.agent.Kill()
	if s := o.status(); s.Backlog != 321 || s.OldestWaitingAt == nil || !s.LastContactAt.IsZero() || !strings.Contains(fmt.Sprint(s.Problems), "not running") {
		t.Errorf("the status of a killed agent is %+v", s)
	}
	o.run()
	o.refused(appending(events[0].with(event{"raw": `"other"`})), "id_conflict", events[0]["id"])
	link.LeadTo(f.server)
	status := o.await("no problem", func(s agentStatus) bool { return len(s.Problems) == 0 })
	f.agreeOnAll()
	if sites := f.sites(""); status.Kept != 321 || len(sites) != 1 || sites[0].Name != "north" || sites[0].Backlog != 0 || sites[0].OldestWaitingAt != nil {
		t.Errorf("the agent says %+v, and the server %+v", status, sites)
	}
	if verdict := o.site.Run("agent", "verify", "--spool", o.spool); !strings.HasPrefix(verdict, "321 events checked, 0 faults") {
		t.Errorf("verify says %q", verdict)
	}
	o.agent.Stop()
	o.keepsNothingPrivate()
}

func TestAnAgentRefusesWhatAServerWould(t *testing.T) {
	f := start(t)
	o := newOutpost(t, f.key, "--server", harness.NewRelay(t).URL, "--max-mib", "1")
	e := f.full()
	for _, r := range []harness.Request{
		post("/v1/events", []byte("[]")), post("/v1/events", []byte(`{"timestamp":`)), post("/v1/events?dry=1", encode(e)),
		appending(e, f.full().with(event{"outcome": "fine"})), appending(e, e.with(event{"actor.name": "another"})),
		withHeader(appending(e), "Content-Type", "text/csv"), withHeader(appending(e), "Content-Encoding", "gzip"),
		withHeader(appending(e), "Authorization", "Basic "+f.key),
	} {
		if got, want := o.Do(r), f.Do(r); got.Status != want.Status || got.Status != http.StatusOK && !bytes.Equal(got.Body, want.Body) {
			t.Errorf("%s %.80s: the agent says %v, and the server %v", r.Target, r.Body, got, want)
		}
	}
	for taken := 0; ; taken += 200 {
		if res := o.Do(appending(f.events(200)...)); res.Status != http.StatusOK {
			if s := o.status(); decode[problem](t, res.Body).Code != "storage_full" || taken == 0 || s.Backlog != taken || !strings.Contains(fmt.Sprint(s.Problems), "full") {
				t.Errorf("after %d events: %v, with the status %+v", taken, res, s)
			}
			break
		} else if taken > 5000 {
			t.Fatal("a spool of 1 MiB has no end")
		}
	}

	fails := func(site *harness.Site, cause string) {
		t.Helper()
		result := site.Try(append([]string{"agent", "--addr", "127.0.0.1:0", "--spool", o.spool}, o.flags...)...)
		if result.ExitCode != 1 || !strings.Contains(result.Stderr, cause) {
			t.Errorf("got %+v, want a failure that names %q", result, cause)
		}
	}
	fails(o.site, "another process")
	o.agent.Stop()
	fails(o.site.With("AUDITAPI_SECRET="+harness.Secret), "AUDITAPI_SECRET is not")
	fails(o.site.With("AUDITAPI_AGENT_KEYS=short"), "AUDITAPI_AGENT_KEYS")

	const till, door = "the-key-of-a-till-0123456789", "the-key-of-a-door-0123456789"
	o.site, o.spool, o.key = o.site.With("AUDITAPI_AGENT_KEYS="+till+", "+door), filepath.Join(t.TempDir(), "new"), door
	o.run()
	o.append(e)
	as(t, o.agent, till).append(e)
	for _, key := range []string{"", f.key, till + "x"} {
		as(t, o.agent, key).refused(appending(e), "unauthorized", "key")
	}
}

// The spool's copy is longer than what was sent, by the id and the outcome that it has been given.
func TestAnAgentDeliversTheLargestEventThatAServerTakes(t *testing.T) {
	f := start(t)
	o := newOutpost(t, f.key, "--server", f.server.URL)
	e := event{"timestamp": stamp(month(0)), "activity_type": "LARGEST", "raw": `""`}
	e["raw"] = `"` + strings.Repeat("x", mib-len(encode(e))) + `"`
	f.log.add(e.with(event{"id": call[receipt](o.caller, appending(e)).IDs[0], "outcome": "unknown"}))
	o.refused(appending(f.sized(mib+1, "raw")), "too_large", "1 MiB")
	o.settle()
	f.agreeOnAll()
}

func TestARefusedEventIsKeptAndBlocksNothing(t *testing.T) {
	f := start(t)
	events := times(9, func(int) event { return f.full().with(event{"actor.id": "u-7"}) })
	events[5]["actor.id"] = "u-8"
	f.add(events[2].with(event{"activity_id": "the first to come"}))
	o := newOutpost(t, f.site.Key("acme", "write", "actor_id=u-7"), "--server", f.server.URL, "--keep", "0s")
	o.append(events...)
	o.await("keeps only what was refused", func(s agentStatus) bool { return s.Kept == 0 && s.Refused == 2 && len(s.Problems) == 1 })
	f.log.add(slices.Concat(events[:2], events[3:5], events[6:])...)
	f.agreeOnAll()
	want := fmt.Sprintf(`{"name":"north","count":2,"events":[{"code":"id_conflict","id":%q},{"code":"outside_pin","id":%q}]}`, events[2]["id"], events[5]["id"])
	if notices := f.all("log=system&activity_type=site_events_refused"); len(notices) != 1 || notices[0]["context"] != want || f.sites("")[0].Refused != 2 {
		t.Errorf("the notices are %v, want one with %s", notices, want)
	}

	file := filepath.Join(t.TempDir(), "refused.ndjson")
	if list := o.site.Run("agent", "refused", "--spool", o.spool, "--move", file); !strings.Contains(list, "outside the key's pin") {
		t.Errorf("the list of refused events is %q", list)
	}
	lines, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	moved := decode[[]event](t, []byte("["+strings.Replace(string(lines), "\n", ",", 1)+"]"))
	sameEvents(t, "the file", moved, []event{events[2], events[5]})
	if s := o.status(); s.Refused != 0 || len(s.Problems) != 0 {
		t.Errorf("after the move the status is %+v", s)
	}
}

func TestAnAgentFailsOverOnlyWhenNobodyAnswers(t *testing.T) {
	f, first := start(t), harness.NewRelay(t)
	o := newOutpost(t, f.key, "--server", first.URL, "--server", f.server.URL)
	deliversTo := func(url string) {
		t.Helper()
		events := f.events(5)
		o.append(events...)
		f.log.add(events...)
		o.await("uses "+url, func(s agentStatus) bool { return s.Server == url })
		f.agreeOnAll()
	}
	waits := func(cause string) {
		t.Helper()
		o.agent.Await(regexp.MustCompile(cause))
		events := f.events(5)
		o.append(events...)
		if s := o.status(); s.Backlog != 5 || s.Refused != 0 || !strings.Contains(fmt.Sprint(s.Problems), cause) || f.count("") != len(f.log) {
			t.Errorf("with %s the status is %+v", cause, s)
		}
		f.log.add(events...)
	}
	answering := func(status int) *harness.Server {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(mock.Close)
		return &harness.Server{URL: mock.URL}
	}
	deliversTo(f.server.URL)
	first.LeadTo(f.server)
	deliversTo(first.URL)
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusUnauthorized} {
		first.LeadTo(answering(status))
		waits(fmt.Sprint("HTTP ", status))
		first.LeadTo(answering(http.StatusBadGateway))
		deliversTo(f.server.URL)
	}

	key := f.site.Key("acme", "write")
	f.site.Run("keys", "revoke", strings.Split(key, "_")[1])
	o.agent.Stop()
	o.site = o.site.With("AUDITAPI_KEY="+key, "AUDITAPI_AGENT_KEYS="+f.key)
	o.run()
	waits("revoked")
	o.agent.Stop()
	o.site = o.site.With("AUDITAPI_KEY=" + f.key)
	o.run()
	deliversTo(f.server.URL)
}
