package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// What the tests know of how events are stored: each commit makes a segment, whose bytes are rows of chunks.

// mergeFanIn is how many small segments make a merge.
const mergeFanIn = 32

// addInPieces is [fixture.add] in so many commits that a merge begins before the last of them.
func (f *fixture) addInPieces(events ...event) {
	f.t.Helper()
	for piece := range slices.Chunk(events, max(len(events)/(mergeFanIn+8), 1)) {
		f.add(piece...)
	}
}

// addLarge is [fixture.add] for ten events or more, which it pads until their segment is too large to be merged with
// another such. That is also more than a purge's first batch.
func (f *fixture) addLarge(events ...event) {
	f.t.Helper()
	for _, e := range events[:10] {
		e["raw"] = `"` + strings.Repeat("x", 900_000) + `"`
	}
	f.add(events...)
}

// noise returns a JSON string that takes n bytes however it is compressed.
func (g generator) noise(n int) string {
	return `"` + base64.RawStdEncoding.EncodeToString(times(n, func(int) byte { return byte(g.Uint32()) })) + `"`
}

// awaitMerges returns once the background job has nothing to merge in any log.
func (f *fixture) awaitMerges() {
	f.t.Helper()
	harness.Eventually(f.t, "merging has nothing to do", func() bool { return scalar[bool](f.t, f.site, `SELECT bool_and(merged = head) FROM logs`) })
}

// rowsIn counts those of the fixture's log in a table.
func (f *fixture) rowsIn(table string) int {
	f.t.Helper()
	return scalar[int](f.t, f.site, `SELECT count(*) FROM `+table+` WHERE log = `+acmeLog)
}

// orphans counts the chunks that are of no segment or index.
func orphans(t *testing.T, site *harness.Site) int {
	t.Helper()
	return scalar[int](t, site, `SELECT count(*) FROM chunks c
		WHERE NOT EXISTS (SELECT FROM segments WHERE log = c.log AND id = blob) AND NOT EXISTS (SELECT FROM indexes WHERE log = c.log AND id = blob)`)
}

// The rest is SQL for [owner.run]. A server that has read a segment may go on answering from its cache.

// segmentOf is the condition for the row of the segment that has a seq.
func segmentOf(seq int) string {
	return fmt.Sprintf(`log = ACME AND %d BETWEEN first_seq AND last_seq`, seq)
}

// chunksOf is the condition for that segment's chunks.
func chunksOf(seq int) string {
	return `log = ACME AND blob = (SELECT id FROM segments WHERE ` + segmentOf(seq) + `)`
}

// flipping changes the first bit of a column, and a second time puts it right.
func flipping(table, column, condition string) string {
	return fmt.Sprintf(`UPDATE %s SET %s = set_bit(%[2]s, 0, 1 - get_bit(%[2]s, 0)) WHERE %s`, table, column, condition)
}

// changing flips a bit in each chunk of the segment that has a seq.
func changing(seq int) string { return flipping("chunks", "data", chunksOf(seq)) }

// changingTheSystemLog flips a bit in the segment of the first record.
var changingTheSystemLog = strings.ReplaceAll(changing(1), "ACME", "ACME - 1")

// dropping deletes the segments that have some of a range of seq.
func dropping(first, last int) string {
	return fmt.Sprintf(`DELETE FROM segments WHERE log = ACME AND last_seq >= %d AND first_seq <= %d`, first, last)
}

// copying adds a second row for the segment that has a seq.
func copying(seq int) string {
	return `INSERT INTO segments SELECT 0, first_seq, last_seq, id, log, summary FROM segments WHERE ` + segmentOf(seq)
}

// bringing puts the segments that [owner.keep] found in a range of seq in place of those that are there now.
func bringing(schema string, first, last int) string {
	return dropping(first, last) + fmt.Sprintf(`;
		INSERT INTO segments SELECT 0, first_seq, last_seq, id, log, summary FROM %s.segments WHERE log = ACME AND last_seq >= %d AND first_seq <= %d;
		INSERT INTO chunks SELECT * FROM %[1]s.chunks ON CONFLICT DO NOTHING`, schema, first, last)
}

// vanishing marks the events that [fixture.vanish] takes.
var vanishing = event{"activity_group": "vanishing"}

// vanish removes events and leaves every segment sound: it has them purged, and then hides that purge from reads.
func (f *fixture) vanish() {
	f.t.Helper()
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"vanishing"}`))
	f.awaitAge()
	f.site.Run("retention", "run")
	f.owner().run(`UPDATE logs SET purges = 0 WHERE id = ACME`)
}
