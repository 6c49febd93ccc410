package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// reads returns a request for the events on each of the three routes. Each must have entity.id "subject".
func reads(events []event, fields string) []harness.Request {
	return []harness.Request{
		get("/v1/events?sort=seq&entity_id=subject&fields=" + fields),
		batchGetting(idsOf(events), strings.Split(fields, ",")...),
		get("/v1/events/" + events[0]["id"] + "?fields=" + fields),
	}
}

// addSubjects stores three events for reads to find, and one that they do not.
func (f *fixture) addSubjects() []event {
	f.t.Helper()
	subjects := times(3, func(int) event { return f.full().with(event{"entity.id": "subject"}) })
	f.add(append(subjects, f.full())...)
	return subjects
}

func (f *fixture) restrictedReads() []event {
	f.t.Helper()
	return f.all("log=system&activity_type=restricted_read&sort=seq")
}

// A record is the context of a restricted_read event.
type record struct {
	Fields []string `json:"fields"`
	IDs    []string `json:"ids"`
}

func recordedIn(t *testing.T, e event) record {
	t.Helper()
	return decode[record](t, []byte(e["context"]))
}

func TestARestrictedReadIsOnRecord(t *testing.T) {
	f := start(t)
	subjects := f.addSubjects()
	reader := f.newKey("acme", "read,restricted")
	readerID := f.keys("acme")[1].ID

	for fields, recorded := range map[string][]string{"actor.id,raw": {"raw"}, everyField: restricted} {
		for i, r := range reads(subjects, fields) {
			before := len(f.restrictedReads())
			call[any](reader, r)

			records := f.restrictedReads()[before:]
			if len(records) != 1 {
				t.Fatalf("%s left %d records", r.Target, len(records))
			}
			got := recordedIn(t, records[0])
			ids := idsOf([][]event{subjects, subjects, subjects[:1]}[i])
			if records[0]["actor.id"] != readerID || !sameSet(got.Fields, recorded) || !sameSet(got.IDs, ids) {
				t.Errorf("%s by key %s is recorded as %v, want %v of %v", r.Target, readerID, records[0], recorded, ids)
			}
		}
	}
	if n := f.count(""); n != len(f.log) {
		t.Errorf("the events log has grown to %d", n)
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func TestEachPageOfARestrictedWalkRecordsItsOwnEvents(t *testing.T) {
	f := start(t)
	f.add(times(10, func(int) event { return f.full() })...)

	w := f.step(f.step(over("fields=raw"), 3), 4)
	var recorded []string
	for _, e := range f.restrictedReads() {
		recorded = append(recorded, recordedIn(t, e).IDs...)
	}
	if !sameSet(recorded, idsOf(w.items)) {
		t.Errorf("the walk showed %v and recorded %v", idsOf(w.items), recorded)
	}
}

func TestARestrictedFieldNeedsAskingAndPermission(t *testing.T) {
	f := start(t)
	subjects := f.addSubjects()
	reader := f.newKey("acme", "read,write,export,admin")

	for _, fields := range append([]string{"restricted", everyField}, restricted...) {
		for _, r := range reads(subjects, fields) {
			reader.refused(r, "forbidden", "restricted")
		}
	}
	for _, r := range slices.Concat(reads(subjects, "standard"), reads(subjects, "entity,actor")) {
		for _, c := range []caller{reader, f.caller} {
			if res := c.Do(r); res.Status != http.StatusOK || bytes.Contains(res.Body, []byte(private)) {
				t.Errorf("%s: %v", r.Target, res)
			}
		}
	}
	if records := f.restrictedReads(); len(records) != 0 {
		t.Errorf("reads that showed nothing restricted left %v", records)
	}
}

func TestAFieldThatWasNotAskedForIsNeitherFetchedNorDecrypted(t *testing.T) {
	t.Parallel()
	second := chunksOf(1) + ` AND number = 1` // which has nothing but raw values
	for name, sql := range map[string]string{"deleted": `DELETE FROM chunks WHERE ` + second, "changed": flipping("chunks", "data", second)} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			subjects := times(3, func(int) event { return f.full().with(event{"entity.id": "subject", "raw": f.noise(8000)}) })
			f.add(subjects...)
			f.owner().run(sql)

			for _, r := range reads(subjects, "standard") {
				call[any](f.caller, r)
			}
			f.agree("fields=standard,actor.name,entity.after_value")
			for _, r := range reads(subjects, "raw") {
				f.failsClosed(r)
			}
		})
	}
}

// failsClosed fails the test unless the server owns up to a fault and shows no restricted value.
func (c caller) failsClosed(r harness.Request) {
	c.t.Helper()
	if res := c.ExpectingFaults().Do(r); res.Status < http.StatusInternalServerError || bytes.Contains(res.Body, []byte(private)) {
		c.t.Errorf("%s: %v", r.Target, res)
	}
}

func TestARestrictedReadFailsWhenItCannotBeRecorded(t *testing.T) {
	f := start(t)
	subjects := f.addSubjects()
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, fmt.Sprintf(`ALTER TABLE logs ADD CONSTRAINT frozen CHECK (name <> 'system' OR head <= %d)`, f.count("log=system")))

	for _, r := range reads(subjects, everyField) {
		f.failsClosed(r)
	}
	f.agree("fields=standard")

	execute(t, db, `ALTER TABLE logs DROP CONSTRAINT frozen`)
	f.agreeOnAll()
	if records := f.restrictedReads(); len(records) != 1 {
		t.Errorf("one read was answered, and the records are %v", records)
	}
}
