package ledger

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	tt "github.com/auditapi/auditapi/internal/tenanttest"
)

func TestUnsweptIsWhatNoPurgeCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var r records
		for range random.IntN(5) {
			first := 1 + random.Uint64N(40)
			r.swept.AddRange(first, first+1+random.Uint64N(10))
		}
		first := 1 + random.Int64N(40)
		last := first + random.Int64N(20)
		var got, want []int64
		for seq := first; seq <= last; seq++ {
			if !r.swept.Contains(uint64(seq)) {
				want = append(want, seq)
			}
		}
		r.unswept(first, last, func(first, last int64) {
			for ; first <= last; first++ {
				got = append(got, first)
			}
		})
		if !slices.Equal(got, want) {
			t.Fatalf("%d-%d less %v is %v", first, last, r.swept.ToArray(), got)
		}
	}
}

// apply gives r a record about the hold "h", and returns what it finds.
func apply(r *records, activity, details string) (found []string) {
	var e event.Event
	e.Values[event.ActivityType], e.Values[event.EntityID], e.Values[event.Context] = []byte(activity), []byte("h"), []byte(details)
	r.add(&e, func(f Finding) { found = append(found, brief(f)) })
	return found
}

func TestAPurgeMustHaveObeyedTheRulesOnRecord(t *testing.T) {
	r := &records{rules: NewRules()}
	policy := Rules{Policies: map[string]string{"": "90d"}}
	held := Rules{Policies: policy.Policies, Holds: map[string]url.Values{"h": {"actor_id": {"ann"}}}}
	for _, step := range []struct {
		activity, details string
		right, wrong      Rules
	}{
		{"retention_set", `{"keep":"90d"}`, policy, Rules{Policies: map[string]string{"": "2s"}}},
		{"hold_placed", `{"scope":{"actor_id":["ann"]}}`, held, policy},
		{"hold_released", `{}`, policy, held},
		{"retention_unset", `{}`, Rules{}, policy},
	} {
		apply(r, step.activity, step.details)
		for want, obeyed := range map[string]Rules{"[]": step.right, "[removed 3-7]": step.wrong} {
			purge := fmt.Sprintf(`{"first_seq":3,"last_seq":7,"rules":%q}`, obeyed.Digest())
			tt.Same(t, "after "+step.activity, apply(r, "events_purged", purge), want)
		}
	}
}

func TestAnErasureExplainsOnlyItsSubjectUpToItsSeq(t *testing.T) {
	r := &records{erased: map[subject]int64{}}
	apply(r, "erasure_requested", `{"actor_id":"ann","as_of":9}`)
	apply(r, "erasure_requested", `{"actor_id":"ann","as_of":4}`)
	apply(r, "erasure_requested", `{"entity_type":"car","entity_id":"7","as_of":5}`)
	for _, c := range []struct {
		seq  int64
		of   subject
		want bool
	}{
		{9, subject{event.ActorID, "", "ann"}, true},
		{10, subject{event.ActorID, "", "ann"}, false},
		{1, subject{event.EntityID, "", "ann"}, false},
		{5, subject{event.EntityID, "car", "7"}, true},
		{5, subject{event.EntityID, "bus", "7"}, false},
	} {
		if got := r.hasErased(erasedEvent{c.seq, []subject{c.of}}); got != c.want {
			t.Errorf("seq %d of %v is explained: %v", c.seq, c.of, got)
		}
	}
}

func TestAdjacentFindingsOfOneKindMerge(t *testing.T) {
	var got []string
	l := &logInquiry{emit: func(f Finding) { got = append(got, brief(f)) }}
	for _, f := range []Finding{
		Altered.at(1, 2, "a"), Altered.at(3, 3, "a"), Altered.at(2, 2, "a"), Altered.at(5, 5, "a"), Removed.at(6, 6, "b"), BadState.of("c"),
	} {
		l.report(f)
	}
	l.flush()
	tt.Same(t, "findings", got, "[altered 1-3 altered 5-5 removed 6-6 state]")
	tt.Same(t, "their number", l.summary.Findings, "4")
}
