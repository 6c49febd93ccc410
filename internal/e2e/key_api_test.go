package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	for name, r := range map[string]harness.Request{
		"createKey": makingKey(`"can":["read"]`), "listKeys": get("/v1/keys"), "getKey": get("/v1/keys/0"), "revokeKey": post("/v1/keys/0:revoke", nil),
	} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: "admin", apart: true}
	}
}

func makingKey(members string) harness.Request { return post("/v1/keys", []byte("{"+members+"}")) }

type madeKey struct {
	ID        string              `json:"id"`
	Key       string              `json:"key"`
	Pin       map[string][]string `json:"pin"`
	CreatedBy string              `json:"created_by"`
	ExpiresAt time.Time           `json:"expires_at"`
	RevokedAt time.Time           `json:"revoked_at"`
}

func TestNoKeyMakesOneBeyondItself(t *testing.T) {
	f := start(t)
	end := time.Now().Add(30 * time.Minute).Truncate(time.Second)
	maker := created[madeKey](f.caller, makingKey(`"name":"partner","can":["admin","read"],"pin":{"actor_id":["u-7","u-8"]},"expires_at":"`+stamp(end)+`"`))
	c := as(t, f.server, maker.Key)
	c.refused(makingKey(`"can":["read","restricted"]`), "forbidden", "restricted")
	c.refused(makingKey(`"can":["read"],"pin":{"actor_id":["u-7","u-9"]}`), "outside_pin", "actor_id")
	c.refused(makingKey(`"can":["read"],"expires_at":"`+stamp(end.Add(time.Microsecond))+`"`), "forbidden", "outlive")
	for members, cause := range map[string]string{
		`"can":[]`: "can", `"can":["fly"]`: "fly", `"can":["read"],"pin":{"actor_id":[]}`: "actor_id", `"can":["read"],"tenant":"other"`: "tenant",
		`"can":["read"],"name":"a\u0000"`: "name", `"can":["read"],"expires_at":"0001-01-01T00:00:00Z"`: "expires_at",
	} {
		c.refused(makingKey(members), "invalid_body", cause)
	}
	heir := created[madeKey](c, makingKey(`"can":["read"],"pin":{"outcome":["failure"]}`))
	if fmt.Sprint(heir.Pin) != "map[actor_id:[u-7 u-8] outcome:[failure]]" || !heir.ExpiresAt.Equal(end) || heir.CreatedBy != maker.ID {
		t.Errorf("the key is %+v", heir)
	}
	as(t, f.server, heir.Key).refused(get("/v1/events?outcome=failure"), "outside_pin", "actor_id")
	if token := call[madeKey](c, minting(`{"pin":{},"expires_in":3600}`)); !token.ExpiresAt.Equal(end) {
		t.Errorf("a token lasts until %v, and its key until %v", token.ExpiresAt, end)
	}

	first := f.keys("acme")[0].ID
	c.refused(get("/v1/keys"), "outside_pin", "actor_id")
	c.refused(post("/v1/keys/"+first+":revoke", nil), "not_found", "key")
	f.newKey("other", everyPermission).refused(post("/v1/keys/"+first+":revoke", nil), "not_found", "key")
	f.refused(get("/v1/keys/%00"), "not_found", "key")
	for range 2 {
		if revoked := call[madeKey](c, post("/v1/keys/"+heir.ID+":revoke", nil)); revoked.RevokedAt.IsZero() || revoked.Key != "" {
			t.Errorf("the revoked key is %+v", revoked)
		}
	}
	if n := f.count("log=system&entity_id=" + heir.ID + "&actor_id=" + maker.ID); n != 2 {
		t.Errorf("its creation and revocation have %d records", n)
	}
	for query, want := range map[string]string{"": `"total_in_scope":3`, "state=revoked": heir.ID, "created_by=" + first: `"total_in_scope":1`} {
		if res := f.Get("/v1/keys?" + query); !bytes.Contains(res.Body, []byte(want)) || bytes.Contains(res.Body, []byte("auditapi_")) {
			t.Errorf("%s: %v", query, res)
		}
	}
}

