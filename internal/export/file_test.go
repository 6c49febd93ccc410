package export_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/auditapi/auditapi/internal/export"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "events.ndjson")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	holds := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q (%v), want %q", got, err, want)
		}
	}
	for _, c := range []struct {
		end     error
		private bool
		want    string
	}{{errors.New("cut"), true, "old"}, {nil, true, "new"}, {nil, false, "new"}} {
		before, _ := os.ReadFile(path)
		err := export.File(path, c.private, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			holds(string(before))
			return errors.Join(err, c.end)
		})
		if entries, _ := os.ReadDir(dir); !errors.Is(err, c.end) || len(entries) != 1 {
			t.Errorf("got %v, and %v in the folder", err, entries)
		}
		holds(c.want)
		if info, err := os.Stat(path); err != nil || c.end == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("got %v, %v; want mode 0600", info, err)
		}
	}
}
