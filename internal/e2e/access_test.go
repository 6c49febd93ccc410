package e2e

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A route says how one operation of the OpenAPI document treats each kind of key.
type route struct {
	// request asks for one event, or stores it.
	request func(e event) harness.Request
	// needs is empty for a route that needs no key.
	needs string
	// The statuses for an event of another tenant, and for one outside the key's pin.
	otherTenant, outsidePin int
	// whole says that the answer needs events outside any pin on the actor, and blank that it tells of no event.
	whole, blank bool
	// apart says that the route is not about one event, so the tests of its own resource try its keys further.
	apart bool
}

// anyKey is the need of a route that asks for no permission.
const anyKey = "any key"

// byActor is a route that answers for a scope.
func byActor(target string, whole bool) route {
	return route{
		request: func(e event) harness.Request { return get(target + "actor_id=" + e["actor.id"]) },
		needs:   "read", otherTenant: 200, outsidePin: 403, whole: whole,
	}
}

func public(path string) route {
	return route{request: func(event) harness.Request { return get(path) }}
}

var routes = map[string]route{
	"appendEvents": {
		request: func(e event) harness.Request { return appending(e) },
		needs:   "write", otherTenant: 200, outsidePin: 403,
	},
	"importEvents": {
		request: func(e event) harness.Request { return post("/v1/events:import", encode(e)) },
		needs:   "write", otherTenant: 200, outsidePin: 403,
	},
	"listEvents":     byActor("/v1/events?", false),
	"listEntities":   byActor("/v1/entities?", false),
	"listFlows":      byActor("/v1/flows?", true),
	"getEventStats":  byActor("/v1/stats/events?group_by=activity_type&", false),
	"getFlowStats":   byActor("/v1/stats/flows?", true),
	"getChangeStats": {request: func(event) harness.Request { return get("/v1/stats/changes") }, needs: "restricted", apart: true},
	"getFlowTree": {
		request: func(e event) harness.Request {
			return get("/v1/flows:tree?correlation_id=" + e["parent_flow.correlation_id"])
		},
		needs: "read", otherTenant: 404, outsidePin: 403, whole: true,
	},
	"batchGetEntities": {
		request: func(e event) harness.Request {
			return post("/v1/entities:batchGet", encode(map[string]any{"ids": []entityKey{{ID: e["actor.id"]}}}))
		},
		needs: "read", otherTenant: 200, outsidePin: 403, whole: true,
	},
	"createToken": {
		request: func(e event) harness.Request { return minting(`{"pin":{"actor_id":["` + e["actor.id"] + `"]}}`) },
		needs:   "read", otherTenant: 200, outsidePin: 403, blank: true,
	},
	"getEvent": {
		request: func(e event) harness.Request { return get("/v1/events/" + e["id"]) },
		needs:   "read", otherTenant: 404, outsidePin: 404,
	},
	"batchGetEvents": {
		request: func(e event) harness.Request { return batchGetting([]string{e["id"]}) },
		needs:   "read", otherTenant: 200, outsidePin: 200,
	},
	"getHealth":    public("/healthz"),
	"getReadiness": public("/readyz"),
	"getSpec":      public("/openapi.yaml"),
}

func TestEveryRouteIsInTheAccessTable(t *testing.T) {
	for path, item := range harness.Spec(t).Paths.Map() {
		for method, operation := range item.Operations() {
			route, listed := routes[operation.OperationID]
			open := operation.Security != nil && len(*operation.Security) == 0
			if !listed {
				t.Errorf("%s %s is not in the table of routes", method, path)
			} else if open != (route.needs == "") {
				t.Errorf("the document and the table disagree on whether %s %s needs a key", method, path)
			}
		}
	}
}

