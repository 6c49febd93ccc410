package purged

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
)

const hour = event.Micros(time.Hour / time.Microsecond)

func group(n int) Group { return GroupOf(fmt.Append(nil, n)) }

// ofGroups returns the filter of a scope that names some groups, or none.
func ofGroups(groups ...int) filter.Filter {
	if len(groups) == 0 {
		return filter.Filter{}
	}
	return filter.In(event.ActivityGroup.Set(), strings.Fields(strings.Trim(fmt.Sprint(groups), "[]"))...)
}

func TestAPurgeMapForgetsNoPurge(t *testing.T) {
	for _, groups := range []int{1, 30, 5000} {
		random := rand.New(rand.NewPCG(1, uint64(groups)))
		var purgeMap Map
		var all []Extent
		numbers := map[Group]int{}
		for purge := range uint32(100) {
			extents := make([]Extent, random.IntN(80))
			for i := range extents {
				at, seq := event.Micros(random.Int64N(1<<50)-1<<49), 1+random.Int64N(1e6)
				n := random.IntN(groups)
				extents[i], numbers[group(n)] = Extent{Kind(random.IntN(3)), group(n), at, at, seq, seq, purge + 1, int64(purge) + 1e6, purge + 1}, n
			}
			stored, err := purgeMap.With(extents, nil, purge+1, int64(purge)+1e6).Encode()
			if err == nil {
				purgeMap, err = Decode(stored)
			}
			if all = append(all, extents...); err != nil || len(purgeMap.Extents) > MaxExtents {
				t.Fatalf("%d extents, %v", len(purgeMap.Extents), err)
			}
		}
		for _, e := range all {
			o := purgeMap.Overlap(Reach{
				From: e.Oldest, To: e.Newest + 1, AfterSeq: e.First - 1, AsOf: e.Last, Filter: ofGroups(numbers[e.Group]), WholeFlows: e.Kind == Severed,
			})
			if o.Latest < e.Purge || e.Kind != Future && (o.Firm < e.Purge || o.FirmHead < e.Head) || e.Kind == Past && !o.Past {
				t.Fatalf("with %d groups, %+v overlaps as %+v", groups, e, o)
			}
		}
	}
}

// A policy of 90 days purges ten groups each hour, and once an event that was dated 2099.
func TestAYearOfASteadyPolicyLeaveAPurgeMapThatIsStillSharp(t *testing.T) {
	const purges = 365 * 24
	purgeMap := Map{}.With([]Extent{{Kind: Future, Group: group(0), Oldest: 1e6 * hour, Newest: 1e6 * hour, First: 1, Last: 1}}, nil, 1, 1)
	for n := int64(2); n <= purges; n++ {
		extents := make([]Extent, 10)
		for i := range extents {
			extents[i] = Extent{Group: group(i), Oldest: event.Micros(n) * hour, Newest: event.Micros(n+1)*hour - 1, First: n, Last: n}
		}
		purgeMap = purgeMap.With(extents, nil, uint32(n), n+90*24)
	}
	during := func(from, to event.Micros, groups ...int) Overlap {
		return purgeMap.Overlap(Reach{From: from * hour, To: to * hour, AsOf: math.MaxInt64, Filter: ofGroups(groups...)})
	}
	if o := during(purges+1, 2e6); o.Latest != 1 || o.Firm != 0 {
		t.Errorf("what is retained overlaps as %+v", o)
	}
	if o := during(0, 2e6, 10); o != (Overlap{}) {
		t.Errorf("a group that was never purged overlaps as %+v", o)
	}
	for _, age := range []event.Micros{1, 24, 30 * 24} { // a walk of held events is not ended by a purge of later ones
		if o := during(0, purges-age); o.Latest > uint32(purges-age/2-1) {
			t.Errorf("what was purged %d hours ago counts as purge %d of %d", age, o.Latest, purges)
		}
	}
	if slices.ContainsFunc(purgeMap.Extents, func(e Extent) bool { return e.Group == AnyGroup }) {
		t.Error("the purge map no longer tells ten groups apart")
	}
}
