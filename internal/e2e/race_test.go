package e2e

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestTheServerHasTheRaceDetectorIfTheTestsDo(t *testing.T) {
	t.Parallel()
	server, err := buildinfo.ReadFile(harness.Binary(t))
	tests, ok := debug.ReadBuildInfo()
	if err != nil || !ok {
		t.Fatal(err, ok)
	}
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if slices.Contains(server.Settings, race) != slices.Contains(tests.Settings, race) {
		t.Errorf("the server was built with %v, and the tests with %v", server.Settings, tests.Settings)
	}
}
