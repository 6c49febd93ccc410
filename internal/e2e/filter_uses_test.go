package e2e

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/export/parquettest"
)

func TestWhatAHoldsFilterKeepsIsReadWhole(t *testing.T) {
	f := startManual(t)
	f.add(f.documented(200)...)
	searched := termAt("context", `:"twice"`, func(v any) bool { return contains(v, "twice") })
	failed, prefixed := equal("outcome", "failure"), resembling("activity_type", `"gr*"`, "gr", strings.HasPrefix)
	clauses := []clause{termAt("entity.id", ":*", present).not(), searched.or(failed.and(prefixed)), equal("context.n", "404")}
	d := f.holdAll(times(len(clauses), func(i int) url.Values { return filtering(clauses[i].text, "") }))
	held := clauses[0].or(clauses[1]).or(clauses[2])
	d.purge(func(e event) bool { return !held.holds(e) })

	const since = "from=1900-01-01T00:00:00Z"
	for _, c := range append(clauses, searched, failed.and(prefixed), clauses[1].and(equal("actor.id", "n-0"))) {
		if got := f.verdict(get("/v1/events?" + filtering(c.text, since).Encode())); got != "whole" {
			t.Errorf("%s is %s, although a hold kept all of it", c.text, got)
		} else {
			f.log.only(c).check(t, f.finish(&walk{query: filtering(c.text, since)}))
		}
	}
	for _, c := range []clause{failed, prefixed, clauses[0].not(), searched.or(failed), searched.not(), equal("context.n", "500"), equal("context.v", "404")} {
		if got := f.verdict(get("/v1/events?" + filtering(c.text, since).Encode())); got != "gone" {
			t.Errorf("%s is %s, although a purge took some of it", c.text, got)
		}
	}
}

func TestAHoldsFilterKeepsValuesFromAnErasure(t *testing.T) {
	f := start(t)
	f.add(times(3, func(i int) event {
		return f.plain(event{"actor.id": "ann", "actor.name": private, "context": fmt.Sprintf(`{"n":%d}`, i)})
	})...)
	f.placeHold(filtering("context.n >= 1 AND writer.key_id:*", ""))
	if x := f.previewAndErase(`{"actor_id":"ann"}`); x.Erased != 1 || x.Held != 2 {
		t.Errorf("got %+v", x)
	}
}

func TestWebhooksAlertsAndSchedulesTakeAFilter(t *testing.T) {
	f := startSending(t)
	c := termAt("context.n", " > 400", func(v any) bool { return rational(v).Cmp(rational("400")) > 0 }).and(equal("outcome", "success").not())
	scope, yesterday := `"scope":`+string(encode(filtering(c.text, ""))), time.Now().UTC().Truncate(24*time.Hour).Add(-24*time.Hour)
	hook, alerted, scheduled := f.subscribe(map[string]any{"scope": filtering(c.text, ""), "fields": []string{"id"}}, nil), f.inbox(), f.inbox()
	events := f.documented(60)
	for _, e := range events {
		e["timestamp"] = stamp(time.Now().Add(-time.Minute))
	}
	f.log.add(events...)
	want := f.log.only(c).matching(nil, len(f.log))
	f.alert(`"name":"Slow"`, scope, `"window":"1h"`, fmt.Sprint(`"above":`, len(want)-1), alerted.to)
	f.append(events...)

	f.caughtUp(hook)
	hook.has(t, c.text, project(want, "id"))
	f.linked(f.awaitNotices(alerted, 1)[0], want)

	f.add(times(len(events), func(i int) event {
		return events[i].with(event{"id": f.uuid().String(), "timestamp": stamp(yesterday)})
	})...)
	f.schedule(`"every":"day","grace":"0s","format":"ndjson","start":"`+yesterday.Format(time.DateOnly)+`"`, scope, scheduled.to)
	f.shows(f.awaitNotices(scheduled, 1)[0], "data.count", fmt.Sprint(len(want)))

	for _, text := range []string{`outcome = failure OR NOT raw.ip = "x"`, `changed()`, `actor.name:*`, `session_id = s`} {
		query := filtering(text, "")
		scope := `"scope":` + string(encode(query))
		for _, r := range []harness.Request{
			placingHold(query), post("/v1/webhooks", []byte(`{"url":"`+alerted.url+`",`+scope+`}`)),
			alerting(`"name":"a","window":"1m","above":1`, scope), scheduling(`"every":"day"`, scope),
		} {
			f.refused(r, "invalid_body", "restricted")
		}
	}
	f.refused(alerting(`"name":"a","window":"1m","above":1,"group_by":"raw.ip"`), "invalid_body", "restricted")
}

func TestAnExportFromTheArchiveTakesAFilter(t *testing.T) {
	a := startArchiving(t)
	a.add(a.documented(150)...)
	a.expire()
	a.purge()
	for range 6 {
		c := a.clause(a.log, 2, true)
		sameEvents(t, c.text, a.archived(filtering(c.text, "tenant=acme&sort=seq&fields=id").Encode()), project(a.log.only(c).matching(nil, len(a.log)), "id"))
	}
	const sought = "sought-0123456789"
	a.archived(filtering("raw:"+sought, "tenant=acme").Encode())
	records := a.restrictedReads()
	if last := records[len(records)-1]["context"]; !strings.Contains(last, `raw:\"(restricted)\"`) || strings.Contains(last, sought) {
		t.Errorf("the read is recorded as %s", last)
	}
}

func TestMeasuresInAFile(t *testing.T) {
	f := start(t)
	for _, n := range []string{"-1", "-1.5", "null", "-2"} {
		f.add(f.plain(event{"metadata.k8s.pod": "=p", "context": `{"n":` + n + `,"big":9007199254740993}`}))
	}
	f.add(f.plain(event{"outcome": "failure"}))
	query := over(`group_by=metadata."k8s.pod"&group_by=outcome&measure=avg(context.n)&measure=sum(context.big)&measure=distinct(context.n)`).query
	file := func(format string) []byte { return f.resultOf(f.order(ordering(extracting("stats", format, query)))) }

	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(file("csv")), "\ufeff"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, "the CSV", rows, [][]string{
		{
			`metadata."k8s.pod"`, "outcome", "count", "outcomes.success", "outcomes.failure", "outcomes.pending", "outcomes.unknown", "avg(context.n)",
			"unmeasured.avg(context.n)", "sum(context.big)", "unmeasured.sum(context.big)", "distinct(context.n)", "unmeasured.distinct(context.n)",
		},
		{"'=p", "success", "4", "4", "0", "0", "0", "-1.5", "1", "'36028797018963972", "0", "3", "1"},
		{"", "failure", "1", "0", "1", "0", "0", "", "1", "0", "1", "0", "1"},
	})
	var cells [][]string
	for _, row := range parquettest.Rows(t, saved(t, "stats.parquet", file("parquet"))) {
		cells = append(cells, times(len(rows[0]), func(i int) string { return row[rows[0][i]] }))
	}
	rows[1][0], rows[1][9] = "=p", "36028797018963972"
	sameJSON(t, "the Parquet file", cells, rows[1:])
}
