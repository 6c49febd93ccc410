package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/demo"
)

// demoLines returns events with ids, each with its line end.
func demoLines(n int) (lines []string) {
	for e := range demo.Events(demo.Options{Count: n, End: time.Date(2026, 3, 6, 0, 0, 0, 0, time.UTC), Span: 72 * time.Hour}) {
		lines = append(lines, string(e)+"\n")
	}
	return lines
}

func trailRecord(n int) string {
	return fmt.Sprintf(`{"eventTime":"2026-03-04T12:00:00Z","eventSource":"s3.amazonaws.com","eventName":"GetObject","eventID":"reused","requestID":"r-%d"}`, n)
}

func TestImportAccountsForEveryRecordOfAFolder(t *testing.T) {
	serveAcme(t)
	dir := t.TempDir()
	writeFile(t, dir, "a/trail.json", `{"Records":[`+trailRecord(1)+","+trailRecord(2)+"]}")
	writeFile(t, dir, "a/digest.json", `{"digestStartTime":"2026-03-04T11:00:00Z","digestEndTime":"2026-03-04T12:00:00Z"}`)
	writeFile(t, dir, "b/lines.json", trailRecord(2)+"\n"+strings.Replace(trailRecord(1), "r-1", `r\u002d1`, 1))
	writeFile(t, dir, "b/.DS_Store", "\x00")
	writeFile(t, dir, "cases.csv", "case;activity;time\n1;Open;1772625600\n1;Open;1772625600\n")

	expect(t, 0, "", []string{"import", "--dry-run", dir}, "6 valid", `"activity_type":"GetObject"`)
	expect(t, 0, "", []string{"count", "--json"}, `"count":0,`)
	expect(t, 0, "", []string{"import", dir}, "7 records in 4 files: 4 stored, 2 duplicates, 0 rejected, 1 CloudTrail digest skipped\n", ".DS_Store is hidden")
	expect(t, 0, "", []string{"import", "--json", dir}, `"stored":0,"duplicates":6,`)
	expect(t, 0, trailRecord(1), []string{"import", "--map", "actor.id=eventID", "--map", "actor.role=absent"},
		"0 stored, 1 duplicate,", "another spelling or mapping", "actor.role=absent found a value in no record")
	expect(t, 0, "", []string{"export", "--correlation-id", "r-1", "--fields", "raw"}, `"raw":`+trailRecord(1))
}

func TestABadRecordStopsTheImportUnlessItIsSetAside(t *testing.T) {
	serveAcme(t)
	dir, lines := t.TempDir(), demoLines(4)
	const bad = `{"timestamp":"2026-03-04 12:00","activity_type":"A"}` + "\n"
	input, rejects := writeFile(t, dir, "in.ndjson", strings.Join(slices.Insert(lines, 2, bad), "")), filepath.Join(dir, "rejects")

	expect(t, 1, "", []string{"import", input}, input+":3: timestamp", "--timezone", "2 stored, 0 duplicates, 1 rejected", "--rejects FILE")
	expect(t, 1, "", []string{"import", "--rejects", rejects, input}, "5 records in 1 file: 2 stored, 2 duplicates, 1 rejected")
	if info, err := os.Stat(rejects); err != nil || info.Mode().Perm() != 0o600 || readFile(t, rejects) != bad {
		t.Fatalf("the rejects: %v, %v", info, err)
	}
	expect(t, 0, "", []string{"import", "--timezone", "UTC", rejects}, "1 stored")
	expect(t, 0, "", []string{"import", "--timezone", "UTC", input}, "0 stored, 5 duplicates")
}

// After many valid events the next are sent unchecked, which must make no difference to what is stored.
func TestRecordsDeepInACleanFileAreTreatedLikeTheFirst(t *testing.T) {
	serveAcme(t)
	lines := demoLines(1500)
	lines[1200] = strings.Replace(lines[1200], `"activity_type"`, `"note":1,"activityType"`, 1)
	lines[1300] = strings.Replace(lines[1300], `"attempt":`, `"attempt":NaN`, 1)
	lines[1400] = strings.Replace(lines[1400], `"outcome":"`, `"outcome":"not `, 1)
	lines[1450] = strings.Replace(lines[0], `"activity_id":"`, `"activity_id":"other `, 1)
	rejects := filepath.Join(t.TempDir(), "rejects")
	expect(t, 1, strings.Join(lines, ""), []string{"import", "--rejects", rejects, "--parallel", "1"},
		"1500 records in 1 file: 1497 stored, 0 duplicates, 3 rejected",
		"input:1301: the record is not valid JSON", "input:1401: outcome must be", "input:1451: id")
	got, want := slices.Sorted(strings.Lines(readFile(t, rejects))), slices.Sorted(slices.Values([]string{lines[1300], lines[1400], lines[1450]}))
	if !slices.Equal(got, want) {
		t.Errorf("set aside: %s", got)
	}
	expect(t, 0, lines[1200], []string{"import"}, "0 stored, 1 duplicate,")
}

func TestImportSaysWhatTheServerDidNotConfirm(t *testing.T) {
	site, _ := serveAcme(t)
	t.Setenv("AUDITAPI_KEY", site.Key("acme", "read"))
	expect(t, 1, strings.Join(demoLines(3), ""), []string{"import"}, "0 stored", "3 unconfirmed", "403", "not complete")
}

func TestAMappedUUIDIsOneEventInAnyOrderOfKeys(t *testing.T) {
	serveAcme(t)
	args := []string{"import", "--map", "id=uid", "--map", "activity_type=do"}
	record := func(n int, members string) string {
		return fmt.Sprintf(`{"uid":"0195607c-1111-4000-8000-%012d",%s}`+"\n", n, members)
	}
	const members = `"time":1772625600,"do":"a","note":1`
	expect(t, 0, record(1, members)+record(1, `"note":1,"do":"a","time":1772625600`), args, "1 stored, 1 duplicate, 0 rejected")
	expect(t, 1, record(1, members+"2"), args, "0 stored, 0 duplicates, 1 rejected", "already in use")

	// The first release stored raw as it was written.
	earlier := `{"id":"0195607c-1111-4000-8000-000000000002","timestamp":"2026-03-04T12:00:00Z","activity_type":"a","raw":` + strings.TrimSpace(record(2, members)) + "}"
	expect(t, 0, earlier, []string{"import"}, "1 stored")
	expect(t, 0, record(2, members), args, "0 stored, 1 duplicate, 0 rejected")
}
