package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestWalksNarrowlyThenGetsDetailsOnce(t *testing.T) {
	f := newFixture(t)
	requests := f.run()
	f.checkReport()
	if len(requests) != 7 || requests[6].URL.Path != "/v1/events:batchGet" {
		t.Fatalf("%d requests, want six pages and one batch", len(requests))
	}
	for _, r := range requests[:6] {
		if fields := r.URL.Query().Get("fields"); fields != "activity_type,error_code" {
			t.Errorf("a page asked for the fields %q", fields)
		}
	}
	if again := f.run(); len(again) != 0 {
		t.Errorf("%d requests for a report that is already filed", len(again))
	}

	f.run("-month", "2025-01")
	if data, _ := os.ReadFile(filepath.Join(f.dir, "failures-2025-01.json")); !strings.Contains(string(data), `"causes": []`) {
		t.Errorf("the report of an empty month is %q", data)
	}
}

func TestResumesAfterCrashes(t *testing.T) {
	f := newFixture(t)
	// Each life is killed once it has saved this many events. The last one has
	// read them all, and dies waiting for the details.
	saved := 0
	for _, upTo := range []int{400, 800, failures} {
		pages := (upTo - saved + 199) / 200
		cmd, _ := f.start(func(n int, r *http.Request, _ map[string]any) int {
			if n > pages {
				<-r.Context().Done()
			}
			return 0
		})
		harness.Eventually(t, fmt.Sprint(upTo, " events to be saved"), func() bool {
			p, err := load(f.path(".progress"))
			return err == nil && p.Position.Delivered() == int64(upTo)
		})
		if err := cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		if cmd.Wait() == nil || f.filed() {
			t.Fatalf("the run that was killed after %d events ended well or filed a report", upTo)
		}
		saved = upTo
		// These are too late for the snapshot, on both sides of the position.
		f.append(failure(march, fmt.Sprint("LATE", upTo)), failure(march.AddDate(0, 0, 20), fmt.Sprint("LATE", upTo)))
	}
	for _, r := range f.run() {
		if r.Method == http.MethodGet && !r.URL.Query().Has("cursor") && !r.URL.Query().Has("as_of") {
			t.Errorf("the last run began a new read: %s", r.URL)
		}
	}
	f.checkReport()
}

func TestFilesNothingUnlessWhole(t *testing.T) {
	f := newFixture(t)
	onThirdPage := func(change func(page map[string]any) int) interference {
		return func(n int, _ *http.Request, page map[string]any) int {
			if n != 3 {
				return 0
			}
			return change(page)
		}
	}
	for name, tt := range map[string]struct {
		interfere interference
		progress  string
		resumes   bool
	}{
		"an event is lost": {interfere: onThirdPage(func(page map[string]any) int {
			page["items"] = page["items"].([]any)[1:]
			return 0
		})},
		"the walk ends early": {interfere: onThirdPage(func(page map[string]any) int {
			page["next_cursor"] = nil
			return 0
		})},
		"the snapshot is gone": {interfere: onThirdPage(func(map[string]any) int { return http.StatusGone })},
		"the key is refused":   {interfere: onThirdPage(func(map[string]any) int { return http.StatusUnauthorized }), resumes: true},
		"a detail is missing": {interfere: func(_ int, r *http.Request, batch map[string]any) int {
			if items := batch["items"].([]any); r.Method == http.MethodPost {
				batch["items"], batch["missing"] = items[1:], []any{items[0].(map[string]any)["id"]}
			}
			return 0
		}},
		"the progress is cut short":     {progress: `{"position": "`},
		"the tally is of another place": {progress: `{"position": "", "causes": {"x": {"count": 3}}}`},
	} {
		t.Log(name)
		if tt.progress != "" {
			if err := os.WriteFile(f.path(".progress"), []byte(tt.progress), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd, out := f.start(tt.interfere)
		if cmd.Wait() == nil || f.filed() || !strings.Contains(out.String(), "no report for 2026-03") {
			t.Fatalf("filed: %t, exit code %d, output: %s", f.filed(), cmd.ProcessState.ExitCode(), out)
		}
		if resumed := f.run()[0].URL.Query().Has("cursor"); resumed != tt.resumes {
			t.Errorf("the next run resumed: %t, want %t", resumed, tt.resumes)
		}
		f.checkReport()
		if err := os.Remove(f.path(".json")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestServiceOutlivesAFailedRound(t *testing.T) {
	f := newFixture(t)
	cmd, out := f.start(func(n int, _ *http.Request, _ map[string]any) int {
		if n == 2 {
			return http.StatusGone
		}
		return 0
	}, "-every", "10ms")
	harness.Eventually(t, "the report", f.filed)
	if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil || !strings.Contains(out.String(), "no report") {
		t.Errorf("%v, want a clean stop after one failed round: %s", err, out)
	}
	f.checkReport()
}

func TestChooseMonth(t *testing.T) {
	for _, tt := range []struct{ name, now, want string }{
		{"", "2026-03-31T12:00:00Z", "2026-02"},
		{"", "2026-01-01T00:00:00Z", "2025-12"},
		{"", "2026-04-01T01:00:00+02:00", "2026-02"},
		{"2026-02", "2026-03-01T00:00:00Z", "2026-02"},
		{"2026-03", "2026-03-31T23:59:59Z", "has not ended"},
		{"March", "2026-04-01T00:00:00Z", "-month must be"},
	} {
		now, err := time.Parse(time.RFC3339, tt.now)
		if err != nil {
			t.Fatal(err)
		}
		if month, err := chooseMonth(tt.name, now); !strings.Contains(fmt.Sprint(month, err), tt.want) {
			t.Errorf("%q at %s: %v, %v; want %s", tt.name, tt.now, month, err, tt.want)
		}
	}
}
