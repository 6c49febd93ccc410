package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// underRace reports whether the tests were built with the race detector. The binary then is too.
func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// collectRaces has each process that is started from now on write its data races into dir as they happen, since many
// are killed and have no exit code. It returns a function that prints the races, and reports whether there were any.
func collectRaces(dir string) (found func() bool, err error) {
	prefix := filepath.Join(dir, "race")
	return func() bool {
		reports, _ := filepath.Glob(prefix + ".*") // fails only on a malformed pattern
		for _, path := range reports {
			text, _ := os.ReadFile(path)
			fmt.Fprintf(os.Stderr, "auditapi had a data race:\n%s", text)
		}
		return len(reports) > 0
	}, os.Setenv("GORACE", fmt.Sprintf(`atexit_sleep_ms=0 log_path="%s"`, prefix))
}
