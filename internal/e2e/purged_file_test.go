package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/client"
)

func TestNoFileOfAPurgedScopePassesForWhole(t *testing.T) {
	f := startManual(t)
	f.purgeChatter()
	for _, resource := range []string{"events", "entities", "flows", "stats"} {
		f.refused(exporting(`{"resource":"`+resource+`"}`), "purged", "retained_only")
		f.refused(ordering(`{"resource":"`+resource+`"}`), "purged", "retained_only")
	}
	f.ended(f.order(ordering(`{"scope":{"retained_only":"true"}}`)), "succeeded")

	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	_, exported := c.Export(t.Context(), client.Extract{}, io.Discard, nil)
	if _, started := c.StartRun(t.Context(), client.Extract{}, client.RunOptions{}); !errors.Is(exported, client.ErrPurged) || !errors.Is(started, client.ErrPurged) {
		t.Errorf("the client's export gives %v, and its run %v", exported, started)
	}

	site, file := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key), filepath.Join(t.TempDir(), "all.csv")
	for _, command := range [][]string{{"export", "-o", file}, {"export"}, {"count"}, {"count", "--from", "2019-01-01"}} {
		if r := site.Try(command...); r.ExitCode != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, "--retained-only") {
			t.Errorf("auditapi %q: %+v", command, r)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) > 0 {
		t.Errorf("a refused export left %v", left)
	}
	site.Run("export", "-o", file, "--retained-only")
	if said := site.Run("verify", file); strings.Contains(said, "is whole") || !strings.Contains(said, "only what was retained") {
		t.Errorf("verify says: %s", said)
	}
}

func TestAWalkThatAPolicyOvertakesIsToldWhatFinishes(t *testing.T) {
	f := startManual(t)
	at := func(group, day string) event {
		return f.plain(event{"activity_group": group, "timestamp": "2026-03-" + day + "T00:00:00.000000Z"})
	}
	f.add(at("Old", "01"), at("Old", "02"), at("New", "03"), at("New", "04"), at("New", "05"))
	newestFirst, others := f.step(over(""), 2), []*walk{f.step(over("sort=timestamp"), 3), f.step(over("from=2026-03-03"), 2)}
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"Old"}`))
	f.awaitAge()
	f.purge(func(e event) bool { return e["activity_group"] == "Old" })
	for _, way := range []string{"sort=timestamp", "later from", "report run"} {
		f.refused(newestFirst.next(2), "purged", way)
	}
	for _, w := range others {
		f.finish(w)
	}
}
