package pgtest

import (
	"os"
	"path/filepath"
	"testing"
)

func TestScratchDirRemovesOnlyAbandonedFolders(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, remove, err := scratchDir()
	check(t, err)
	abandoned, err := os.MkdirTemp("", scratchPattern)
	check(t, err)
	for _, path := range []string{live + "/postgres.log", abandoned + "/postgres.log", abandoned + "/" + scratchLock} {
		check(t, os.WriteFile(path, nil, 0o600))
	}
	_, removeNext, err := scratchDir()
	check(t, err)
	check(t, removeNext())
	if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "*")); len(left) != 1 || left[0] != live {
		t.Errorf("left %q, want only %s", left, live)
	}
	check(t, remove())
}
