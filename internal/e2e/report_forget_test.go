package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/export/parquettest"
)

func TestAnErasureTakesOnlyTheResultsThatHoldItsValues(t *testing.T) {
	f := start(t)
	f.add(f.full().with(event{"actor.id": "u-7"}), f.full().with(event{"actor.id": "u-8"}))
	finished := func(body string) reportRun { return f.ended(f.order(ordering(body)), "succeeded") }
	holding, session := finished(`{"fields":["actor.name"]}`), finished(`{"scope":{"session_id":"s"}}`)
	spared := []reportRun{finished(`{}`), finished(`{"fields":["raw"],"scope":{"actor_id":"u-8"}}`), finished(`{"fields":["raw"],"scope":{"as_of":0}}`)}

	// This run has stored its rows, and cannot store the end of its file, so it waits for another attempt.
	conn := connect(t, f.site.DatabaseURL)
	execute(t, conn, `ALTER TABLE report_pieces ADD CONSTRAINT no_tail CHECK (start = 0) NOT VALID`)
	unfinished := f.order(ordering(`{"fields":["actor.name"],"format":"parquet","scope":{"sort":"seq"}}`))
	f.awaitSQL(`rows_done = 2 FROM report_runs WHERE id = '` + unfinished.ID + `'`)
	f.erase(`{"actor_id":"u-7"}`)
	execute(t, conn, `ALTER TABLE report_pieces DROP CONSTRAINT no_tail`)

	for _, run := range []reportRun{holding, session} {
		f.refused(get(run.path("/result")), "expired", "erasure")
		if scalar[bool](t, f.site, `SELECT state IS NOT NULL OR EXISTS (SELECT FROM report_pieces WHERE log = r.log AND run = id) FROM report_runs r WHERE id = '`+run.ID+`'`) {
			t.Errorf("the database still has something of run %v", run.Scope)
		}
	}
	for _, run := range spared {
		f.resultOf(run)
	}
	rows := parquettest.Rows(t, saved(t, "run.parquet", f.resultOf(unfinished)))
	if len(rows) != 2 || rows[0]["actor.name"] != "" || rows[0]["erased"] != `["actor.name"]` || rows[1]["actor.name"] != f.log[1]["actor.name"] {
		t.Errorf("the run that was unfinished gave %v", rows)
	}
}

func TestAnExtractOfAPurgedScopeSaysSo(t *testing.T) {
	f := startManual(t)
	f.add(f.events(20)...)
	before := f.ended(f.order(ordering(`{"format":"ndjson"}`)), "succeeded")
	f.holdAll(nil).purgeUnheld()

	f.refused(ordering(`{"scope":{"as_of":10}}`), "purged", "")
	f.refused(exporting(`{"scope":{"as_of":10}}`), "purged", "")
	for _, body := range []string{`{"resource":"stats","scope":{"retained_only":true}}`, `{"resource":"entities","scope":{"retained_only":true}}`,
		`{"scope":{"from":"1900-01-01","retained_only":true}}`,
		`{"scope":{"as_of":11,"retained_only":true}}`} { // at which no checkpoint can be signed any more
		after := f.ended(f.order(ordering(body)), "succeeded")
		if m := gjson.ParseBytes(f.Get(after.path("/manifest")).Body); !m.Get("purged").Bool() || m.Get("count").Raw != "0" {
			t.Errorf("%s: the manifest is %s", body, m.Raw)
		}
	}
	if kept := linesOf(t, f.resultOf(before)); len(kept) != 20 {
		t.Errorf("a result from before the purge has %d rows", len(kept))
	}
}
