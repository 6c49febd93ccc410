package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestBatchGetKeepsTheOrderOfTheRequest(t *testing.T) {
	f := start(t)
	f.add(f.events(300)...)

	var ids, missing []string
	var items []event
	for len(ids) < 500 {
		e := pick(f.generator, f.log...)
		id := pick(f.generator, e["id"], e["id"], f.uuid().String(), f.uuidAt(instant(e["timestamp"])).String())
		if len(ids) > 0 && f.oneIn(10) {
			ids = append(ids, strings.ToUpper(pick(f.generator, ids...)))
			continue
		}
		if id != e["id"] {
			missing = append(missing, id)
		} else if !slices.Contains(ids, id) {
			items = append(items, e)
		}
		ids = append(ids, id)
	}

	got := f.batchGet(ids, "standard", "restricted")
	sameEvents(t, "items", got.Items, items)
	if !slices.Equal(got.Missing, missing) {
		t.Errorf("missing is %v, want %v", got.Missing, missing)
	}
	if got := f.batchGet([]string{}); len(got.Items)+len(got.Missing) != 0 {
		t.Errorf("no ids give %+v", got)
	}
}

func TestEveryEventIsFoundByItsID(t *testing.T) {
	f := start(t)
	f.add(f.events(60)...)
	for _, e := range f.log {
		sameEvents(t, e["id"], []event{f.event(e["id"], everyField)}, []event{e})
	}
	unknown := f.uuid().String()
	f.refused(get("/v1/events/"+unknown), "not_found", unknown)
	f.refused(get("/v1/events/"+f.log[0]["id"]+"?log=system"), "not_found", f.log[0]["id"])
}
