package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/demo"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// importing returns the site with a key for a new tenant, which has some records.
func (f *fixture) importing(tenant, records string) *harness.Site {
	site := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.site.Key(tenant, everyPermission))
	site.Run("import", saveAs(f.t, "records.ndjson", records))
	return site
}

// rowsOf runs a recipe, and returns the rows that it prints.
func rowsOf(t *testing.T, site *harness.Site, heading string) (rows []gjson.Result) {
	t.Helper()
	r := shell(t, site, t.TempDir(), readManual(t, "docs/questions.md").example(t, heading))
	if r.ExitCode != 0 {
		t.Fatalf("%s\n%+v", heading, r)
	}
	for line := range strings.Lines(r.Stdout) {
		rows = append(rows, gjson.Parse(line))
	}
	return rows
}

// investigations has the activities that each recipe must find in the made-up records.
var investigations = map[string]string{
	"What did one IP address do?":                "ListBuckets DeleteBucket get delete",
	"What was done, apart from read-only calls?": "deletecollection delete BatchDeleteImage CreateUser DeleteBucket",
	"What was deleted?":                          "deletecollection delete DeleteBucket",
	"Where does this text appear?":               "delete CreateUser DeleteBucket",
}

func TestRecipesForInvestigations(t *testing.T) {
	var records []string
	cloudTrail := func(name, address, more string) {
		records = append(records, fmt.Sprintf(`{"eventVersion":"1.08","eventID":"e-%[1]d","eventTime":"2026-03-04T09:00:0%[1]dZ",`+
			`"eventSource":"s3.amazonaws.com","eventName":%q,"sourceIPAddress":%q,%s}`, len(records), name, address, more))
	}
	kubernetes := func(verb, addresses, name string) {
		records = append(records, fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a-%[1]d","stage":"ResponseComplete",`+
			`"stageTimestamp":"2026-03-04T09:00:0%[1]dZ","verb":%q,"sourceIPs":[%s],"objectRef":{"resource":"pods","name":%q}}`, len(records), verb, addresses, name))
	}
	cloudTrail("ListBuckets", "198.51.100.2", `"readOnly":true`)
	cloudTrail("DeleteBucket", "198.51.100.2", `"readOnly":false,"requestParameters":{"bucketName":"Payroll"}`)
	cloudTrail("CreateUser", "198.51.100.20", `"requestParameters":{"tags":[{"team":"payroll"}]}`)
	cloudTrail("BatchDeleteImage", "AWS Internal", `"readOnly":false`)
	kubernetes("get", `"198.51.100.2"`, "web")
	kubernetes("delete", `"192.0.2.1","198.51.100.2"`, "payroll-0")
	kubernetes("watch", `"192.0.2.1"`, "web")
	kubernetes("deletecollection", `"198.51.100.21"`, "web")
	site := start(t).importing("cloud", strings.Join(records, "\n"))
	for heading, want := range investigations {
		if got := strings.Join(pluck(rowsOf(t, site, heading), "activity_type"), " "); got != want {
			t.Errorf("%s\ngot %s, want %s", heading, got, want)
		}
	}
}

func pluck(rows []gjson.Result, path string) (values []string) {
	for _, row := range rows {
		values = append(values, row.Get(path).String())
	}
	return values
}

// groupedBy returns the events that meet a gjson query, in their order, by their value at a path.
func groupedBy(events gjson.Result, query, path string) map[string][]gjson.Result {
	groups := map[string][]gjson.Result{}
	for _, e := range events.Get("#(" + query + ")#").Array() {
		groups[e.Get(path).String()] = append(groups[e.Get(path).String()], e)
	}
	return groups
}

func microsecondsOf(flow []gjson.Result) int {
	times := pluck(flow, "timestamp")
	at := func(i int) time.Time { return gjson.Parse(`"` + times[i] + `"`).Time() }
	return int(at(len(times) - 1).Sub(at(0)).Microseconds())
}

func changesOf(events gjson.Result, member string) (changes []gjson.Result) {
	return slices.DeleteFunc(events.Get(`#(entity.type=="Refund")#`).Array(), func(e gjson.Result) bool {
		return e.Get("entity.before_value."+member).Raw == e.Get("entity.after_value."+member).Raw
	})
}