func TestARevokedKeyEndsOnEveryServerWithinFiveSeconds(t *testing.T) {
	f := start(t)
	key := created[madeKey](f.caller, makingKey(`"can":["admin","read"]`))
	token := call[map[string]any](as(t, f.server, key.Key), minting(`{"pin":{}}`))["token"]
	second := f.site.Serve()
	holders := []caller{as(t, f.server, key.Key), as(t, second, key.Key), as(t, second, fmt.Sprint(token))}
	for _, c := range holders {
		c.count("")
	}
	call[madeKey](f.caller, post("/v1/keys/"+key.ID+":revoke", nil))
	deadline := time.Now().Add(5 * time.Second)
	holders[1].refused(makingKey(`"can":["read"]`), "unauthorized", "revoked") // not even while it is remembered
	for _, c := range holders {
		harness.Eventually(t, "the key is refused", func() bool {
			sent := time.Now() // a slow machine only makes this easier to pass
			refused := c.Get("/v1/events").Status == http.StatusUnauthorized
			if !refused && sent.After(deadline) {
				t.Fatal("a request that was sent over five seconds later was served")
			}
			return refused
		})
	}
}

func TestRevokingAKeyWithItsHeirs(t *testing.T) {
	f := start(t)
	admin := makingKey(`"can":["admin"]`)
	bystander, line := created[madeKey](f.caller, admin), []madeKey{created[madeKey](f.caller, admin)}
	for i := range 4 {
		line = append(line, created[madeKey](as(t, f.server, line[i].Key), admin))
	}
	revoked := func(want string) {
		t.Helper()
		var got []bool
		for _, key := range append(line, bystander) {
			got = append(got, !call[madeKey](f.caller, get("/v1/keys/"+key.ID)).RevokedAt.IsZero())
		}
		if records := f.count("log=system&activity_type=key_revoked"); fmt.Sprint(got) != want || records != strings.Count(want, "true") {
			t.Errorf("revoked: %v, with %d records; want %s", got, records, want)
		}
	}
	call[madeKey](f.caller, post("/v1/keys/"+line[2].ID+":revoke", nil))
	revoked("[false false true false false false]")
	call[madeKey](f.caller, post("/v1/keys/"+line[1].ID+":revoke", []byte(`{"heirs":true}`)))
	revoked("[false true true true true false]")
	created[madeKey](as(t, f.server, line[0].Key), admin)
	f.site.Run("keys", "revoke", "--heirs", line[0].ID)
	if active := call[map[string]any](f.caller, get("/v1/keys?state=active&created_by="+line[0].ID))["items"]; fmt.Sprint(active) != "[]" {
		t.Errorf("still active: %v", active)
	}
	f.site.Run("verify")
}

func TestAKeyExpires(t *testing.T) {
	f := start(t)
	create := strings.Fields("keys create --tenant acme --can read --name nightly --expires")
	for _, when := range []string{"soon", "-1h", "0d", "90", "2001-01-01T00:00:00Z"} {
		fails(t, f.site, "expires", append(create, when)...)
	}
	c := as(t, f.server, strings.TrimSpace(f.site.Run(append(create, "90d")...)))
	c.count("")
	if days := time.Until(call[madeKey](f.caller, get("/v1/keys/"+f.keys("acme")[1].ID)).ExpiresAt).Hours() / 24; days < 89.9 || days > 90 {
		t.Errorf("the key has %v days", days)
	}
	c = as(t, f.server, strings.TrimSpace(f.site.Run(append(create, "3s")...)))
	harness.Eventually(t, "the key is refused", func() bool { return c.Get("/v1/events").Status != http.StatusOK })
	c.refused(get("/v1/events"), "unauthorized", "expired")
}

func TestAKeyThatIsEditedInTheDatabaseIsRefused(t *testing.T) {
	f := start(t)
	owner := connect(t, f.site.DatabaseURL)
	for _, edit := range []string{`can = '{read,restricted}'`, `pin = ''`, `expires_at = NULL`, `hash = sha256('TOKEN')`, `revoked_at = NULL`} {
		token := strings.TrimSpace(f.site.Run(strings.Fields("keys create --tenant acme --can read --pin actor_id=u --expires 1h")...))
		id := strings.Split(token, "_")[1]
		if strings.HasPrefix(edit, "revoked_at") {
			f.site.Run("keys", "revoke", id)
		}
		execute(t, owner, `UPDATE keys SET `+strings.ReplaceAll(edit, "TOKEN", token)+` WHERE id = '`+id+`'`)
		as(t, f.server, token).refused(get("/v1/events?actor_id=u"), "unauthorized", "unknown")
	}
}
