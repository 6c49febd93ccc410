package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

var agentRounds = flag.Int("agent-rounds", 1, "how many times the test of an agent under fire kills each party")

func TestAnIdleAgentRefillsARewoundLog(t *testing.T) {
	f, link := start(t), harness.NewRelay(t)
	link.LeadTo(f.server)
	o := newOutpost(t, f.key, "--server", link.URL)
	events := f.events(60)
	o.append(events[:20]...)
	o.settle()
	f.log.add(events[:20]...)
	backup := dump(t, f.site)
	o.append(events[20:]...)
	o.settle()

	link.LeadTo(nil)
	f.rewind(backup)
	f.add(f.events(100)...) // past the old head
	link.LeadTo(f.server)
	o.settle()
	f.log.add(events[20:]...)
	f.agreeOnAll()

	// Once the spool has let the events go, all that it can do is say so.
	o.agent.Stop()
	o.flags = append(o.flags, "--keep", "0s")
	o.run()
	o.await("keeps nothing", func(s agentStatus) bool { return s.Kept == 0 })
	f.rewind(backup)
	o.await("has lost events", func(s agentStatus) bool { return s.Lost == 40 })
	late := f.full()
	o.append(late)
	o.settle()
	if got := f.all("sort=seq&after_seq=20"); len(got) != 2 || got[0]["activity_type"] != "site_events_lost" || got[0]["outcome"] != "failure" ||
		got[0]["context"] != `{"name":"north","count":40}` || got[1]["id"] != late["id"] || f.sites("")[0].Lost != 40 {
		t.Errorf("the restored log goes on with %v", got)
	}
}

func TestAnAgentBringsBackNothingThatWasPurgedOrErased(t *testing.T) {
	f := startManual(t)
	o := newOutpost(t, f.key, "--server", f.server.URL)
	deliver := func(events ...event) {
		t.Helper()
		o.append(events...)
		o.settle()
		f.log.add(events...)
	}
	deliver(f.events(300)...)
	f.holdAll(nil).purgeUnheld()
	o.settle()
	erased, last := f.full().with(event{"actor.id": "u-7"}), f.full()
	deliver(erased)
	f.erase(`{"actor_id":"u-7"}`)

	o.agent.Kill()
	o.run()
	deliver(last)
	got, status := f.all("sort=seq&fields="+everyField), o.status()
	if !slices.Equal(idsOf(got), []string{erased["id"], last["id"]}) || strings.Contains(fmt.Sprint(got[0]), private) ||
		status.Kept != 302 || status.Refused+status.Lost != 0 {
		t.Errorf("the log has %.2000v, and the agent's status is %+v", got, status)
	}
}

func TestAnAgentKeepsItsPlaceInEachOfTwoLogs(t *testing.T) {
	f, link := start(t), harness.NewRelay(t)
	other := &fixture{site: restore(t, dump(t, f.site)), key: f.key}
	other.t = t
	other.serve()
	o := newOutpost(t, f.key, "--server", link.URL, "--server", other.server.URL)
	for _, in := range []*fixture{f, other, f, other} {
		url := other.server.URL
		if link.LeadTo(nil); in == f {
			link.LeadTo(f.server)
			url = link.URL
		}
		o.await("uses "+url, func(s agentStatus) bool { return s.Server == url })
		events := f.events(10)
		o.append(events...)
		f.log.add(events...)
		other.log = f.log
		o.settle()
		in.agreeOnAll()
	}
	// Only the 10, 10 and 10 that the other log had taken meanwhile were sent again.
	if again := regexp.MustCompile(`sending again.* events=(\d+)`).FindAllStringSubmatch(o.agent.Output(), -1); len(again) != 3 ||
		slices.ContainsFunc(again, func(match []string) bool { return match[1] != "10" }) {
		t.Errorf("the agent says %q", again)
	}
}

func TestAKeyOfAnotherTenantGetsNothingUnasked(t *testing.T) {
	f := start(t)
	o := newOutpost(t, f.key, "--server", f.server.URL)
	o.append(f.events(5)...)
	o.settle()
	o.agent.Stop()

	o.key = f.site.Key("other", everyPermission)
	o.site = o.site.With("AUDITAPI_KEY=" + o.key)
	o.run()
	o.agent.Await(regexp.MustCompile(`the spool has events of tenant .*acme.*--tenant other`))
	other := as(t, f.server, o.key)
	if events, records := other.count(""), other.count("log=system&entity_type=site"); events+records > 0 {
		t.Errorf("the other tenant has %d events, and %d records of the site", events, records)
	}
	o.agent.Stop()
	o.flags = append(o.flags, "--tenant", "other")
	o.run()
	harness.Eventually(t, "the spool is handed over", func() bool { return other.count("") == 5 })
}

