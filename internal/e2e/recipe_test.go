package e2e

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
)

// story stores a few transactions, of which each recipe singles out some. It returns the key that stored one.
func (f *fixture) story() (leaked string) {
	leaked = f.site.Key("acme", "read,write,admin")
	if untilMidnight := 24*time.Hour - time.Since(time.Now().Truncate(24*time.Hour)); untilMidnight < time.Minute {
		time.Sleep(untilMidnight) // Today must stay today.
	}
	today := time.Now().Truncate(24 * time.Hour)
	for i, txn := range []struct {
		vehicle string
		daysAgo int
		steps   string // a step that failed has its error code
	}{
		{"V-0", 40, "FEED_RECEIVED PRICE_FETCHED INVENTORY_SAVED:DISK_FULL INVENTORY_SAVED"},
		{"V-1", 1, "FEED_RECEIVED PRICE_FETCHED:TIMEOUT"},
		{"V-2", 1, "FEED_RECEIVED PRICE_FETCHED:TIMEOUT"},
		{"V-3", 2, "FEED_RECEIVED"},
		{"V-2", 0, "FEED_RECEIVED PRICE_FETCHED INVENTORY_SAVED"},
	} {
		for j, step := range strings.Fields(txn.steps) {
			activity, code, failed := strings.Cut(step, ":")
			e := f.plain(event{
				"timestamp": stamp(today.AddDate(0, 0, -txn.daysAgo).Add(time.Duration(10*i+j) * time.Millisecond)), "activity_type": activity,
				"activity_sequence": strconv.Itoa(j), "parent_flow.type": "SYNC", "parent_flow.correlation_id": "txn-" + strconv.Itoa(i),
				"entity.type": "Vehicle", "entity.id": txn.vehicle, "entity.after_value": strconv.Itoa(10*i + j),
				"actor.id": "u-" + strconv.Itoa(4+i), "actor.context": `{"session_id":"s-` + strconv.Itoa(1+i) + `"}`,
				"metadata.partner_id": "p-" + strconv.Itoa(min(i, 1)),
			})
			if i == 4 && j == 0 {
				e["entity.before_value"] = "99"
			}
			if failed {
				e["outcome"], e["error_code"], e["target_flow.correlation_id"] = "failure", code, "alert-"+strconv.Itoa(i)
			}
			if txn.vehicle == "V-3" {
				f.log.add(e)
				as(f.t, f.server, leaked).append(e)
			} else {
				f.add(e)
			}
		}
	}
	return leaked
}

func TestRecipes(t *testing.T) {
	f := start(t)
	leaked := f.story()
	answers := map[string][2]string{ // a path into the answer, and what must be there
		"Which entities were ingested in the last 30 days?":        {"items.#.id", `["V-2","V-1","V-3"]`},
		"Which failed at any step?":                                {"items.#.[id,failure_count]", `[["V-2",1],["V-1",1],["V-0",1]]`},
		"Which failed at this step yesterday and never recovered?": {"items.#.id", `["V-1"]`},
		"What happened to this entity?":                            {"items.#.outcome", `["success","failure"]`},
		"What state were these entities in at midnight?":           {"items.#.state", `[11,21]`},
		"What happened in this transaction?":                       {"flows.#.[correlation_id,failed_steps]", `[["txn-1",["PRICE_FETCHED"]],["alert-1",["PRICE_FETCHED"]]]`},
		"Which transactions ran today?":                            {"items.#.[correlation_id,status]", `[["txn-4","completed"]]`},
		"Which transactions failed?":                               {"items.#.correlation_id", `["txn-2","txn-1"]`},
		"What did this user do?":                                   {"items.#.entity.id", `["V-3"]`},
		"What happened in this session?":                           {"items.#.parent_flow.correlation_id", `["txn-2","txn-2"]`},
		"Which partner is worst?":                                  {"buckets.#.[group,count]", `[["p-1",2],["p-0",1]]`},
		"Which step is worst?":                                     {"buckets.#.group", `["PRICE_FETCHED","INVENTORY_SAVED"]`},
		"Which error is most common?":                              {"buckets.#.group", `["TIMEOUT","DISK_FULL"]`},
		"Where do flows stall?":                                    {"flow_types.0.steps.#(stalled>0)#.activity_type", `["FEED_RECEIVED"]`},
		"Which flows are stuck?":                                   {"items.#.correlation_id", `["txn-3"]`},
		"How do I file an extract that others can check?":          {"[tenant,count]", `["acme",5]`},
		"Has anything been tampered with?":                         {`[ok,logs.#(log=="events").events]`, `[true,12]`},
		"Who has read restricted values?":                          {"items.#.[actor.actor_type,context.ids.#]", `[["key",2],["key",0],["key",2],["key",2]]`},
		"How do I keep the evidence of a case?":                    {"scope.entity_id", `["V-1"]`},
		"How do I erase a person's data?":                          {"[actor_id,as_of]", `["u-7",12]`},
		"Is auditapi itself well?":                                 {`[problems,logs.#(log=="events").head]`, `[[],12]`},
		"When did the failures begin?":                             {"buckets.#.[group,count]", `[["TIMEOUT",2]]`},
		"Which entities fail most?":                                {"items.#.[id,failure_count]", `[["V-2",1],["V-1",1],["V-3",0]]`},
		"What changed, and did failures follow?":                   {"paths.#.[changes,entities,after.failures]", `[[8,3,2]]`},
		"Was anything changed without an event?":                   {"items.#.[id,drift.count]", `[["V-2",1]]`},
		"Which events did a key write?":                            {"items.#.entity.id", `["V-3"]`},
		"What did a leaked key do?":                                {"items.#.[activity_type,context.name]", `[["key_created","back door"]]`},
	}
	as(t, f.server, leaked).send(post("/v1/keys", []byte(`{"can":["read"],"name":"back door"}`)))
	site := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key, "KEY_ID="+strings.Split(leaked, "_")[1])
	recipes := slices.DeleteFunc(readManual(t, "docs/questions.md").examples, func(e example) bool {
		return investigations[e.heading] != "" || pipelineFigures[e.heading] != nil
	})
	if len(recipes) != 1+len(answers) {
		t.Fatalf("the page has %d recipes, and the test %d", len(recipes)-1, len(answers))
	}
	for _, recipe := range recipes[1:] {
		r := shell(t, site, t.TempDir(), recipes[0].code+recipe.code)
		got := gjson.Get(r.Stdout, answers[recipe.heading][0]+"|@ugly").Raw
		if want, ok := answers[recipe.heading]; !ok || r.ExitCode != 0 || got != want[1] {
			t.Errorf("%s\nwant %q in %+v", recipe.heading, want, r)
		}
	}
}

