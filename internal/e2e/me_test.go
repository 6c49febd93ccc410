package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	routes["getCaller"] = route{request: func(event) harness.Request { return get("/v1/me") }, needs: anyKey}
}

type me struct {
	Tenant    string              `json:"tenant"`
	Name      string              `json:"name"`
	Can       []string            `json:"can"`
	Pin       map[string][]string `json:"pin"`
	ExpiresAt time.Time           `json:"expires_at"`
}

func TestACallerLearnsWhoItIs(t *testing.T) {
	f := start(t)
	expect := func(key, want string, end time.Time) {
		t.Helper()
		m := call[me](as(t, f.server, key), get("/v1/me"))
		if got := fmt.Sprintln(m.Tenant, m.Name, m.Can, m.Pin); got != want+"\n" || !m.ExpiresAt.Equal(end) {
			t.Errorf("got %s until %v, want %s until %v", got, m.ExpiresAt, want, end)
		}
	}
	writer := created[madeKey](f.caller, makingKey(`"can":["write"]`))
	expect(writer.Key, "acme "+writer.ID+" [write] map[]", time.Time{})

	portal := created[madeKey](f.caller, makingKey(`"name":"portal","can":["read","admin"],"pin":{"actor_id":["u\"7","u-8"]}`))
	expect(portal.Key, `acme portal [admin read] map[actor_id:[u"7 u-8]]`, time.Time{})

	token := call[struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}](as(t, f.server, portal.Key), minting(`{"pin":{"actor_id":["u-8"],"outcome":["failure"]}}`))
	expect(token.Token, "acme portal [read] map[actor_id:[u-8] outcome:[failure]]", token.ExpiresAt)
}
