package main

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// orders has one order that is shipped after a retry, one that it started and that has failed, and one that is stuck.
const orders = `timestamp,activity_type,outcome,entity.type,entity.id,parent_flow.type,parent_flow.correlation_id,actor.id,actor.name,metadata.a.b,target_flow.correlation_id
2026-03-04T09:00:00Z,PLACED,success,Order,O-1,ORDER,f-1,ann,Ann,x,f-2
2026-03-04T09:00:30Z,SHIPPED,failure,Order,O-1,ORDER,f-1,bot,,x,
2026-03-04T09:02:00Z,SHIPPED,success,Order,O-1,ORDER,f-1,bot,,x,
2026-03-04T23:30:00Z,PLACED,failure,Order,O-2,ORDER,f-2,ann,Ann,y,
2026-03-05T10:00:00Z,PLACED,success,Order,O-3,ORDER,f-3,bob,Bob,,
`

// words returns the lines of a table with one space between cells.
func words(table string) string {
	var lines []string
	for line := range strings.Lines(table) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func TestATerminalGetsTables(t *testing.T) {
	serveAcme(t)
	expect(t, 0, orders, []string{"import"}, "5 stored")
	for line, want := range map[string]string{
		"events --limit 1": `TIME (UTC) ACTIVITY OUTCOME ACTOR TYPE ENTITY FLOW SEQ
2026-03-05 10:00:00 PLACED success bob Order O-3 f-3 5
These are the first 1 of 5 events; --limit all shows every one.`,
		"events --actor-id ann --sort timestamp --timezone Asia/Tokyo --fields actor.name,metadata.a.b,error_code": `TIME (Asia/Tokyo) ACTOR.NAME metadata.a.b ERROR_CODE
2026-03-04 18:00:00 Ann x -
2026-03-05 08:30:00 Ann y -`,
		"events --actor-id nobody": "No events match.",
		"entities --unrecovered": `TYPE ID EVENTS FAILURES FIRST (UTC) LAST (UTC)
Order O-2 1 1 2026-03-04 23:30:00 2026-03-04 23:30:00`,
		"flows --final-step SHIPPED --status completed --status unfinished --idle-since 2026-03-05 --type ORDER --last-step SHIPPED": `FLOW TYPE STATUS FAILED CHILDREN START (UTC) TOOK EVENTS LAST STEP FAILED STEPS
f-1 ORDER completed 1 2026-03-04 09:00:00 2m00s 3 SHIPPED SHIPPED`,
		"stats --interval day --group-by actor_id --top 1 --to 2026-03-05": `START (UTC) actor_id EVENTS FAILURES FAILURE RATE
2026-03-04 00:00:00 ann 2 1 50.0%
2026-03-04 00:00:00 (the rest) 2 1 50.0%
4 events in all, as of seq 5.`,
		"flows --sort duration_us --limit 1 --final-step SHIPED --final-step SHIPPED": `FLOW TYPE STATUS START (UTC) TOOK EVENTS LAST STEP FAILED STEPS
f-2 ORDER failed 2026-03-04 23:30:00 0s 1 PLACED PLACED
These are the first 1 of 3 flows; --limit all shows every one.
No flow in scope has the final step SHIPED. Is it misspelt?`,
		"stats --group-by actor.id --group-by metadata.a.b --rank failure_rate --top 1 --measure distinct(entity.id) --measure avg(seq) --measure max(context.n)": `actor.id metadata.a.b EVENTS FAILURES FAILURE RATE distinct(entity.id) avg(seq) max(context.n)
ann y 1 1 100.0% 1 4 -
(the rest) (the rest) 4 1 25.0% 2 2.75 -
5 events in all, as of seq 5.
max(context.n) leaves out 5 events with no such value.`,
		"stats --interval day_of_week --timezone Asia/Tokyo":                     "DAY (Asia/Tokyo) EVENTS FAILURES FAILURE RATE\nWednesday 3 1 33.3%\nThursday 2 1 50.0%\n5 events in all, as of seq 5.",
		"stats --interval hour_of_day --timezone Europe/Paris --outcome failure": "HOUR (Europe/Paris) EVENTS FAILURES FAILURE RATE\n0 1 1 100.0%\n10 1 1 100.0%\n2 events in all, as of seq 5.",
		"flows --no-type": "No flows match.",
		"flows tree f-1": `FLOW PARENT TYPE STATUS FAILED CHILDREN START (UTC) TOOK EVENTS LAST STEP FAILED STEPS
f-1 - ORDER completed 1 2026-03-04 09:00:00 2m00s 3 SHIPPED SHIPPED
f-2 f-1 ORDER failed - 2026-03-04 23:30:00 0s 1 PLACED PLACED`,
		"stats flows --steps --final-step SHIPPED --idle-since 2026-03-06": `TYPE STEP FLOWS EVENTS FAILURES FAILURE RATE STALLED MEAN P50 P90 P99 MAX NEXT
ORDER PLACED 3 3 1 33.3% 1 - - - - - SHIPPED (1)
ORDER SHIPPED 1 2 1 50.0% 0 1m00s 30s 1m30s 1m30s 1m30s -
3 flows in all, as of seq 5.`,
		"stats flows --final-step SHIPPED": `TYPE FLOWS COMPLETED FAILED UNFINISHED COMPLETION MEAN P50 P90 P99 MAX
ORDER 3 1 1 1 33.3% 2m00s 2m00s 2m00s 2m00s 2m00s
3 flows in all, as of seq 5.`,
	} {
		if got := words(onTerminal(t, 200, strings.Fields(line)...)); got != want {
			t.Errorf("%s shows\n%s\nwant\n%s", line, got, want)
		}
	}
}

func TestEventsOfOneMomentComeInTheOrderOfTheirSeq(t *testing.T) {
	serveAcme(t)
	expect(t, 0, `id,timestamp,activity_type
20000000-0000-4000-8000-000000000000,2026-03-04T09:00:00Z,NEW
30000000-0000-4000-8000-000000000000,2026-03-04T09:00:00Z,PAID
10000000-0000-4000-8000-000000000000,2026-03-04T09:00:00Z,SHIPPED
`, []string{"import"}, "3 stored")
	for flags, want := range map[string]string{"": "[3,2,1]", "--sort -timestamp": "[2,1,3]", "--after-seq 1": "[2,3]"} {
		if got := gjson.Get(expect(t, 0, "", strings.Fields("events "+flags)).Stdout, "..#.seq").Raw; got != want {
			t.Errorf("events %s gives %s, want %s", flags, got, want)
		}
	}
}

func TestDriftsAndChangesOnATerminal(t *testing.T) {
	serveAcme(t)
	expect(t, 0, `{"timestamp":"2026-03-04T09:00:00Z","activity_type":"SET","entity":{"id":"V-1","after_value":{"price":1,"city":"Bonn"}}}
{"timestamp":"2026-03-04T09:05:00Z","activity_type":"SET","outcome":"failure","entity":{"id":"V-1","before_value":{"price":2,"city":"Bonn"},"after_value":{"price":3,"city":"Bonn"}}}
{"timestamp":"2026-03-04T09:09:00Z","activity_type":"SET","entity":{"id":"V-2","before_value":1,"after_value":2}}`, []string{"import"}, "3 stored")
	want := `PATH CHANGES ENTITIES EVENTS BEFORE FAILED BEFORE EVENTS AFTER FAILED AFTER
price 2 1 1 0.0% 1 100.0%
(the whole value) 1 1 0 - 0 -
city 1 1 0 - 1 100.0%
3 events in all, as of seq 3.`
	if got := words(onTerminal(t, 200, "stats", "changes", "--window", "5m")); got != want {
		t.Errorf("the changes are\n%s\nwant\n%s", got, want)
	}
	if got := words(onTerminal(t, 200, "entities", "--drifted")); !strings.Contains(got, "09:05:00 1 price ") || strings.Contains(got, "V-2") {
		t.Errorf("the drifts are\n%s", got)
	}
}

func TestASummaryInCSVHasNumbersThatASpreadsheetTakes(t *testing.T) {
	serveAcme(t)
	expect(t, 0, orders, []string{"import"}, "5 stored")
	for _, rows := range []string{"", "--steps"} {
		expect(t, 0, "", strings.Fields("stats flows --group-by parent_flow.type --format csv "+rows), "\ufefftype,group,", "\r\nORDER,ORDER,")
	}
	expect(t, 0, "", strings.Fields("stats flows --final-step SHIPPED --format csv"), "\ufefftype,", "\r\nORDER,", ",3,1,1,1,0.33333333333333,120000000,")
	expect(t, 0, "", strings.Fields("flows tree f-1 --format csv"), ",event_count,last_step,")
	expect(t, 0, "", strings.Fields("stats --actor-id ann --actor-id bob --measure avg(seq) --format csv"), ",3.33333333333333")
}

func TestAPipeGetsEveryRowUnlessItAsksForFewer(t *testing.T) {
	serveAcme(t)
	const events = 1100 // more than a page, and than a block of a table
	expect(t, 0, strings.Join(demoLines(events-1), "")+`{"timestamp":"2099-01-01T00:00:00Z","activity_type":"two\n\"lines"}`, []string{"import"}, "1100 stored")
	if shown := onTerminal(t, 200, "events"); strings.Count(shown, "\n") != 1+screenful+1 || !strings.Contains(shown, "first 50 of 1100 events") {
		t.Errorf("a terminal shows %s", shown)
	}
	if r := expect(t, 0, "", strings.Fields("events --format table --limit all")); strings.Count(r.Stdout, "\n") != events+2 || r.Stderr != "" {
		t.Errorf("the whole table has %d lines; %s", strings.Count(r.Stdout, "\n"), r.Stderr)
	}
	for _, list := range []string{"events", "entities", "flows"} {
		all := expect(t, 0, "", []string{list})
		lines := slices.Collect(strings.Lines(all.Stdout))
		if len(lines) < 200 || list == "events" && len(lines) != events || !gjson.Valid(lines[len(lines)-1]) || all.Stderr != "" {
			t.Fatalf("%s gave %d lines; %s", list, len(lines), all.Stderr)
		}
		note := fmt.Sprintf("first 3 of %d %s", len(lines), list)
		if first := expect(t, 0, "", []string{list, "--limit", "3"}, note); first.Stdout != strings.Join(lines[:3], "") {
			t.Errorf("the first %s are %s", list, first.Stdout)
		}
		first := expect(t, 0, "", []string{list, "--limit", "3", "--format", "csv"}, note)
		if rows, err := csv.NewReader(strings.NewReader(first.Stdout)).ReadAll(); err != nil || len(rows) != 1+3 {
			t.Errorf("the first %s are %s: %v", list, first.Stdout, err)
		}
		if whole := expect(t, 0, "", []string{list, "--limit", fmt.Sprint(len(lines))}); whole != all {
			t.Errorf("%s with a limit that cuts nothing says %s", list, whole.Stderr)
		}
	}
	for _, line := range []string{"stats --group-by outcome", "stats events", "stats flows --steps"} {
		var sum int64
		for row := range strings.Lines(expect(t, 0, "", strings.Fields(line+" --to 2099-01-01")).Stdout) {
			sum += gjson.Get(row, "count").Int()
		}
		if sum != events-1 {
			t.Errorf("the rows of %s add up to %d", line, sum)
		}
	}
}

func TestEraseSaysWhatWouldGoAndWhatHasGone(t *testing.T) {
	site, _ := serveAcme(t)
	expect(t, 0, orders+"2026-03-06T10:00:00Z,SEEN,success,,O-3,,,cy,Cy,,\n", []string{"import"}, "6 stored")
	expect(t, 1, "", strings.Fields("erase --actor-id ann"), "admin")
	t.Setenv("AUDITAPI_KEY", site.Key("acme", "read,restricted,admin"))
	hold := strings.TrimSpace(site.Run("retention", "hold", "--tenant", "acme", "--entity-id", "O-2", "--reason", "Case 17"))
	names := func(want string) {
		t.Helper()
		all := expect(t, 0, "", strings.Fields("events --sort seq --fields actor.name")).Stdout
		if got := gjson.Get(all, "..#.actor.name").Raw; got != want {
			t.Errorf("the names are %s, want %s", got, want)
		}
	}
	want := "ACTOR WOULD ERASE ALREADY ERASED HELD AS OF\nann 1 0 1 6\nHold " + hold + " keeps the values of 1 event until it is released.\n" +
		"This was a dry run, and nothing was erased."
	if got := words(onTerminal(t, 200, strings.Fields("erase --actor-id ann --dry-run")...)); got != want {
		t.Errorf("got\n%s", got)
	}
	expect(t, 0, "", strings.Fields("erase --entity-type Order --entity-id O-3 --dry-run"), `"erased":1`, `"dry_run":true`)
	for _, unclear := range []string{"", "--entity-id O-3", "--actor-id ann --entity-type Order", "--entity-id O-3 --entity-type Order --no-entity-type"} {
		expect(t, 1, "", strings.Fields("erase "+unclear), "give --actor-id alone")
	}
	expect(t, 1, "", strings.Fields("erase --actor-id ann --actor-id bob"), "only once")
	expect(t, 0, "", strings.Fields("erase --actor-id an*"), "Ids match exactly")
	names(`["Ann","Ann","Bob","Cy"]`)
	expect(t, 0, "", strings.Fields("erase --actor-id ann"), `"erased":1`, `"held":1`)
	expect(t, 0, "", strings.Fields("erase --entity-id O-3 --no-entity-type"), `"erased":1`)
	names(`["Ann","Bob"]`)
	if shown := onTerminal(t, 200, strings.Fields("events --actor-id cy --fields actor.name")...); !strings.HasSuffix(words(shown), "- actor.name") {
		t.Errorf("an erased name is shown as\n%s", shown)
	}
}
