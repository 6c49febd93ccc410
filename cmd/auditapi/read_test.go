package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

func TestEachFilterHasItsFlag(t *testing.T) {
	serveAcme(t)
	lines := demoLines(600)
	expect(t, 0, strings.Join(lines, ""), []string{"import"}, "600 stored")
	for f := range event.Where(func(f event.Field) bool { return f.Filter() != "" }).Fields() {
		var value string
		for _, line := range lines {
			if value = gjson.Get(line, filteredPath(f)).Str; value != "" {
				break
			}
		}
		want := 0
		for _, line := range lines {
			matching := event.Where(func(g event.Field) bool {
				return g.Filter() == f.Filter() && gjson.Get(line, filteredPath(g)).Str == value
			})
			if matching != 0 {
				want++
			}
		}
		flag := "--" + strings.ReplaceAll(f.Filter(), "_", "-")
		if got := expect(t, 0, "", []string{"count", flag, value}).Stdout; got != fmt.Sprintln(want) || want == 0 || want == len(lines) {
			t.Errorf("%s %s: got %s, want %d", flag, value, got, want)
		}
	}
}

func TestCountReadsValuesAsTheyAreWritten(t *testing.T) {
	serveAcme(t)
	expect(t, 0, "timestamp,activity_type,metadata.k\n2026-03-04T23:30:00Z,\"a,b\",x=y\n2026-03-05T10:00:00Z,a,\n2026-03-06T10:00:00Z,b,\n", []string{"import"}, "3 stored")
	for args, want := range map[string]string{
		"--activity-type a,b":                       "1\n",
		"--activity-type a --activity-type b":       "2\n",
		"--metadata k=x=y":                          "1\n",
		"--from 2026-03-05":                         "2\n",
		"--from 2026-03-05 --timezone Europe/Paris": "3\n",
		"--as-of 0":                                 "0\n",
		"--as-of 2 --after-seq 1":                   "1\n",
	} {
		if got := expect(t, 0, "", strings.Fields("count "+args)).Stdout; got != want {
			t.Errorf("%s: got %s", args, got)
		}
	}
	expect(t, 1, "", []string{"count", "--entity-id="}, "empty")
}

func TestAnExportImportsBack(t *testing.T) {
	site, _ := serveAcme(t)
	expect(t, 0, strings.Join(demoLines(450), ""), []string{"import"}, "450 stored")
	if r := expect(t, 0, "", []string{"export"}, "Exported 450 events", "standard fields"); strings.Contains(r.Stdout, "after_value") {
		t.Error("a standard export has a restricted field")
	}
	path := filepath.Join(t.TempDir(), "all.ndjson")
	all := []string{"export", "--fields", "standard,restricted", "--sort", "seq", "-o", path}
	expect(t, 0, "", all)
	first := readFile(t, path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(first, "after_value") {
		t.Fatalf("got %v, %v", info, err)
	}
	expect(t, 0, "", []string{"import", path}, "0 stored, 450 duplicates")

	t.Setenv("AUDITAPI_KEY", site.Key("copy", "read,write,restricted"))
	expect(t, 0, "", []string{"import", path}, "450 stored")
	expect(t, 0, "", all)
	if withoutReceipts(readFile(t, path)) != withoutReceipts(first) {
		t.Error("the copy differs")
	}
}

func TestAnExportThatBreaksOffIsNotTakenForWhole(t *testing.T) {
	_, server := serveAcme(t)
	expect(t, 0, strings.Join(demoLines(450), ""), []string{"import"}, "450 stored")
	target, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	firstPageOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); gjson.GetBytes(body, "cursor").Exists() {
			r.Header.Del("Authorization")
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer firstPageOnly.Close()
	t.Setenv("AUDITAPI_URL", firstPageOnly.URL)

	expect(t, 1, "", []string{"export"}, "the output is not whole")
	dir := t.TempDir()
	expect(t, 1, "", []string{"export", "-o", filepath.Join(dir, "out.ndjson")}, "was not written")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestTailMissesNoLateEvent(t *testing.T) {
	serveAcme(t)
	store := func(year int, activity string) {
		expect(t, 0, fmt.Sprintf(`{"timestamp":"%d-01-01T00:00:00Z","activity_type":%q}`, year, activity), []string{"import"}, "1 stored")
	}
	store(2026, "wanted")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	printed, output := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"tail", "--activity-type", "wanted"}, nil, output, output)
		output.Close()
	}()
	lines := bufio.NewScanner(printed)
	await := func(want string) {
		t.Helper()
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	await("after seq 1")
	store(2099, "wanted")
	await(`"timestamp":"2099`)
	store(2026, "other")
	store(1999, "wanted")
	await(`"timestamp":"1999`)
	stop()
	await("--after-seq 4")
	if code := <-status; code != 0 {
		t.Errorf("exit status %d", code)
	}
}

func TestTailsRangeDoesNotMoveWithTheClock(t *testing.T) {
	s := client.Scope{FromText: "-1h"}
	if err := fixTimes(&s, time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)); err != nil || s.FromText != "2026-03-04T11:00:00.000000Z" || s.ToText != "" {
		t.Errorf("got %+v, %v", s, err)
	}
}