// greatest returns the ten greatest sizes of some groups.
func greatest(groups map[string][]gjson.Result, size func([]gjson.Result) int) (sizes []int) {
	for _, group := range groups {
		sizes = append(sizes, size(group))
	}
	slices.SortFunc(sizes, func(a, b int) int { return cmp.Compare(b, a) })
	return sizes[:10]
}

// pipelineFigures gives, for each recipe, a figure of its rows and the same one worked out from the demo's events.
var pipelineFigures = map[string]func(rows []gjson.Result, events gjson.Result) (got, want any){
	"Which partner fails at which step?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		pairs := groupedBy(events, `outcome=="failure"`, "[metadata.partner_id,activity_type]")
		return pluck(rows[:10], "outcomes.failure"), greatest(pairs, func(pair []gjson.Result) int { return len(pair) })
	},
	"How many distinct orders, or vehicles, are there each day?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		days := map[string]int{}
		for _, order := range groupedBy(events, `entity.type=="Order"`, "entity.id") {
			for _, day := range slices.CompactFunc(pluck(order, "timestamp"), func(a, b string) bool { return a[:10] == b[:10] }) {
				days[day[:10]]++
			}
		}
		var counts []int
		for _, day := range slices.Sorted(maps.Keys(days)) {
			counts = append(counts, days[day])
		}
		return pluck(rows, "measures.distinct*"), counts
	},
	"How long does a flow take, on average?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		sum, completed := 0, 0
		for _, flow := range groupedBy(events, `parent_flow.type=="ORDER"`, "parent_flow.correlation_id") {
			if flow[len(flow)-1].Get("activity_type").Str == "SHIPMENT_BOOKED" {
				sum, completed = sum+microsecondsOf(flow), completed+1
			}
		}
		return rows[slices.Index(pluck(rows, "type"), "ORDER")].Get("duration_us.mean").Int() / 1000, sum / completed / 1000
	},
	"Which flows were slowest?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		return pluck(rows, "duration_us"), greatest(groupedBy(events, `parent_flow.type=="SHIPMENT"`, "parent_flow.correlation_id"), microsecondsOf)
	},
	"What changed?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		return rows[slices.Index(pluck(rows, "path"), "status")].Get("changes"), len(changesOf(events, "status"))
	},
	"Who changed this value, and from what to what?": func(rows []gjson.Result, events gjson.Result) (got, want any) {
		changes := slices.DeleteFunc(changesOf(events, "amount_cents"), func(e gjson.Result) bool { return !e.Get("entity.before_value").Exists() })
		const figure = "[entity.id,actor.id,entity.before_value,entity.after_value]"
		return slices.Sorted(slices.Values(pluck(rows, figure))), slices.Sorted(slices.Values(pluck(changes, figure)))
	},
	"What changed without an event?": func(rows []gjson.Result, _ gjson.Result) (got, want any) {
		return pluck(rows, "[id,drift.paths]"), `[["V-1",["price"]]]`
	},
}

func TestRecipesForTheFiguresOfAPipeline(t *testing.T) {
	lines := []string{
		`{"timestamp":"2026-03-01T00:00:00Z","activity_type":"PRICED","entity":{"id":"V-1","after_value":{"price":1}}}`,
		`{"timestamp":"2026-03-02T00:00:00Z","activity_type":"PRICED","entity":{"id":"V-1","before_value":{"price":2},"after_value":{"price":3}}}`,
	}
	for line := range demo.Events(demo.Options{Seed: 1, Count: 2000, End: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), Span: 5 * 24 * time.Hour}) {
		lines = append(lines, string(line))
	}
	site, events := start(t).importing("pipeline", strings.Join(lines, "\n")), gjson.Parse("["+strings.Join(lines, ",")+"]")
	for heading, figures := range pipelineFigures {
		rows := rowsOf(t, site, heading)
		if len(rows) == 0 {
			t.Errorf("%s\nfinds nothing", heading)
		} else if got, want := figures(rows, events); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s\ngot %v, want %v", heading, got, want)
		}
	}
}
