package datadir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestEnvSecret(t *testing.T) {
	good := strings.Repeat("é", MinSecretLength)
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "s")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, c := range []struct{ name, value, file, refusal string }{
		{"variable", good, "", ""},
		{"variable with a line end", good + "\n", "", ""},
		{"file with a line end", "", file(good + "\r\n"), ""},
		{"neither", "", "", "set AUDITAPI_SECRET or"},
		{"both", good, file(good), "unset one"},
		{"enough bytes but too few characters", strings.Repeat("é", 31), "", "has 31 characters"},
		{"blank file", "", file(strings.Repeat(" ", 40)), "has 0 characters"},
		{"missing file", "", file("") + "-missing", "AUDITAPI_SECRET_FILE: open"},
	} {
		t.Setenv("AUDITAPI_SECRET", c.value)
		t.Setenv("AUDITAPI_SECRET_FILE", c.file)
		got, err := EnvSecret()
		if c.refusal == "" && got != good || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
		if err != nil && strings.Contains(err.Error(), "éé") {
			t.Errorf("%s: the error shows the secret: %v", c.name, err)
		}
		// The folder's own secret stands in for an absent one, never for a bad one.
		if own, ownErr := Dir(t.TempDir()).Secret(); c.name != "neither" && (own != got || (ownErr == nil) != (err == nil)) {
			t.Errorf("%s: Secret = %q, %v", c.name, own, ownErr)
		}
	}
}

func TestSecretIsMadeOnceAndNeverReplaced(t *testing.T) {
	t.Setenv("AUDITAPI_SECRET", "")
	t.Setenv("AUDITAPI_SECRET_FILE", "")
	d := Dir(t.TempDir())
	secrets := make([]string, 16)
	var racers sync.WaitGroup
	for i := range secrets {
		racers.Go(func() {
			var err error
			if secrets[i], err = d.MakeSecret(); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if secrets = slices.Compact(secrets); len(secrets) != 1 {
		t.Errorf("racers got %q", secrets)
	}
	if files, err := os.ReadDir(string(d)); len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
	if other, _ := Dir(t.TempDir()).MakeSecret(); other == secrets[0] {
		t.Error("two folders have the same secret")
	}
	if err := os.Truncate(d.path(secretFile), 5); err != nil {
		t.Fatal(err)
	}
	if secret, err := d.Secret(); err == nil {
		t.Errorf("a damaged secret gave %q", secret)
	}
}
