package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// guess returns an event with a number as its restricted value.
func guess(e event, n int) event { return e.with(event{"entity.after_value": strconv.Itoa(n)}) }

// learnsNothing fails the test unless a caller's repeats of a new event soon stop showing its restricted value.
// It returns the event's id.
func (f *fixture) learnsNothing(c caller) string {
	f.t.Helper()
	const secret = 77
	e := guess(f.full(), secret)
	c.append(e)
	if r := c.append(e, e); r.Duplicates != 2 || r.NotCompared != nil {
		f.t.Errorf("an honest retry: %+v", r)
	}
	if p := c.refused(appending(times(100, func(i int) event { return guess(e, i) })...), "id_conflict", e["id"]); len(p.Errors) != 100 {
		f.t.Errorf("%d of 100 copies are listed", len(p.Errors))
	}
	c.refused(appending(guess(e, 1)), "id_conflict", e["id"])
	c.refused(appending(guess(e, 2)), "id_conflict", e["id"])

	wrong, right := c.Do(appending(guess(e, 3))), c.Do(appending(e))
	if wrong.Status != http.StatusOK || string(wrong.Body) != string(right.Body) {
		f.t.Fatalf("a wrong guess gets %v, and the right one %v", wrong, right)
	}
	if r := c.append(f.full(), guess(e, 4)); r.Accepted != 1 || !slices.Equal(r.NotCompared, []string{e["id"]}) {
		f.t.Errorf("a guess beside a new event: %+v", r)
	}
	c.refused(appending(e.with(event{"error_code": "another"})), "id_conflict", e["id"])

	// One guess at each of many events.
	many := times(150, func(int) event { return guess(f.full(), secret) })
	c.append(many...)
	if r := c.append(many...); r.NotCompared != nil {
		f.t.Errorf("an honest retry of many: %+v", r)
	}
	guesses := times(150, func(i int) event { return guess(many[i], i) })
	for _, request := range [][]event{guesses, guesses[secret : secret+1], guesses[:1]} {
		if r := c.append(request...); !slices.Equal(r.NotCompared, idsOf(request)) {
			f.t.Errorf("of %d guesses, %d were not compared", len(request), len(r.NotCompared))
		}
	}
	return e["id"]
}

func TestAWriterCannotGuessRestrictedValues(t *testing.T) {
	f := start(t)
	id := f.learnsNothing(f.newKey("acme", "read,write"))

	stored := f.event(id, everyField)
	if stored["entity.after_value"] != "77" {
		t.Errorf("the event is now %v", stored)
	}
	delete(stored, "seq")
	delete(stored, "received_at")
	if r := f.newKey("acme", "write").append(stored); r.NotCompared == nil {
		t.Errorf("a new key may guess again: %+v", r)
	}
	f.refused(appending(guess(stored, 5)), "id_conflict", id) // a key with restricted is always told

	naming := func(activity, field string) (n int) {
		for _, record := range f.all("log=system&fields=" + everyField + "&activity_type=" + activity) {
			n += strings.Count(record[field], id)
		}
		return n
	}
	if told, untold := naming("restricted_mismatch", "context"), naming("restricted_not_compared", "raw"); told != 4 || untold != 2 {
		t.Errorf("%d mismatches that were told are on record, and %d others; want 4 and 2", told, untold)
	}
	if n := naming("restricted_not_compared", "context"); n != 4 {
		t.Errorf("the standard fields name the event %d times, want once for each right or wrong guess", n)
	}
	f.site.Run("verify")
}

func TestTheBoundOnComparingDoesNotShowAValuesLength(t *testing.T) {
	f := start(t)
	writer := f.newKey("acme", "write")
	padded := func(e event, n int) event { return e.with(event{"raw": `"` + strings.Repeat("x", n) + `"`}) }
	// Without their padding, these are ten bytes short of the 8 MiB that a request may make the server compare in vain.
	var ballast []event
	for left := 8<<20 - 10; left > 0; left -= 1_000_000 {
		e := f.plain(nil)
		ballast = append(ballast, padded(e, 0))
		writer.append(padded(e, min(left, 1_000_000)))
	}
	short, long := f.plain(nil), f.plain(nil)
	writer.append(padded(short, 1), padded(long, 20))
	for range 3 {
		writer.Do(appending(ballast...))
		writer.Do(appending(padded(short, 0), padded(long, 0)))
	}
	status := func(e event) int { return writer.Do(appending(append(slices.Clip(ballast), padded(e, 0))...)).Status }
	if a, b := status(short), status(long); a != b {
		t.Errorf("a short value gives %d, and a long one %d", a, b)
	}
}

func TestGuessesAtOnceOnTwoServersShareOneCount(t *testing.T) {
	f := start(t)
	e, key := guess(f.full(), -1), f.site.Key("acme", "write")
	f.add(e)
	told := 0
	for _, w := range f.together(times(20, func(i int) []event { return []event{guess(e, i)} }), as(t, f.server, key), as(t, f.site.Serve(), key)) {
		if w.Status == http.StatusConflict {
			told++
		} else if w.Status != http.StatusOK {
			t.Errorf("a guess got %v", w.Response)
		}
	}
	if told != 3 {
		t.Errorf("%d guesses were answered, want 3", told)
	}
}

func TestAWriterCannotGuessRestrictedValuesAtAnAgent(t *testing.T) {
	f := start(t)
	o := newOutpost(t, f.site.Key("acme", "write"), "--server", f.server.URL)
	id := f.learnsNothing(o.caller)
	harness.Eventually(t, "the agent's log has each mismatch", func() bool { return strings.Count(o.agent.Output(), id) >= 5 })
	o.agent.Stop()
	o.run()
	fresh := f.full()
	o.append(fresh)
	if r := o.append(fresh); r.NotCompared == nil {
		t.Errorf("a restart lets the key guess again: %+v", r)
	}
}

func TestOurOwnProducersSayWhatWasNotCompared(t *testing.T) {
	f := start(t)
	key, stored := f.site.Key("acme", "write"), times(101, func(int) event { return guess(f.full(), 1) })
	f.add(stored...)
	others := times(len(stored), func(i int) event { return guess(stored[i], 2) })
	result := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+key).Try("import", saveAs(t, "again.ndjson", string(ndjson(others...))))
	if !strings.Contains(result.Stderr, "101 may differ") {
		t.Errorf("import: %+v", result)
	}
	o := newOutpost(t, key, "--server", f.server.URL)
	o.append(others[0])
	if o.settle(); !strings.Contains(o.agent.Output(), others[0]["id"]) {
		t.Errorf("the agent's log is %s", o.agent.Output())
	}
}