func TestEveryRouteAgainstEveryKey(t *testing.T) {
	f := start(t)
	// Only an answer that knows the stored event has its mark: the type or a sort key in a read, the duplicate in a write.
	knows := func(res harness.Response) bool {
		return bytes.Contains(res.Body, []byte("MARKED")) || bytes.Contains(res.Body, []byte(`"duplicates":1`)) ||
			bytes.Contains(res.Body, []byte(`"sort_key"`))
	}
	mine := f.plain(event{"activity_type": "MARKED", "actor.id": "u-7", "entity.id": "u-7", "parent_flow.correlation_id": "f-7"})
	theirs := f.plain(event{"activity_type": "MARKED", "actor.id": "u-8", "entity.id": "u-8", "parent_flow.correlation_id": "f-8"})
	f.add(mine, theirs)

	pinned := f.newKey("acme", everyPermission, "actor_id=u-7")
	for name, route := range routes {
		expect := func(who string, c caller, e event, status int, known bool) {
			if res := c.Do(route.request(e)); res.Status != status || knows(res) != (known && !route.blank) {
				t.Errorf("%s with %s: got %v, want %d that knows the event: %t", name, who, res, status, known)
			}
		}
		if route.needs == "" {
			expect("no key", as(t, f.server, ""), mine, http.StatusOK, false)
			continue
		}
		for _, key := range []string{"", "nonsense", f.key[:len(f.key)-1], f.key + "x"} {
			as(t, f.server, key).refused(route.request(mine), "unauthorized", "key")
		}
		if route.needs == anyKey {
			continue
		}
		others := slices.DeleteFunc(strings.Split(everyPermission, ","), func(p string) bool { return p == route.needs })
		f.newKey("acme", strings.Join(others, ",")).refused(route.request(mine), "forbidden", route.needs)
		if route.apart {
			continue
		}

		expect("just the permission", f.newKey("acme", route.needs), mine, http.StatusOK, true)
		if route.whole {
			pinned.refused(route.request(mine), "outside_pin", "actor_id")
		} else {
			expect("a key whose pin holds the event", pinned, mine, http.StatusOK, true)
		}
		expect("a key pinned elsewhere", pinned, theirs, route.outsidePin, false)
		expect("another tenant's key", f.newKey(strings.ToLower(name), everyPermission), mine, route.otherTenant, false)
	}
	f.agreeOnAll()
}

func TestAKeyGoesOnlyInTheBearerHeader(t *testing.T) {
	f := start(t)
	nobody := as(t, f.server, "")
	for _, header := range []string{f.key, "Basic " + f.key} {
		nobody.refused(withHeader(get("/v1/events"), "Authorization", header), "unauthorized", "Bearer")
	}
	for _, header := range []string{"Bearer", "Bearer " + f.key + " " + f.key} {
		nobody.refused(withHeader(get("/v1/events"), "Authorization", header), "unauthorized", "key")
	}
	nobody.refused(get("/v1/events?key="+f.key), "unauthorized", "Bearer")
	nobody.refused(get("/v1/events/not-an-id"), "unauthorized", "Bearer")
	call[page](nobody, withHeader(get("/v1/events"), "Authorization", "bearer "+f.key))
}

func TestTheSystemLogNeedsAdmin(t *testing.T) {
	f := start(t)
	id := f.all("log=system")[0]["id"]
	byID := batchGetting([]string{id})
	byID.Target += "?log=system"
	reader, admin, stranger := f.newKey("acme", "read,write,restricted,export"), f.newKey("acme", "admin"), f.newKey("other", "admin")

	for _, r := range []harness.Request{get("/v1/events?log=system"), get("/v1/events/" + id + "?log=system"), byID} {
		reader.refused(r, "forbidden", "admin")
		if res := admin.Do(r); res.Status != http.StatusOK || !bytes.Contains(res.Body, []byte("key_created")) {
			t.Errorf("%s with admin: %v", r.Target, res)
		}
	}
	reader.refused(get("/v1/events/"+id), "not_found", id)
	stranger.refused(get("/v1/events/"+id+"?log=system"), "not_found", id)
	f.refused(post("/v1/events?log=system", encode(f.full())), "invalid_parameter", "log")
}