func TestACopyOfASpoolLosesNothing(t *testing.T) {
	f := start(t)
	o := newOutpost(t, f.key, "--server", f.server.URL)
	deliver := func(n int) {
		t.Helper()
		events := f.events(n)
		o.append(events...)
		o.settle()
		o.agent.Stop()
		f.log.add(events...)
		f.agreeOnAll()
	}
	deliver(10)
	backup := filepath.Join(t.TempDir(), "backup")
	if err := os.CopyFS(backup, os.DirFS(o.spool)); err != nil || os.Chmod(backup, 0o700) != nil {
		t.Fatal("cannot copy the spool: ", err)
	}
	o.run()
	deliver(10)

	// The copy gives other events the numbers that the log already has.
	link := harness.NewRelay(t)
	o.spool, o.flags = backup, []string{"--interval", "200ms", "--server", link.URL}
	o.run()
	events := f.events(15)
	o.append(events...)
	f.log.add(events...)
	link.LeadTo(f.server)
	deliver(5)
	if sites := f.sites(""); len(sites) != 2 {
		t.Errorf("the sites are %+v, want one for each copy", sites)
	}
}

// A producer sends each of its requests until it is acknowledged, as one that uses the client does.
type producer struct {
	harness.Client
	generator
	acknowledged []event
}

func (p *producer) produce(t *testing.T, stopping *atomic.Bool, total *atomic.Int64) {
	for !stopping.Load() {
		events := p.events(1 + p.IntN(8))
		for res := (harness.Response{}); res.Status != http.StatusOK; time.Sleep(time.Duration(p.IntN(40)) * time.Millisecond) {
			if res, _ = p.Try(appending(events...)); t.Context().Err() != nil {
				return
			} else if !slices.Contains([]int{0, http.StatusOK, http.StatusServiceUnavailable}, res.Status) {
				t.Errorf("a producer got %v", res)
				return
			}
		}
		p.acknowledged = append(p.acknowledged, events...)
		total.Add(1)
	}
}

func TestAnAgentUnderFireDeliversExactlyWhatWasProduced(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t, nil)
	admin := postgres.URL()
	sql := func(statements ...string) { execute(t, connect(t, admin), statements...) }
	sql(`CREATE DATABASE audit`)
	site := harness.On(t, withDatabase(t, admin, "audit"))
	site.Run("migrate")
	f, uplink, front := startOn(t, site), harness.NewRelay(t), harness.NewRelay(t)
	f.retries = true
	uplink.LeadTo(f.server)
	o := newOutpost(t, site.Key("acme", "write"), "--server", uplink.URL)
	front.LeadTo(o.agent)

	var stopping atomic.Bool
	var requests atomic.Int64
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	producers := times(6, func(i int) *producer {
		p := &producer{Client: front.Client(t, o.key), generator: seeded(fmt.Sprint(t.Name(), i))}
		running.Go(func() { p.produce(t, &stopping, &requests) })
		return p
	})
	// Each blow falls while events flow all the way.
	flow := func() {
		goal, stored := requests.Load()+f.Int64N(30), f.count("")
		harness.Eventually(t, "more events reach the log", func() bool { return requests.Load() > goal && f.count("") > stored })
	}
	blows := []func(){
		func() { front.LeadTo(o.agent) },
		func() { uplink.LeadTo(f.server) },
		func() {
			o.agent.Kill()
			front.LeadTo(nil)
			o.run()
			front.LeadTo(o.agent)
		},
		func() {
			f.server.Kill()
			uplink.LeadTo(nil)
			f.serve()
			uplink.LeadTo(f.server)
		},
		func() {
			postgres.Kill()
			postgres.Restart()
		},
		func() {
			backup := dump(t, site)
			sql(`CREATE DATABASE restored`)
			run(t, backup, pgtest.Tool(t, "psql"), "-Xq1", "--set", "ON_ERROR_STOP=1", "--dbname", withDatabase(t, admin, "restored"))
			flow()
			sql(`DROP DATABASE audit WITH (FORCE)`, `ALTER DATABASE restored RENAME TO audit`)
		},
	}
	for range *agentRounds {
		for _, i := range f.Perm(len(blows)) {
			flow()
			blows[i]()
		}
	}
	stopping.Store(true)
	running.Wait()
	status := o.settle()

	var want []event
	for _, p := range producers {
		want = append(want, p.acknowledged...)
	}
	got := f.all("fields=" + everyField)
	for _, e := range got {
		delete(e, "seq")
		delete(e, "received_at")
	}
	byID := func(a, b event) int { return strings.Compare(a["id"], b["id"]) }
	sameEvents(t, "the log", slices.SortedFunc(slices.Values(got), byID), slices.SortedFunc(slices.Values(want), byID))
	if status.Received != len(want) || status.Refused+status.Lost != 0 {
		t.Errorf("%d events were produced, and the status is %+v", len(want), status)
	}
	o.site.Run("agent", "verify", "--spool", o.spool)
	o.keepsNothingPrivate()
	t.Logf("%d events went through %d blows", len(want), *agentRounds*len(blows))
}

// withDatabase returns the URL of another database on the same PostgreSQL.
func withDatabase(t *testing.T, databaseURL, name string) string {
	t.Helper()
	u, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	u.Path = "/" + name
	return u.String()
}
