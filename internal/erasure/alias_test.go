package erasure

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// A change is of a row that only the test can tell from the others.
type change struct {
	arrival
	row     int
	arrives bool
}

// randomChanges inserts, updates, rekeys and deletes rows that compete for a few ids.
func randomChanges(random *rand.Rand) (changes []change) {
	rows := map[string]int{}
	for i := range 30 {
		id, other := strconv.Itoa(random.IntN(5)), strconv.Itoa(random.IntN(5))
		c := change{arrival: arrival{at: moment(fmt.Sprintf("%02d", i)), id: id}, row: rows[id]}
		switch {
		case c.row == 0:
			c.row, c.arrives, rows[id] = i+1, true, i+1
		case rows[other] == 0:
			c.id, c.previous, c.arrives, rows[other], rows[id] = other, &id, true, c.row, 0
		case random.IntN(2) == 0:
			rows[id] = 0
		}
		changes = append(changes, c)
	}
	return changes
}

func TestAliasesCoverTheLastRowOfAnIDAndNoRowThatNeverHadIt(t *testing.T) {
	const subject = "0"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		changes := randomChanges(random)
		aliases := aliasesOf(subject, func(id string) (found []arrival) {
			for _, c := range changes {
				if c.arrives && (c.id == id || c.leaves(id)) {
					found = append(found, c.arrival)
				}
			}
			return found
		})
		lastHad, last := map[int]moment{}, 0
		for _, c := range changes {
			if c.id == subject {
				last = c.row
			}
			if c.id == subject || c.leaves(subject) {
				lastHad[c.row] = c.at
			}
		}
		for _, c := range changes {
			got := c.id == subject || slices.ContainsFunc(aliases, func(a alias) bool { return a.ID == c.id && a.From <= c.at && c.at < a.Until })
			if want := c.row == last || c.at <= lastHad[c.row]; got != want {
				t.Fatalf("the change %+v is covered: %v; the rows %v had the id, and its aliases are %v", c, got, slices.Collect(maps.Keys(lastHad)), aliases)
			}
		}
	}
}

func TestAnAnswerNamesAHundredOtherIDsAndCountsThemAll(t *testing.T) {
	var aliases []alias
	for i := range 300 {
		aliases = append(aliases, alias{ID: strconv.Itoa(i / 2)})
	}
	if first, count := otherIDs(aliases); len(first) != 100 || first[0] != "0" || first[99] != "99" || count != 150 {
		t.Errorf("%d ids are counted, and these are named: %v", count, first)
	}
}
