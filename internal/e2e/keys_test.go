package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

type keyInfo struct {
	ID        string   `json:"id"`
	Tenant    string   `json:"tenant"`
	Can       []string `json:"can"`
	Pin       any      `json:"pin"`
	CreatedAt string   `json:"created_at"`
	RevokedAt string   `json:"revoked_at"`
}

// keys returns a tenant's keys, oldest first.
func (f *fixture) keys(tenant string) []keyInfo {
	f.t.Helper()
	return decode[[]keyInfo](f.t, []byte(f.site.Run("keys", "list", "--tenant", tenant, "--json")))
}

func TestAKeyFromCreationToRevocation(t *testing.T) {
	f := start(t)
	f.site.Key("other", "read")
	key := f.site.Key("acme", "read,write", "actor_id=u-7")
	if strings.ContainsAny(key, " \n") || len(key) < 32 {
		t.Fatalf("keys create printed %q", key)
	}
	holder := as(t, f.server, key)
	holder.count("actor_id=u-7")

	keys := f.keys("acme")
	if len(keys) != 2 {
		t.Fatalf("acme has the keys %+v", keys)
	}
	listed := keys[1]
	if listed.Tenant != "acme" || !sameSet(listed.Can, []string{"read", "write"}) ||
		!strings.Contains(string(encode(listed.Pin)), "u-7") || listed.CreatedAt == "" || listed.RevokedAt != "" {
		t.Errorf("the new key is listed as %+v", listed)
	}
	if all := f.site.Run("keys", "list"); !strings.Contains(all, listed.ID) || !strings.Contains(all, "other") || strings.Contains(all, key) {
		t.Errorf("keys list printed %s", all)
	}

	f.site.Run("keys", "revoke", listed.ID)
	if revoked := f.keys("acme")[1]; revoked.RevokedAt == "" {
		t.Errorf("the revoked key is listed as %+v", revoked)
	}
	harness.Eventually(t, "the running server refuses the key", func() bool {
		return holder.Get("/v1/events?actor_id=u-7").Status == http.StatusUnauthorized
	})

	changes := f.all("log=system&sort=seq&activity_type=key_created&activity_type=key_revoked")
	if len(changes) != 3 {
		t.Fatalf("the system log has %v", changes)
	}
	for i, want := range []string{"key_created", "key_revoked"} {
		if e := changes[i+1]; e["activity_type"] != want || !strings.Contains(string(encode(e)), listed.ID) {
			t.Errorf("got %v, want %s of %s", e, want, listed.ID)
		}
	}
}

func TestABadKeyCommandChangesNothing(t *testing.T) {
	f := start(t)
	for args, cause := range map[string]string{
		"create --can read":                                    "tenant",
		"create --tenant= --can read":                          "tenant",
		"create --tenant new":                                  "can",
		"create --tenant new --can read,fly":                   "fly",
		"create --tenant new --can read --pin colour=red":      "colour",
		"create --tenant new --can read --pin actor_id":        "actor_id",
		"create --tenant new --can read --pin actor_id=":       "actor_id",
		"create --tenant new --can read --pin from=2026-01-01": "from",
		"create --tenant new --can read --pin outcome=great":   "outcome",
		"revoke no-such-key":                                   "no key",
	} {
		fails(t, f.site, cause, strings.Fields("keys "+args)...)
	}
	if keys := decode[[]keyInfo](t, []byte(f.site.Run("keys", "list", "--json"))); len(keys) != 1 || keys[0].RevokedAt != "" {
		t.Errorf("the keys are now %+v", keys)
	}
	if n := scalar[int](t, f.site, `SELECT count(*) FROM tenants`); n != 1 {
		t.Errorf("there are now %d tenants", n)
	}
}
