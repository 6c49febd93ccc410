package e2e

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestACutTailIsCaughtThoughAllElseIsMadeToMatch(t *testing.T) {
	t.Parallel()
	for name, kept := range map[string]int{"to a block's middle": 300, "to nothing": 0} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.add(f.events(kept)...)
			o := f.owner()
			o.keep("early")
			f.add(f.events(300)...)
			f.server.Stop()
			// The owner could compute all of the earlier state, but for its seal.
			o.run(`UPDATE early.logs e SET seal = l.seal FROM logs l WHERE l.id = e.id`)
			o.putBack("early")
			finds(t, findings(t, f.site), "acme/events unsealed")

			f.serve()
			f.append(f.events(5)...)
			finds(t, findings(t, f.site), "acme/events unsealed")
			for _, r := range []harness.Request{get("/v1/checkpoint"), exporting(`{}`), ordering(`{}`)} {
				if res := f.ExpectingFaults().Do(r); res.Status != http.StatusInternalServerError || !bytes.Contains(res.Body, []byte("auditapi verify")) {
					t.Errorf("%s of a log that has been cut: %v", r.Target, res)
				}
			}
			if n := len(f.all("")); n != kept+5 {
				t.Errorf("a walk gives %d of %d events", n, kept+5)
			}
		})
	}
}

func TestTheServerProvesNothingThatWasTamperedWith(t *testing.T) {
	f := start(t)
	f.add(f.events(10)...)
	f.add(f.events(590)...)
	f.owner().run(`DELETE FROM chunks WHERE ` + chunksOf(5) + `; UPDATE blocks SET hashes = sha256(hashes) WHERE log = ACME AND block = 0`)
	for _, target := range []string{"/v1/events/" + f.log[4]["id"] + "/proof", "/v1/checkpoint?as_of=6", "/v1/checkpoint?as_of=256"} {
		if res := f.ExpectingFaults().Get(target); res.Status != http.StatusInternalServerError {
			t.Errorf("%s: %v", target, res)
		}
	}
}

func TestASavedCheckpointShowsAnOldDump(t *testing.T) {
	f := start(t)
	f.add(f.events(280)...)
	old := dump(t, f.site)
	f.add(f.events(40)...)
	f.site.Key("later", "read")
	file, auditors := filepath.Join(t.TempDir(), "checkpoints"), filepath.Join(t.TempDir(), "auditor's")
	finds(t, findings(t, f.site, "--save", file))
	a := f.auditor(f.key)
	held, remote := a.checkpoint(), f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key)
	a.holds(os.WriteFile(auditors, []byte(remote.Run("checkpoint")), 0o600))
	remote.Run("checkpoint", "--after", auditors, "--public-key", strings.TrimSpace(remote.Run("checkpoint", "key")))
	saved, err := os.ReadFile(file)
	a.holds(err)
	unproven := func() {
		t.Helper()
		if _, err := a.CheckpointAfter(t.Context(), held); !errors.Is(err, client.ErrUnproven) {
			t.Errorf("CheckpointAfter: %v", err)
		}
		if result := remote.Try("checkpoint", "--after", auditors); result.ExitCode == 0 || result.Stdout != "" {
			t.Errorf("checkpoint --after: %+v", result)
		}
	}

	f.rewind(old)
	finds(t, findings(t, f.site))
	finds(t, findings(t, f.site, "--checkpoint", file), "acme/events removed 281-320", "later removed")
	unproven()

	// The server has the secret, so what it writes now is a rewrite that is properly sealed.
	f.append(f.events(60)...)
	finds(t, findings(t, f.site))
	finds(t, findings(t, f.site, "--checkpoint", auditors), "acme/events altered 1-320")
	finds(t, findings(t, f.site, "--save", file, "--tenant", "acme"), "acme/events altered 1-320")
	unproven()
	if now, _ := os.ReadFile(file); !bytes.Equal(now, saved) {
		t.Error("verify --save has replaced the checkpoints that the log contradicts")
	}
}

func TestCheckpointsOutlastTheSecret(t *testing.T) {
	f := start(t)
	f.add(f.events(10)...)
	f.site.Key("other", "read")
	file := filepath.Join(t.TempDir(), "checkpoints")
	f.site.Run("verify", "--save", file)
	held := f.auditor(f.key).checkpoint()

	f.site = f.site.With("AUDITAPI_SECRET=another secret that is just as long as it must be")
	f.site.With("AUDITAPI_OLD_SECRET=" + harness.Secret).Run("migrate")
	f.serve()
	f.add(f.events(10)...)
	a := f.auditor(f.key)
	_, err := a.CheckpointAfter(t.Context(), held)
	a.holds(err)
	f.site.Run("verify", "--save", file, "--tenant", "acme")
	if saved, _ := os.ReadFile(file); !bytes.Contains(saved, []byte("/acme/events\n20\n")) || !bytes.Contains(saved, []byte("/other/events\n0\n")) {
		t.Errorf("after a save of one tenant, the file has:\n%s", saved)
	}
}

func TestVerifyRefusesWhatItCannotCheck(t *testing.T) {
	f := start(t)
	f.add(f.events(3)...)
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	signed := string(f.Get("/v1/checkpoint").Body)
	finds(t, findings(t, f.site, "--checkpoint", write(strings.TrimSpace(strings.ReplaceAll(signed, "\n", "\r\n")))))
	finds(t, findings(t, f.site, "--checkpoint", write(strings.Replace(signed, "\n3\n", "\n2\n", 1))), "acme/events altered the checkpoint")
	for cause, flags := range map[string][]string{
		"no tenant":        {"--tenant", "nobody"},
		"is empty":         {"--tenant", ""},
		"no checkpoint of": {"--tenant", "nobody", "--checkpoint", write(signed)},
		"not a checkpoint": {"--checkpoint", write("")},
		"is not a check":   {"--save", write(signed + "and a shopping list\n")},
		"no such file":     {"--checkpoint", filepath.Join(t.TempDir(), "none")},
		"is for a FILE":    {"--public-key", "k"},
		"for the database": {"--tenant", "acme", "events.csv"},
	} {
		if result := f.site.Try(append([]string{"verify"}, flags...)...); result.ExitCode != 1 || !strings.Contains(result.Stderr, cause) {
			t.Errorf("verify %q: %+v; want a refusal that says %q", flags, result, cause)
		}
	}
}
