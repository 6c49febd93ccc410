package e2e

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
	stored "github.com/auditapi/auditapi/internal/event"
)

var erasureEvents = flag.Int("erasure-events", 3500, "how many events the actor has whose erasure is killed")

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
	OtherIDs      []string       `json:"other_entity_ids"`
	WaitingFor    string         `json:"waiting_for"`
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

// previewAndErase is erase for a quiet log, in which a dry run must foretell the counts, and change none.
func (c caller) previewAndErase(subject string) erasure {
	c.t.Helper()
	preview := call[erasure](c, erasing(`{"dry_run":true,`+subject[1:]))
	x := c.erase(subject)
	if preview.ID, preview.Status = x.ID, x.Status; !reflect.DeepEqual(preview, x) {
		c.t.Errorf("erasing %s: the dry run said %+v, and the erasure %+v", subject, preview, x)
	}
	return x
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

// erase takes the restricted values out of some events, and returns how many had any.
func (m model) erase(which func(event) bool) (erased int) {
	for _, e := range m {
		had := slices.DeleteFunc(slices.Clone(restricted), func(path string) bool { _, has := e[path]; return !has })
		if which(e) && len(had) > 0 {
			maps.DeleteFunc(e, func(path, _ string) bool { return slices.Contains(had, path) })
			e["erased"], erased = string(encode(had)), erased+1
		}
	}
	return erased
}

func having(path, value string) func(event) bool {
	return func(e event) bool { return e[path] == value }
}

func TestAnErasureTakesTheValuesOfItsSubjectAndNoOthers(t *testing.T) {
	f := start(t)
	untyped := f.full().with(event{"entity.id": "n-0"})
	delete(untyped, "entity.type")
	sent := append(f.events(600), untyped, f.full().with(event{"actor.id": "odd \"\x00\\", "raw": `"` + strings.Repeat("wide", 50_000) + `"`}))
	f.add(sent...)
	other := f.newKey("other", everyPermission)
	other.append(sent[:100]...)
	checkpoint := saved(t, "checkpoint", []byte(f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key).Run("checkpoint")))

	for _, c := range []struct {
		subject string
		which   func(event) bool
	}{
		{`{"actor_id":"n-0"}`, having("actor.id", "n-0")},
		{`{"actor_id":"odd \"\u0000\\"}`, having("actor.id", "odd \"\x00\\")},
		{`{"entity_type":"red","entity_id":"n-1"}`, func(e event) bool { return e["entity.type"] == "red" && e["entity.id"] == "n-1" }},
		{`{"entity_type":"","entity_id":"n-0"}`, func(e event) bool { return e["entity.type"] == "" && e["entity.id"] == "n-0" }},
	} {
		want := f.log.erase(c.which)
		first, again := f.previewAndErase(c.subject), f.previewAndErase(c.subject)
		if want == 0 || first.Erased != want || first.AsOf != len(f.log) || again.Erased != 0 || again.AlreadyErased != want+first.AlreadyErased {
			t.Errorf("%s: got %+v and then %+v, want %d erased", c.subject, first, again, want)
		}
		f.agreeOnAll()
	}
	f.add(f.full().with(event{"actor.id": "n-0"}))
	f.agreeOnAll()
	if standard := encode(f.all("actor_id=n-0")); strings.Contains(string(standard), "erased") {
		t.Errorf("a read of standard fields gave %.600s", standard)
	}
	if theirs := encode(other.all("fields=" + everyField)); strings.Contains(string(theirs), "erased") {
		t.Error("another tenant's events were erased")
	}
	f.site.Run("verify", "--checkpoint", checkpoint)

	if e := f.event(untyped["id"], "actor.name"); e["erased"] != `["actor.name"]` {
		t.Errorf("a read of one field gave %v", e)
	}
	if n := f.count("log=system&activity_type=erasure_requested&activity_type=erasure_finished"); n != 16 {
		t.Errorf("the system log has %d records of 8 erasures", n)
	}
	if n := f.count("log=system&activity_type=erasure_previewed"); n != 8 {
		t.Errorf("the system log has %d records of 8 dry runs", n)
	}
	if listed := call[struct {
		Items []erasure `json:"items"`
	}](f.caller, get("/v1/erasures?actor_id=n-0")); len(listed.Items) != 2 || listed.Items[1].Erased != 0 {
		t.Errorf("the list has %+v", listed)
	}

	if r := f.append(sent...); r.Accepted != 0 {
		t.Errorf("erased events, sent again: %+v", r)
	}
	f.append(untyped.with(event{"actor.name": "a guess"}))
	f.refused(appending(untyped.with(event{"error_code": "other"})), "id_conflict", untyped["id"])
	f.agreeOnAll()
}

