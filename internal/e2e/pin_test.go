package e2e

import (
	"slices"
	"testing"
)

func TestAPinnedListIsWholeOrRefused(t *testing.T) {
	f := start(t)
	f.add(f.events(400)...)
	pinned := f.newKey("acme", "read", "metadata.partner_id=n-0", "metadata.partner_id=n-1", "outcome=failure")

	const inside = "outcome=failure&metadata.partner_id=n-0"
	for _, query := range []string{inside, inside + "&metadata.partner_id=n-1", inside + "&activity_type=red&sort=seq"} {
		f.log.check(t, pinned.finish(over(query)))
	}
	for query, cause := range map[string]string{
		"":                                  "",
		"limit=0":                           "",
		"outcome=failure":                   "metadata.partner_id",
		"metadata.partner_id=n-0":           "outcome",
		inside + "&outcome=success":         "outcome",
		inside + "&metadata.partner_id=n-2": "metadata.partner_id",
		"outcome=failure&metadata.partner_id=n-0,n-1": "metadata.partner_id",
		"outcome=failure&metadata.region=n-0":         "metadata.partner_id",
	} {
		pinned.refused(get("/v1/events?"+query), "outside_pin", cause)
	}
	pinned.refused(f.step(over("outcome=failure"), 1).next(1), "outside_pin", "metadata.partner_id")
}

func TestAnEventOutsideThePinIsMissing(t *testing.T) {
	f := start(t)
	f.add(f.events(200)...)

	for _, pin := range []string{"correlation_id=n-0", "flow_type=a,b", "metadata.region=red", "actor_id=n-1"} {
		inside := f.log.matching(over(pin).query, len(f.log))
		before := len(f.restrictedReads())
		// The projection leaves out the field that the pin is on.
		got := f.newKey("acme", "read,restricted", pin).batchGet(idsOf(f.log), "raw")

		sameEvents(t, pin, got.Items, project(inside, "raw"))
		if !sameSet(slices.Concat(got.Missing, idsOf(inside)), idsOf(f.log)) {
			t.Errorf("%s: %d of %d events are inside, and %d are missing", pin, len(inside), len(f.log), len(got.Missing))
		}
		for _, id := range recordedIn(t, f.restrictedReads()[before]).IDs {
			if slices.Contains(got.Missing, id) {
				t.Errorf("%s: the record names %s, which was not shown", pin, id)
			}
		}
	}
}

func TestAPinnedWriteStaysInside(t *testing.T) {
	f := start(t)
	pinned := f.newKey("acme", "write", "actor_id=u-7", "metadata.partner_id=p-2")
	inside := f.plain(event{"actor.id": "u-7", "metadata.partner_id": "p-2"})

	for _, outside := range []event{{"actor.id": "u-8", "metadata.partner_id": "p-2"}, {"actor.id": "u-7"}, {}} {
		pinned.refused(appending(inside, f.plain(outside)), "outside_pin", "")
	}
	f.agreeOnAll()

	pinned.append(inside)
	f.log.add(inside)
	f.agreeOnAll()
}
