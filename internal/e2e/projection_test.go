package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestProjectionIsTheSameOnEveryRead(t *testing.T) {
	f := start(t)
	f.add(f.full(), f.plain(nil), f.plain(event{"actor.name": "only a name", "entity.before_value": "1"}))
	f.add(f.events(5)...)

	selections := slices.Concat(slices.Sorted(maps.Keys(f.log[0])), []string{
		"parent_flow", "target_flow", "entity", "actor", "metadata",
		"standard", "restricted", everyField, "metadata.absent", "entity,entity.after_value", "standard,raw",
		"metadata.region,metadata.partner_id", "metadata,metadata.region", "actor.id,actor.id,restricted",
	})
	for _, fields := range selections {
		want := project(f.log, fields)
		sameEvents(t, "the list with fields="+fields, f.all("sort=seq&fields="+fields), want)
		sameEvents(t, "batchGet with fields="+fields, f.batchGet(idsOf(f.log), strings.Split(fields, ",")...).Items, want)
		sameEvents(t, "the event with fields="+fields, []event{f.event(f.log[0]["id"], fields)}, want[:1])
	}
}

func TestTheDefaultProjectionIsStandard(t *testing.T) {
	f := start(t)
	f.add(f.full())
	want := project(f.log, "standard")

	sameEvents(t, "the list", f.all(""), want)
	sameEvents(t, "batchGet", f.batchGet(idsOf(f.log)).Items, want)
	sameEvents(t, "the event", []event{call[event](f.caller, get("/v1/events/"+f.log[0]["id"]))}, want)
}
