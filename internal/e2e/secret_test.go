package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestAServerStartsAtEveryStepOfASecretsRollOut(t *testing.T) {
	f := startSending(t)
	f.add(f.events(30)...)
	r := f.subscribe(nil, nil)
	cursor := f.step(over("fields="+everyField), 7).next(7)
	token := fmt.Sprint(call[map[string]any](f.caller, minting(`{"pin":{}}`))["token"])
	same := map[string]harness.Request{"page": cursor, "checkpoint": get("/v1/checkpoint?as_of=30"), "public key": get("/v1/public-key")}
	before := map[string]string{}
	for name, request := range same {
		before[name] = string(f.Do(request).Body)
	}
	// Ed25519 signs alike each time, so the same checkpoint under the same public key means that the old one verifies.
	unchanged := func(step string, server *harness.Server) {
		t.Helper()
		for name, request := range same {
			if res := as(t, server, f.key).Do(request); res.Status != http.StatusOK || string(res.Body) != before[name] {
				t.Errorf("%s, the %s is %v\nwant %.600s", step, name, res, before[name])
			}
		}
		as(t, server, token).count("")
	}
	starts := func(step string, site *harness.Site) {
		t.Helper()
		server := site.Serve()
		unchanged(step, server)
		server.Stop()
	}
	serve := []string{"serve", "--addr", "127.0.0.1:0"}

	old, next := f.site, f.site.With("AUDITAPI_SECRET=another secret that is also long enough")
	both := next.With("AUDITAPI_OLD_SECRET=" + harness.Secret)
	fails(t, next, "secret", serve...)
	starts("with both secrets before migrate", both)
	both.Run("migrate")
	old.Run("migrate") // as a machine that has yet to be updated does when it starts
	starts("with the old secret after migrate", old)
	starts("with the new secret after migrate", next)
	fails(t, old, "newer secret", "migrate", "--retire-old-secrets")
	next.Run("migrate", "--retire-old-secrets")
	fails(t, old, "secret", serve...)
	unchanged("on the server that ran throughout", f.server)

	f.server.Stop()
	f.site = next
	f.serveWebhooks()
	unchanged("at the end", f.server)
	f.add(f.full())
	if f.caughtUp(r); len(r.events()) != 1 {
		t.Errorf("the webhook got %v", r.events())
	}
	next.Run("verify")
}

// A migrate that froze with the keyring's row locked would stop every command, and a lost commit would undo its work.
func TestASecretChangesDurablyAndUnderTimeouts(t *testing.T) {
	t.Parallel()
	site := harness.Migrated(t)
	execute(t, connect(t, site.DatabaseURL),
		`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$`,
		`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'unguarded'; END $$`,
		`CREATE TRIGGER unguarded AFTER UPDATE ON keyring FOR EACH ROW
			WHEN (current_setting('idle_in_transaction_session_timeout') = '0' OR current_setting('synchronous_commit') = 'off')
			EXECUTE FUNCTION refuse()`)
	site.With("AUDITAPI_SECRET=another secret that is also long enough", "AUDITAPI_OLD_SECRET="+harness.Secret).Run("migrate", "--retire-old-secrets")
	fails(t, site, "secret", "status")
}