func TestAnErasureNeedsOneSubjectAndTheWholeTenant(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		`{}`: "one actor", `{"entity_id":"e"}`: "entity_type", `{"actor_id":"a","entity_type":"T","entity_id":"e"}`: "one actor",
		`{"actor_id":""}`: "empty", `{"actor_id":["a"]}`: "actor_id", `{"actor":"a"}`: "actor_id", `{"actor_id":null}`: "one actor",
		`{"actor_id":"` + strings.Repeat("a", 1025) + `"}`: "longer",
		`{"dry_run":true}`: "one actor", `{"actor_id":"a","dry_run":null}`: "true or false", `{"actor_id":"a","dry_run":"true"}`: "true or false",
	} {
		f.refused(erasing(body), "invalid_body", cause)
	}
	f.newKey("acme", everyPermission, "actor_id=a").refused(erasing(`{"actor_id":"a"}`), "outside_pin", "pin")
	f.newKey("acme", "read,restricted").refused(erasing(`{"actor_id":"a","dry_run":true}`), "forbidden", "admin")
	f.newKey("other", everyPermission).refused(get("/v1/erasures/"+f.erase(`{"actor_id":"a"}`).ID), "not_found", "erasure")
}

func TestEveryReadSaysThatAValueWasErased(t *testing.T) {
	f := start(t)
	e := f.full().with(event{"actor.id": "u", "entity.type": "Car", "entity.id": "c", "actor.context": `{"session_id":"s-1"}`})
	delete(e, "raw")
	f.add(e, f.full().with(event{"actor.context": e["actor.context"]}))
	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	if x, err := c.EraseActor(t.Context(), "u"); err != nil || x.Erased != 1 || x.FinishedAt.IsZero() {
		t.Fatalf("got %+v, %v", x, err)
	}
	f.log.erase(having("actor.id", "u"))

	if found := f.all("session_id=s-1"); len(found) != 1 || found[0]["id"] == e["id"] {
		t.Errorf("the session has %v", found)
	}
	sameEvents(t, "batchGet", f.batchGet([]string{e["id"]}, "standard", "restricted").Items, f.log[:1])
	states, err := c.EntityStates(t.Context(), []client.EntityKey{{Type: "Car", ID: "c"}}, client.Moment{}, client.WithFields("state", "actor.name"))
	if err != nil || !states.Items[0].StateErased || states.Items[0].State != nil || !slices.Contains(states.Items[0].Event.Erased, "actor.name") {
		t.Errorf("got %+v, %v", states, err)
	}
	typed, err := c.Event(t.Context(), uuid.MustParse(e["id"]), client.WithFields("standard", "restricted"))
	if err != nil || !slices.Equal(typed.Erased, restricted[:4]) {
		t.Errorf("got %+v, %v", typed, err)
	}
	if ack, err := c.Append(t.Context(), typed); err != nil || ack.Duplicates != 1 {
		t.Errorf("sending back what was read: %+v, %v", ack, err)
	}

	for _, format := range []string{"ndjson", "csv"} {
		path := filepath.Join(t.TempDir(), "events."+format)
		f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key).Run("export", "--actor-id", "u", "--fields", everyField, "-o", path)
		if text, _ := os.ReadFile(path); !strings.Contains(strings.ReplaceAll(string(text), `""`, `"`), f.log[0]["erased"]) {
			t.Errorf("the export is %s", text)
		}
		key := f.site.Key(format, everyPermission)
		f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+key).Run("import", path)
		want := maps.Clone(f.log[0])
		delete(want, "erased")
		sameEvents(t, "the import of "+format, as(t, f.server, key).all("fields="+everyField), []event{want})
	}
}

