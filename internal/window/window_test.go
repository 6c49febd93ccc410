package window

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
)

type stamp struct {
	group string
	at    event.Micros
}

// A snapshot is the model: every question goes through all of its events.
type snapshot []stamp

func (s snapshot) read(during Span, width event.Micros, wanted func([]byte) bool) (Timelines, error) {
	timelines := Timelines{}
	for _, e := range s {
		if during.has(e.at) && (wanted == nil || wanted([]byte(e.group))) {
			timelines[e.group] = append(timelines[e.group], Tally{e.at, e.at, 1})
		}
	}
	timelines.Merge(nil, Spans{during}, width)
	return timelines, nil
}

func (s snapshot) breaks(r Rule, group string, window Span) bool {
	count := int64(0)
	for _, e := range s {
		if e.group == group && window.has(e.at) {
			count++
		}
	}
	return r.Below && count < r.Threshold || !r.Below && count > r.Threshold
}

const dawn = -300 // before any event

// expect finds a group's changes by looking at every instant.
func expect(r *Round, group string, earlier, later snapshot) (want []Change) {
	breaks := func(s snapshot, at event.Micros) bool { return s.breaks(r.Rule, group, r.Window(at)) }
	if r.Firing[group] && !breaks(later, r.Before) {
		want = append(want, Change{Group: group, At: r.Before, Carried: true})
	}
	at := event.Micros(dawn)
	if r.Below {
		at = r.Before
	}
	for ; at <= r.Now; at++ {
		e, seen := Span{From: at}, false
		for ; at <= r.Now && breaks(later, at); at++ {
			seen = seen || breaks(earlier, at)
		}
		e.To = at
		carried := r.Firing[group] && e.has(r.Before)
		if e.From == e.To || seen && e.To <= r.Before || r.Below && r.Grouped && e.has(r.Before) && !carried {
			continue
		}
		if !carried {
			want = append(want, Change{Group: group, Starts: true, At: e.From})
		}
		if e.To <= r.Now {
			want = append(want, Change{Group: group, At: e.To, Carried: carried})
		}
	}
	return want
}

func TestRoundsAgreeWithALookAtEveryInstant(t *testing.T) {
	finer = 3 // so that small windows take several steps
	starts, late := 0, 0
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		rule := Rule{Length: 1 + event.Micros(random.IntN(100)), Threshold: random.Int64N(5), Below: seed%3 == 0, Grouped: seed%2 == 0}
		if rule.Below {
			rule.Threshold++
		}
		groups := []string{""}
		if rule.Grouped {
			groups = []string{"", "a", "b"}
		}
		var later snapshot
		r := &Round{Rule: rule, Firing: map[string]bool{}}
		for range 8 {
			earlier := later
			r.Before, r.Now = r.Now, r.Now+event.Micros(random.IntN(1+random.IntN(200)))
			centre := r.Now + 30 - event.Micros(random.IntN(1+random.IntN(250)))
			for range random.IntN(6 * len(groups)) {
				later = append(later, stamp{groups[random.IntN(len(groups))], centre - event.Micros(random.IntN(1+random.IntN(60)))})
			}
			r.Fresh, _ = later[len(earlier):].read(Span{dawn, event.MaxTime}, rule.Width(), nil)
			r.Old, _ = earlier.read(Span{dawn, event.MaxTime}, rule.Width(), nil)
			r.Old.Merge(nil, r.Needs(), rule.Width())

			got, _ := r.Changes(earlier.read, later.read)
			var want []Change
			for _, group := range groups {
				want = append(want, expect(r, group, earlier, later)...)
			}
			// An episode that late events have joined to an old one starts where the round first sees it.
			if !slices.EqualFunc(got, want, func(got, want Change) bool {
				rejoined := want.Starts && !rule.Below && got.At > want.At && earlier.breaks(rule, got.Group, rule.Window(got.At))
				return got.Group == want.Group && got.Starts == want.Starts && got.Carried == want.Carried && (got.At == want.At || rejoined)
			}) {
				t.Fatalf("seed %d, %+v:\n got %+v\nwant %+v", seed, r, got, want)
			}
			for i, c := range got {
				if later.breaks(rule, c.Group, c.Window) != c.Starts {
					t.Fatalf("seed %d: the window of %+v does not show it", seed, c)
				}
				ended := i+1 < len(got) && !got[i+1].Starts && !got[i+1].Carried
				if c.Carried {
					delete(r.Firing, c.Group)
				} else if c.Starts && !ended {
					r.Firing[c.Group] = true
				}
				if c.Starts {
					starts++
				}
				if c.At < r.Before {
					late++
				}
			}
		}
	}
	if starts < 3000 || late < 1000 {
		t.Errorf("the rounds had only %d episodes, and %d late changes", starts, late)
	}
}

func TestAFloodIsNotReadEventByEvent(t *testing.T) {
	const events, length = 1_000_000, 600_000_000
	finer = 4096
	tallies := 0
	flood := func(during Span, width event.Micros, _ func([]byte) bool) (Timelines, error) { // an event in every tenth instant
		var timeline Timeline
		for at := SliceStart(max(during.From, 0)+9, 10); at < min(during.To, 10*events); at += 10 {
			timeline = timeline.Add(Tally{at, at, 1}, width)
		}
		tallies += len(timeline)
		return Timelines{"": timeline}, nil
	}
	r := &Round{Rule: Rule{Length: length, Threshold: 123_456}, Before: -1, Now: 10 * events}
	r.Fresh, _ = flood(Span{0, r.Now}, r.Width(), nil)
	got, _ := r.Changes(snapshot{}.read, flood)
	if len(got) != 1 || got[0].At != 1_234_560 || tallies > 5000 {
		t.Errorf("got %+v from %d tallies", got, tallies)
	}
}

func TestManySpansAreReadAsFew(t *testing.T) {
	var spans Spans
	for i := range event.Micros(1000) {
		spans = append(spans, Span{3 * i * i, 3*i*i + 1})
	}
	if few := slices.Clone(spans).few(); len(few) > maxReads || len(spans.Without(few)) > 0 {
		t.Errorf("got %v", few)
	}
}
