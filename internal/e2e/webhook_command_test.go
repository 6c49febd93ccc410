package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheCommandsTakeAWebhookThroughItsLife(t *testing.T) {
	f := startSending(t)
	site, c := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key), newCollector(t, takeSplunk)
	f.add(f.plain(event{"outcome": "failure"}), f.plain(nil), f.plain(event{"outcome": "failure", "activity_type": "POISON"}))
	made := shell(t, site, t.TempDir(), `echo "Authorization: Splunk `+collectorToken+`" |
		auditapi webhooks create `+c.url+` --format splunk --headers - --after-seq 0 --outcome failure`)
	id := strings.TrimSpace(made.Stdout)
	c.path = "/v1/webhooks/" + id
	if f.caughtUp(c.receiver); !c.last().signedBy(regexp.MustCompile(`whsec_[^.]+`).FindString(made.Stderr)) {
		t.Errorf("the requests are not signed as it says: %+v", made)
	}
	c.has(t, "what was sent", f.all("as_of=1"))

	to := f.tell(c.url)[0]
	for _, step := range []struct{ command, want string }{
		{"webhooks list --format table", id + ` +active +http\S+ +splunk +0 +0 +1 +1 +the receiver answered 400`},
		{"webhooks deliveries " + id + " --state parked --format table", `^SEQ.*\n3 +parked +1 .*code 6\n$`},
		{"webhooks pause " + id, `"state":"paused"`},
		{"webhooks retry " + id, `"count":1`},
		{"webhooks discard " + id + " 3", `"state":"discarded"`},
		{"webhooks edit " + id + " --batch 9", `"scope":{"outcome":\["failure"\]},"format":"splunk","batch":9,"header_names"`},
		{"webhooks edit " + id + " --actor-id u", `"scope":{"actor_id":\["u"\]}`},
		{"webhooks edit " + id + " --all-events", `"scope":{}`},
		{"webhooks rotate-secret " + id, `"secret":"whsec_.*"old_secret_expires_at"`},
		{"webhooks resume " + id, `"state":"active"`},
		{"webhooks delete " + id, `"discarded":1`},
		{"destinations list --format csv", to.id + `,active,http`},
		{"destinations retry " + to.id, `"count":0`},
	} {
		if got := site.Run(strings.Fields(step.command)...); !regexp.MustCompile(step.want).MatchString(got) {
			t.Errorf("%s prints\n%s\nwant %s", step.command, got, step.want)
		}
	}
	if shown := gjson.Get(site.Run("destinations", "show", to.id), "webhook").Str; shown != c.url {
		t.Errorf("the destination is %q", shown)
	}
	if r := site.Try("serve", "--smtp", "smtp://me:hush@127.0.0.1", "--smtp-from", "a@example.com"); r.ExitCode != 1 || strings.Contains(r.Stderr, "hush") ||
		!strings.Contains(r.Stderr, "AUDITAPI_SMTP_PASSWORD") {
		t.Errorf("with a password in the command line: %+v", r)
	}
}
