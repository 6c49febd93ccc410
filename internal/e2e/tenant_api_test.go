package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	for name, r := range map[string]harness.Request{"createTenant": makingTenant("new", "read"), "listTenants": get("/v1/tenants")} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: "operator", apart: true}
	}
	exampleVariables["OPERATOR_KEY"] = func(x *examples) string { return x.operatorKey() }
}

func makingTenant(name string, can ...string) harness.Request {
	return post("/v1/tenants", encode(map[string]any{"name": name, "can": can}))
}

func (f *fixture) operatorKey() string {
	return strings.TrimSpace(f.site.Run("keys", "create", "--operator", "--name", "sign-up"))
}

type tenant struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

func TestAnOperatorKeyMakesTenantsOnRecordAndReadsNoEvent(t *testing.T) {
	f := start(t)
	key := f.operatorKey()
	operator, id := as(t, f.server, key), strings.Split(key, "_")[1]
	for _, route := range routes {
		if route.needs != "" && route.needs != "operator" {
			operator.refused(route.request(f.full()), "forbidden", "operator key")
		}
	}

	bakery := as(t, f.server, created[tenant](operator, makingTenant("bakery", "admin", "read")).Key)
	if m := call[me](bakery, get("/v1/me")); m.Tenant != "bakery" || fmt.Sprint(m.Can) != "[admin read]" {
		t.Errorf("the first key is %+v", m)
	}
	for _, activity := range []string{"tenant_created", "key_created"} {
		if n := bakery.count("log=system&actor_type=operator&actor_id=" + id + "&activity_type=" + activity); n != 1 {
			t.Errorf("%d records of %s name the operator key", n, activity)
		}
	}
	operator.refused(makingTenant("acme", "read"), "conflict", "acme")
	operator.refused(makingTenant("a b", "read"), "invalid_body", "name")
	operator.refused(makingTenant("garage", "fly"), "invalid_body", "fly")
	as(t, f.server, strings.TrimSpace(f.site.Run("tenants", "create", "garage", "--can", "read"))).count("")
	fails(t, f.site, "already", "tenants", "create", "garage", "--can", "read")

	type tenants struct {
		Items []tenant `json:"items"`
		Next  string   `json:"next_cursor"`
		Total int      `json:"total_in_scope"`
	}
	first := call[tenants](operator, get("/v1/tenants?limit=2"))
	created[tenant](operator, makingTenant("late", "read"))
	second := call[tenants](operator, get("/v1/tenants?cursor="+first.Next))
	if got := fmt.Sprint(first.Items, second); got != "[{acme } {bakery }] {[{garage }]  3}" {
		t.Errorf("the walk gave %s", got)
	}
	if listed := f.site.Run("tenants", "list") + f.site.Run("keys", "list"); !strings.Contains(listed, "late") || !strings.Contains(listed, "sign-up") {
		t.Errorf("the commands list\n%s", listed)
	}

	f.site.Run("keys", "revoke", id)
	harness.Eventually(t, "the operator key ends", func() bool { return operator.Get("/v1/tenants").Status == http.StatusUnauthorized })
	bakery.count("")
}

func TestATenantIsMadeWithItsKeyOrNotAtAll(t *testing.T) {
	f := start(t)
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, `ALTER TABLE keys ADD CONSTRAINT closed CHECK (false) NOT VALID`)
	fails(t, f.site, "closed", "tenants", "create", "bakery", "--can", "read")
	execute(t, db, `ALTER TABLE keys DROP CONSTRAINT closed`)

	bakery := as(t, f.server, strings.TrimSpace(f.site.Run("tenants", "create", "bakery", "--can", "admin")))
	if n := bakery.count("log=system"); n != 2 {
		t.Errorf("the system log has %d records, and not just those of the tenant and its key", n)
	}
	f.site.Run("verify")
}

func TestATokenReadsOnlyTheRestrictedFieldsThatItNames(t *testing.T) {
	f := start(t)
	f.add(f.full())
	const terms = `{"pin":{},"restricted":["actor.name"],"subject":"viewer-7"}`
	f.newKey("acme", "read").refused(minting(terms), "forbidden", "restricted")
	for members, cause := range map[string]string{`"restricted":["actor.id"]`: "actor.id", `"restricted":["x"]`: "x", `"subject":"a\u0000"`: "subject"} {
		f.refused(minting(`{"pin":{},`+members+`}`), "invalid_body", cause)
	}
	viewer := as(t, f.server, call[struct {
		Token string `json:"token"`
	}](f.caller, minting(terms)).Token)

	if got := viewer.all("fields=actor.name")[0]["actor.name"]; got == "" || got != f.log[0]["actor.name"] {
		t.Errorf("the name is %q", got)
	}
	for _, query := range []string{"fields=restricted", "fields=actor.name,raw", "session_id=s"} {
		viewer.refused(get("/v1/events?"+query), "forbidden", "restricted")
	}
	viewer.refused(post("/v1/exports", []byte(`{"fields":["raw"]}`)), "forbidden", "restricted")
	if n := f.count("log=system&activity_type=restricted_read&metadata.subject=viewer-7&actor_id=" + f.keys("acme")[0].ID); n != 1 {
		t.Errorf("%d records name the key and the subject", n)
	}
}