func TestTheClientReadsInsights(t *testing.T) {
	f := start(t)
	f.story()
	ctx := t.Context()
	c, err := client.New(f.server.URL, f.key)
	see := func(answer any, err error) func(path, want string) {
		return func(path, want string) {
			t.Helper()
			if text := encode(answer); err != nil || gjson.GetBytes(text, path).Raw != want {
				t.Errorf("want %s at %s in %s: %v", want, path, text, err)
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}

	// A walk that stops after each page, and goes on from its saved position.
	read := c.Entities(client.Scope{}, client.WithFields("all"), client.WithPageSize(1))
	var entities []client.EntitySummary
	var saved client.Position
	for err = os.ErrClosed; errors.Is(err, os.ErrClosed); {
		_, err = read.Batches(ctx, saved, func(items []client.EntitySummary, next client.Position) error {
			entities, saved = append(entities, items...), decode[client.Position](t, encode(next))
			return os.ErrClosed
		})
	}
	see(entities, err)("#.[id,event_count,failure_count]", `[["V-2",5,1],["V-1",2,1],["V-3",1],["V-0",4,1]]`)
	receipt, err := read.EachParallel(ctx, 4, func(client.EntitySummary) error { return nil })
	see(receipt.Count, err)("@this", "4")
	see(c.EntityPage(ctx, client.Scope{}, client.PageOptions{}, client.WithUnrecovered()))("items.#.id", `["V-1"]`)

	final := client.WithFinalStep("INVENTORY_SAVED")
	flows, err := c.Flows(client.Scope{}, final, client.WithFlowStatus(client.Failed, client.Unfinished), client.WithIdleSince(time.Now()),
		client.WithOwnType("SYNC"), client.WithLastStep("PRICE_FETCHED"), client.WithSort(client.Oldest)).All(ctx)
	see(flows.Items(), err)("#.[correlation_id,duration_us,status]", `[["txn-1",1000,"failed"],["txn-2",1000,"failed"]]`)
	see(c.FlowPage(ctx, client.Scope{SessionID: []string{"s-4"}}, client.PageOptions{}, final))("items.#.status", `["unfinished"]`)
	see(c.FlowTree(ctx, client.Scope{CorrelationID: []string{"txn-1"}}))("flows.#.[parent,events.#]", `[[2],["txn-1",1]]`)
	see(c.FlowStats(ctx, client.Scope{}, final))("flow_types.0.[completion_rate,duration_us.max,steps.1.failure_rate]", `[0.4,3000,0.5]`)
	see(c.EventStats(ctx, client.Scope{FromText: "yesterday"}, client.Breakdown{Interval: "day", GroupBy: "entity_id", Top: 1}))(
		"buckets.#.[group,rest,outcomes.success]", `[["V-2",1],["",true,1],["V-2",3]]`)

	keys := times(700, func(i int) client.EntityKey { return client.EntityKey{Type: "Vehicle", ID: "V-" + strconv.Itoa(699-i)} })
	see(c.EntityStates(ctx, keys, client.Moment{To: time.Now().Truncate(24 * time.Hour)}, client.WithFields("state")))(
		"[items.#.state,missing.#,as_of]", `[[30,21,11,3],696,12]`)

	made, err := c.Token(ctx, over("entity_id=V-1").query, time.Minute)
	see(as(t, f.server, made.Token).count("entity_id=V-1"), err)("@this", "2")
}
