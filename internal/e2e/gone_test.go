package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// verdict returns how a read stands to the log's purges: whole, purged or gone.
func (c caller) verdict(r harness.Request) string {
	c.t.Helper()
	if c.send(r).Status == http.StatusGone {
		c.refused(r, "purged", "retained_only")
		return "gone"
	}
	if call[struct {
		Purged bool `json:"purged"`
	}](c, r).Purged {
		return "purged"
	}
	return "whole"
}

// purgeChatter stores six events, purges those of the group Chatter, and returns the receipts from before:
//
//	seq 1, Chatter, 2020-01-01, in the flow "cut"     seq 4, Kept, 2022-01-01, in the flow "intact"
//	seq 2, Chatter, 2099-01-01                        seq 5, Kept, 2023-01-01
//	seq 3, Kept, 2021-01-01, in the flow "cut"        seq 6, Kept, 2024-01-01
func (f *fixture) purgeChatter() (early, late receipt) {
	f.t.Helper()
	at := func(group string, year int, flow string) event {
		return f.plain(event{
			"activity_group": group, "timestamp": fmt.Sprint(year, "-01-01T00:00:00.000000Z"), "entity.id": flow, "parent_flow.correlation_id": flow,
		})
	}
	events := []event{at("Chatter", 2020, "cut"), at("Chatter", 2099, "a"), at("Kept", 2021, "cut"), at("Kept", 2022, "intact"), at("Kept", 2023, "b"), at("Kept", 2024, "c")}
	f.log.add(events...)
	early, late = f.append(events[:4]...), f.append(events[4:]...)
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"Chatter"}`))
	f.awaitAge()
	f.purge(func(e event) bool { return e["activity_group"] == "Chatter" })
	return early, late
}

func TestWhichReadsAreGone(t *testing.T) {
	f := startManual(t)
	early, late := f.purgeChatter()
	now := f.step(over(""), 0).first.Fingerprint
	check := func(target, want string) {
		t.Helper()
		if got := f.verdict(get(target)); got != want {
			t.Errorf("%s is %s, want %s", target, got, want)
		}
		if got, want := f.verdict(get(target+"&retained_only=true")), strings.Replace(want, "gone", "purged", 1); got != want {
			t.Errorf("%s with retained_only is %s, want %s", target, got, want)
		}
	}
	for query, want := range map[string]string{
		"log=events": "purged", "to=2020-01-01": "whole", "to=2020-01-02": "purged", "from=2020-01-01": "gone",
		"from=2020-01-01T00:00:00.000001Z&to=2020-06-01": "whole", "from=2022-01-01": "whole", "from=2022-01-01&to=2100-01-01": "purged", // the wrong clock
		"from=2019-01-01&activity_group=Chatter&activity_group=Kept": "gone", "from=2022-01-01&to=2030-01-01&as_of=4": "whole",
		"as_of=6": "purged", "as_of=5": "gone", "as_of=0": "whole",
		"as_of=6&fingerprint=" + late.Fingerprint: "gone", "as_of=6&fingerprint=" + now: "purged", "log=system&from=2019-01-01": "whole",
	} {
		for _, path := range []string{"events", "entities", "flows", "stats/events", "stats/flows"} {
			check("/v1/"+path+"?"+query, want)
		}
	}
	const kept = "?from=2019-01-01&activity_group=Kept"
	for target, want := range map[string]string{
		"events?sort=seq&after_seq=0": "gone", "events?sort=seq&after_seq=1": "purged", "events?sort=seq&after_seq=2": "whole",
		"events?sort=seq&after_seq=4&fingerprint=" + early.Fingerprint: "whole",
		"events" + kept: "whole", "events" + kept + "&as_of=4&fingerprint=" + early.Fingerprint: "whole",
		"flows" + kept + "&fields=correlation_id": "whole", "flows" + kept: "purged", "flows" + kept + "&as_of=4": "gone", "stats/flows" + kept: "purged",
		"entities" + kept: "whole", "entities" + kept + "&unrecovered=true": "gone",
		"flows:tree?correlation_id=cut": "purged", "flows:tree?correlation_id=cut&as_of=4": "gone",
	} {
		check("/v1/"+target, want)
	}
	for rest, want := range map[string]string{``: "purged", `,"to":"2020-01-01"`: "whole", `,"as_of":4`: "gone", `,"as_of":4,"retained_only":true`: "purged"} {
		if got := f.verdict(post("/v1/entities:batchGet", []byte(`{"ids":[{"id":"cut"}]`+rest+`}`))); got != want {
			t.Errorf("entities:batchGet with %s is %s, want %s", rest, got, want)
		}
	}
	for i, want := range map[int]string{0: "purged", 2: "whole"} {
		if got := f.verdict(batchGetting(early.IDs[i : i+1])); got != want {
			t.Errorf("events:batchGet of seq %d is %s, want %s", i+1, got, want)
		}
	}
	f.refused(get("/v1/events/"+early.IDs[0]), "not_found", "purged")

	w := f.step(over("sort=seq"), 2)
	if got := f.verdict(w.next(1)); got != "purged" {
		t.Errorf("a later page of a purged scope is %s", got)
	}
	if again := f.step(over(kept[1:]+"&as_of=6&fingerprint="+late.Fingerprint), 0); again.first.Fingerprint != late.Fingerprint {
		t.Errorf("a scope that the purge left alone has the fingerprint %s, want %s", again.first.Fingerprint, late.Fingerprint)
	}
}

func TestARestoreFromBeforeAPurgeIsARewind(t *testing.T) {
	f := startManual(t)
	f.add(f.events(5)...)
	backup := dump(t, f.site)
	f.holdAll(nil).purgeUnheld()
	after := f.step(over(""), 0).first
	f.rewind(backup)
	f.refused(get("/v1/events?as_of=5&retained_only=true&fingerprint="+after.Fingerprint), "log_rewound", "restore")
	if got := f.verdict(get("/v1/events?from=1900-01-01")); got != "whole" {
		t.Errorf("the restored log is %s", got)
	}
}

func TestTheClientAcceptsAPurgeOnlyWhenTold(t *testing.T) {
	f := startManual(t)
	early, _ := f.purgeChatter()
	c, err := client.New(f.server.URL, f.key)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	for name, read := range map[string]func(client.Scope) (bool, error){
		"a walk": func(s client.Scope) (bool, error) {
			receipt, err := c.Events(s, client.WithPageSize(1)).Each(ctx, func(client.Event) error { return nil })
			return receipt.Purged, err
		},
		"a parallel walk": func(s client.Scope) (bool, error) {
			receipt, err := c.Events(s).EachParallel(ctx, 2, func(client.Event) error { return nil })
			return receipt.Purged, err
		},
		"a walk with a start": func(s client.Scope) (bool, error) {
			s.From = time.Unix(0, 0)
			receipt, err := c.Flows(s).Snapshot(ctx)
			return receipt.Purged, err
		},
		"stats": func(s client.Scope) (bool, error) {
			stats, err := c.EventStats(ctx, s, client.Breakdown{})
			return stats.Purged, err
		},
		"a tree": func(s client.Scope) (bool, error) {
			s.CorrelationID = []string{"cut"}
			tree, err := c.FlowTree(ctx, s)
			return tree.Purged, err
		},
		"states": func(s client.Scope) (bool, error) {
			states, err := c.EntityStates(ctx, []client.EntityKey{{ID: "cut"}}, client.Moment{RetainedOnly: s.RetainedOnly})
			return states.Purged, err
		},
	} {
		if _, err := read(client.Scope{}); !errors.Is(err, client.ErrPurged) {
			t.Errorf("%s of a purged scope: %v", name, err)
		}
		if purged, err := read(client.Scope{RetainedOnly: true}); !purged || err != nil {
			t.Errorf("%s of what is retained: purged is %t, %v", name, purged, err)
		}
	}
	if batch, err := c.BatchGet(ctx, []uuid.UUID{uuid.MustParse(early.IDs[0])}); !batch.Purged || err != nil {
		t.Errorf("a batch with a purged id: %+v, %v", batch, err)
	}

	caughtUp := errors.New("caught up")
	follow := func(s client.Scope) error {
		return c.Follow(ctx, s, client.Position{}, func([]client.Event, client.Position) error { return caughtUp })
	}
	if err := follow(client.Scope{}); !errors.Is(err, client.ErrPurged) {
		t.Errorf("a follower from the start: %v", err)
	}
	if err := follow(client.Scope{AfterSeq: 4, Fingerprint: early.Fingerprint}); !errors.Is(err, caughtUp) {
		t.Errorf("a follower who is ahead of the purge: %v", err)
	}
}
