package duplicate

import (
	"time"

	"github.com/google/uuid"
)

// How many wrong guesses are answered.
const (
	perEvent  = 3   // for good, whoever makes them
	perCaller = 100 // in a day
)

// Guesses are the events of a request that have the id and the standard values of a stored one.
type Guesses struct {
	ids     []uuid.UUID
	wrong   map[uuid.UUID]bool
	trusted bool
}

// A Ruling says what a caller may learn of its guesses.
type Ruling struct {
	Told        []uuid.UUID    // the mismatches that are answered with a conflict
	NotCompared []uuid.UUID    // the guesses that are taken as duplicates, whether right or wrong
	Untold      []uuid.UUID    // the mismatches among those
	Counts      map[string]int // the counters that have changed
}

// Rule decides on a caller's guesses. load returns the values of those of some counters that have any.
func (g Guesses) Rule(caller string, now time.Time, load func(counters []string) (map[string]int, error)) (Ruling, error) {
	if g.trusted {
		return Ruling{Told: g.ids}, nil
	}
	today := now.UTC().Format(time.DateOnly) + " " + caller
	counters := []string{today}
	for _, id := range g.ids {
		counters = append(counters, id.String())
	}
	counts, err := load(counters)
	if err != nil {
		return Ruling{}, err
	}

	// A guess at an event that is past its limit moves no counter, or the counter would show whether it was right.
	spent := counts[today]
	for _, id := range g.ids {
		if g.wrong[id] && counts[id.String()] < perEvent {
			spent++
		}
	}
	r := Ruling{Counts: map[string]int{}}
	if counts[today] < perCaller && spent > counts[today] {
		r.Counts[today] = spent
	}
	exhausted := counts[today] >= perCaller || spent > perCaller
	for _, id := range g.ids {
		switch count := counts[id.String()]; {
		case exhausted || count >= perEvent:
			if r.NotCompared = append(r.NotCompared, id); g.wrong[id] {
				r.Untold = append(r.Untold, id)
			}
		case g.wrong[id]:
			r.Told, r.Counts[id.String()] = append(r.Told, id), count+1
		}
	}
	return r, nil
}
