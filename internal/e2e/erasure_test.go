package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	for name, request := range map[string]harness.Request{
		"createErasure": erasing(`{"actor_id":"nobody"}`), "listErasures": get("/v1/erasures"), "getErasure": get("/v1/erasures/" + uuid.Max.String()),
	} {
		routes[name] = route{request: func(event) harness.Request { return request }, needs: "admin", apart: true}
	}
}

type erasure struct {
	ID            string         `json:"id"`
	Status        string         `json:"status"`
	AsOf          int            `json:"as_of"`
	Erased        int            `json:"erased"`
	AlreadyErased int            `json:"already_erased"`
	Held          int            `json:"held"`
	HeldBy        map[string]int `json:"held_by"`
}

func erasing(subject string) harness.Request { return post("/v1/erasures", []byte(subject)) }

// erase returns an erasure once it has finished.
func (c caller) erase(subject string) erasure {
	c.t.Helper()
	res := c.send(erasing(subject))
	x := decode[erasure](c.t, res.Body)
	if res.Status != map[string]int{"succeeded": http.StatusCreated, "running": http.StatusAccepted}[x.Status] ||
		res.Header.Get("Location") != "/v1/erasures/"+x.ID {
		c.t.Fatalf("erasing %s: %v", subject, res)
	}
	return c.awaitErasure(x.ID)
}

func (c caller) awaitErasure(id string) (x erasure) {
	c.t.Helper()
	for before := -1; x.Status != "succeeded"; before = x.Erased {
		harness.Eventually(c.t, "the erasure goes on", func() bool {
			x = call[erasure](c, get("/v1/erasures/"+id))
			return x.Status == "succeeded" || x.Erased > before
		})
	}
	return x
}

func TestAnErasureNeedsOneSubjectAndTheWholeTenant(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		`{}`: "one actor", `{"entity_id":"e"}`: "entity_type", `{"actor_id":"a","entity_type":"T","entity_id":"e"}`: "one actor",
		`{"actor_id":""}`: "empty", `{"actor_id":["a"]}`: "actor_id", `{"actor":"a"}`: "actor_id", `{"actor_id":null}`: "one actor",
		`{"actor_id":"` + strings.Repeat("a", 1025) + `"}`: "longer",
	} {
		f.refused(erasing(body), "invalid_body", cause)
	}
	f.newKey("acme", everyPermission, "actor_id=a").refused(erasing(`{"actor_id":"a"}`), "outside_pin", "pin")
	f.newKey("other", everyPermission).refused(get("/v1/erasures/"+f.erase(`{"actor_id":"a"}`).ID), "not_found", "erasure")
}
