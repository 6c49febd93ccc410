package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// writtenBy returns events as a read of their writer shows them.
func writtenBy(key, site string, events []event) []event {
	writer := event{"writer.key_id": strings.Split(key, "_")[1]}
	if site != "" {
		writer["writer.site"] = site
	}
	return times(len(events), func(i int) event { return events[i].with(writer) })
}

func TestAnEventKeepsItsWriter(t *testing.T) {
	a := startArchiving(t)
	other := a.site.Key("acme", "write")
	o := newOutpost(t, other, "--server", a.server.URL)
	var want model
	for range 12 {
		key, events := pick(a.generator, a.key, other), a.events(1+a.IntN(20))
		as(t, a.server, key).append(events...)
		a.log.add(events...)
		want.add(writtenBy(key, "", events)...)
	}
	forwarded := a.events(30)
	o.append(forwarded...)
	o.settle()
	site := a.sites("name=north")[0].ID
	a.log.add(forwarded...)
	want.add(writtenBy(other, site, forwarded)...)
	if r := a.append(forwarded...); r.Duplicates != len(forwarded) {
		t.Errorf("%d events are duplicates when another key sends them, want all", r.Duplicates)
	}

	const query = "sort=seq&fields=writer," + everyField
	sameEvents(t, "as stored", a.all(query), want)
	a.agreeOnAll()
	a.awaitMerges()
	sameEvents(t, "after merges", a.all(query), want)

	for filter, events := range map[string][]event{
		`writer.site = "` + site + `"`: where(want, "writer.site", site), `NOT writer.site:*`: where(want, "writer.site", ""),
		`writer.key_id = "` + want[0]["writer.key_id"] + `"`: where(want, "writer.key_id", want[0]["writer.key_id"]), `"` + site + `"`: nil,
	} {
		sameEvents(t, filter, a.all(query+"&filter="+url.QueryEscape(filter)), events)
	}

	groups := call[struct {
		Buckets []struct {
			Groups []string `json:"groups"`
			Count  int      `json:"count"`
		} `json:"buckets"`
	}](a.caller, get("/v1/stats/events?group_by=writer.key_id&group_by=writer.site")).Buckets
	for _, b := range groups {
		if n := len(where(where(want, "writer.key_id", b.Groups[0]), "writer.site", b.Groups[1])); b.Count != n {
			t.Errorf("%q wrote %d events, want %d", b.Groups, b.Count, n)
		}
	}
	if len(groups) != 3 {
		t.Errorf("the writers are %+v, want two keys and a site", groups)
	}

	a.erase(`{"actor_id":"n-0"}`)
	if want.erase(having("actor.id", "n-0")) == 0 {
		t.Fatal("nothing was erased")
	}
	sameEvents(t, "after an erasure", a.all(query), want)

	a.expire("--activity-group", "red")
	a.purge()
	sameEvents(t, "in the archive", a.archived("tenant=acme&"+query), where(want, "activity_group", "red"))
	fromSite := where(where(want, "activity_group", "red"), "writer.site", site)
	sameEvents(t, "a filter on the archive", a.archived("tenant=acme&sort=seq&fields=outcome&filter=writer.site:*"), project(fromSite, "outcome"))
	want.forget(having("activity_group", "red"))
	sameEvents(t, "after a purge", a.all(query), want.matching(nil, len(want)))
	a.site.Run("verify")
}

func TestAProducerCannotNameTheWriter(t *testing.T) {
	f := start(t)
	site := call[event](f.caller, reporting("north", 0, ""))["id"]
	for _, path := range []string{"writer.key_id", "writer.site"} {
		if res := f.send(post("/v1/events", encode(f.plain(event{path: site})))); res.Status != http.StatusUnprocessableEntity {
			t.Errorf("an event with %s: %v", path, res)
		}
	}
	claim := post("/v1/events", encode(f.plain(nil)))
	claim.Header = http.Header{"Auditapi-Site-Token": {site}}
	if res := f.send(claim); res.Status != http.StatusBadRequest {
		t.Errorf("a site's id as its token: %v", res)
	}

	// An export that has the writer imports as the importer's.
	f.add(f.full())
	exported := f.resultOf(f.order(ordering(`{"format":"ndjson","fields":["standard","restricted","writer"]}`)))
	key := f.site.Key("other", everyPermission)
	importer := as(t, f.server, key)
	if res := importer.send(post("/v1/events:import", exported)); res.Status != http.StatusOK {
		t.Fatal(res)
	}
	sameEvents(t, "imported", importer.all("fields=writer,"+everyField), writtenBy(key, "", f.log))
}