func (c caller) holdOn(filter, value string) (id string) {
	c.t.Helper()
	return c.placeHold(url.Values{filter: {value}})
}

func (c caller) lift(hold string) {
	c.t.Helper()
	call[any](c, releasingHold(hold))
}

func TestAHoldOutranksAnErasureUntilItIsReleased(t *testing.T) {
	f := start(t)
	f.add(times(40, func(int) event { return f.full().with(event{"actor.id": "u"}) })...)
	hold := f.holdOn("activity_type", "red")
	erased := f.log.erase(func(e event) bool { return e["activity_type"] != "red" })
	x := f.previewAndErase(`{"actor_id":"u"}`)
	if x.Erased != erased || x.Held != 40-erased || x.Held == 0 || !maps.Equal(x.HeldBy, map[string]int{hold: x.Held}) {
		t.Errorf("got %+v, want %d erased and the rest held by %s", x, erased, hold)
	}
	f.agreeOnAll()

	second := f.holdOn("outcome", "failure")
	want := f.log.erase(func(e event) bool { return e["outcome"] != "failure" })
	f.add(f.full().with(event{"actor.id": "u"})) // it came after the erasure
	f.lift(hold)
	if x = f.awaitErasure(x.ID); x.Erased != want || x.AlreadyErased != erased || x.Held == 0 || !maps.Equal(x.HeldBy, map[string]int{second: x.Held}) {
		t.Errorf("got %+v, want %d more erased and the rest held by %s", x, want, second)
	}
	f.agreeOnAll()

	f.lift(second)
	f.awaitErasure(x.ID)
	f.log[:40].erase(having("actor.id", "u"))
	f.agreeOnAll()
	f.site.Run("verify")
}

// stall makes each transaction that changes a row of a table, in the way and on the condition given, wait
// just after that. reached returns once one does.
func (f *fixture) stall(change, table, condition string) (reached, resume func()) {
	f.t.Helper()
	conns := connectToEach(f.t, f.site)
	onEach := func(sql string) {
		for _, conn := range conns {
			execute(f.t, conn, sql)
		}
	}
	onEach(`SELECT pg_advisory_lock(1)`)
	execute(f.t, conns[0],
		`CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
			AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END'`,
		fmt.Sprintf(`CREATE OR REPLACE TRIGGER stall AFTER %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION stall()`, change, table, condition))
	reached = func() {
		f.t.Helper()
		harness.Eventually(f.t, "a transaction reaches "+condition, func() bool {
			return sessions(f.t, f.site, `pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND objsubid = 1 AND NOT granted)`) > 0
		})
	}
	return reached, func() { onEach(`SELECT pg_advisory_unlock(1)`) }
}

func TestAnErasureGoesOnAfterAKill(t *testing.T) {
	f := start(t)
	for some := range slices.Chunk(make([]event, *erasureEvents), min(*erasureEvents/4, 4000)) { // more than one step rewrites
		for i := range some {
			some[i] = f.plain(event{"actor.id": "u", "actor.name": private})
		}
		f.addLarge(append(times(10, func(int) event { return f.plain(nil) }), some...)...)
	}
	reached, resume := f.stall("UPDATE", "erasures", "OLD.erased > 0")
	first := f.Client
	go func() { _, _ = first.Try(erasing(`{"actor_id":"u"}`)) }() // The kill may leave it without an answer.
	reached()
	f.server.Kill()
	resume()
	left := func() int {
		return len(slices.DeleteFunc(storedEvents(t, f.site, "acme", "events"), func(e stored.Event) bool { return e.Values[stored.ActorName] == nil }))
	}
	if n := left(); n == 0 || n == *erasureEvents {
		t.Fatalf("the kill left %d of %d events whole", n, *erasureEvents)
	}

	f.serve()
	f.serve()
	x := f.awaitErasure(scalar[string](t, f.site, `SELECT id::text FROM erasures`))
	if n := left(); n != 0 || x.Erased != *erasureEvents || x.AlreadyErased != 0 {
		t.Errorf("got %+v, with %d events whole", x, n)
	}
	f.site.Run("verify")
}
