package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

type madeResource struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	CreatedBy string `json:"created_by"`
}

func typesOf(resources []madeResource) string {
	return strings.Join(slices.Sorted(slices.Values(times(len(resources), func(i int) string { return resources[i].Type }))), " ")
}

func TestRevokingWithHeirsEndsAllThatReadsOrSends(t *testing.T) {
	f := start(t, "--no-purge", "--webhook-allow", "127.0.0.1/32")
	f.add(f.events(5)...)
	execute(t, connect(t, f.site.DatabaseURL), // so that no worker takes a run
		`CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.due_at = now() + '1 day'; RETURN NEW; END $$`,
		`CREATE TRIGGER later BEFORE INSERT ON report_runs FOR EACH ROW EXECUTE FUNCTION later()`)
	const can = `"can":["admin","read","export"]`
	leaked := created[event](f.caller, makingKey(can))
	heir := created[event](as(t, f.server, leaked["key"]), makingKey(can))
	thief := as(t, f.server, heir["key"])
	theirs, ours := thief.subscribe(nil, nil), f.subscribe(nil, nil)
	thief.placeHold(url.Values{"actor_id": {"a"}})
	call[event](thief, settingPolicy(`{"keep":"1d"}`))
	thief.send(erasing(`{"actor_id":"nobody"}`))
	call[event](f.caller, settingPolicy(`{"keep":"2d","activity_group":"Ours"}`))
	run := thief.order(ordering(`{}`))

	type revocation struct {
		Ended     []madeResource `json:"ended"`
		Remaining []madeResource `json:"remaining"`
	}
	plain := call[revocation](f.caller, post("/v1/keys/"+leaked["id"]+":revoke", nil))
	if got := typesOf(plain.Remaining); got != "erasure hold key policy report_run webhook" || len(plain.Ended) > 0 {
		t.Fatalf("a plain revocation leaves %q, and ends %v", got, plain.Ended)
	}

	// What the first release made has its maker only in the system log.
	for _, table := range []string{"webhooks", "holds", "policies", "erasures"} {
		execute(t, connect(t, f.site.DatabaseURL), `UPDATE `+table+` SET created_by = NULL`)
	}
	f.site.Run("migrate")
	for _, list := range []string{"webhooks", "holds", "retention", "erasures", "report-runs"} {
		if body := string(f.Get("/v1/" + list).Body); strings.Count(body, `"created_by":"`+heir["id"]+`"`) != 1 {
			t.Errorf("the list of %s does not say once that the heir made one: %s", list, body)
		}
	}

	ended, remaining, _ := strings.Cut(f.site.Run("keys", "revoke", "--heirs", leaked["id"]), "Still")
	if !strings.Contains(ended, theirs.ID) || strings.Contains(ended+remaining, ours.ID) || strings.Count(remaining, heir["id"]) != 3 {
		t.Errorf("keys revoke --heirs printed %s%s", ended, remaining)
	}
	// The server still has the key in its cache.
	if res := thief.Do(post("/v1/webhooks", []byte(`{"url":"http://127.0.0.1:1/"}`))); res.Status != http.StatusUnauthorized {
		t.Errorf("a revoked key makes a webhook: %v", res)
	}
	f.refused(get(theirs.path), "not_found", "webhook")
	f.add(f.events(3)...)
	if f.caughtUp(ours); len(ours.events()) != 3 || len(theirs.events()) > 0 {
		t.Errorf("our webhook got %d events, and theirs %d", len(ours.events()), len(theirs.events()))
	}
	f.ended(run, "canceled")
}

func TestClearingARevocationRevivesNoToken(t *testing.T) {
	f := start(t)
	key := created[event](f.caller, makingKey(`"can":["read"]`))
	token := decode[event](t, as(t, f.server, key["key"]).Do(minting(`{"pin":{}}`)).Body)["token"]
	as(t, f.server, token).count("")
	f.site.Run("keys", "revoke", key["id"])
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE keys SET revoked_at = NULL, hash = 'any' WHERE revoked_at IS NOT NULL`)
	as(t, f.site.Serve(), token).refused(get("/v1/events"), "unauthorized", "revoked")
}

func TestAReceiverThatIsGoneIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := startOn(t, harness.Migrated(t), "--webhook-allow", "127.0.0.1/32", "--webhook-retry", "1s,1s,1s,1s,1s")
	gone := f.subscribe(nil, func(*http.Request, event) int { return http.StatusGone })
	f.add(f.plain(nil))
	if w := f.awaitWebhook(gone, "it has answered", func(w webhook) bool { return w.LastError != "" }); w.State != "disabled" {
		t.Fatalf("after a 410 the webhook is %+v", w)
	}
	gone.acceptAll()
	witness := f.subscribe(nil, nil)
	for range 2 {
		f.add(f.plain(nil))
		f.caughtUp(witness)
	}
	if n := len(gone.events()); n > 0 || f.count("log=system&activity_type=webhook_disabled") != 1 {
		t.Errorf("the receiver got %d more events, or there is no record", n)
	}
	call[event](f.caller, post(gone.path+"/deliveries:retry", nil))
	if w := f.caughtUp(gone); w.State != "active" || len(gone.events()) != 3 {
		t.Errorf("after a retry the receiver has %d events, and the webhook is %+v", len(gone.events()), w)
	}
}

func TestVerifyFindsARevokedKeyThatWasPutBack(t *testing.T) {
	f := start(t)
	id, owner := created[event](f.caller, makingKey(`"can":["read"]`))["id"], connect(t, f.site.DatabaseURL)
	execute(t, owner, `CREATE TEMPORARY TABLE earlier AS SELECT * FROM keys`)
	f.site.Run("keys", "revoke", id)
	maker := created[event](f.caller, makingKey(`"can":["admin"]`))
	for range 200 { // so that the first revocation is beyond a page of records
		created[event](as(t, f.server, maker["key"]), makingKey(`"can":["admin"]`))
	}
	f.site.Run("keys", "revoke", "--heirs", maker["id"])
	f.site.Run("verify")
	execute(t, owner, `UPDATE keys SET revoked_at = NULL, hash = earlier.hash FROM earlier WHERE earlier.id = keys.id`)
	if result := f.site.Try("verify"); result.ExitCode != 1 || !strings.Contains(result.Stdout, "auditapi keys revoke "+id) {
		t.Errorf("verify: %+v", result)
	}
	f.site.Run("keys", "revoke", id)
	f.site.Run("verify")
}
