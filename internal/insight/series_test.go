package insight

import (
	"errors"
	"fmt"
	"maps"
	"testing"
)

// A ranking is exact up to its limit, even for a group that comes last, and refuses the group after that.
func TestARankingIsExactOrRefused(t *testing.T) {
	const nameBytes = 36
	const room = rankingBytes / (bucketBytes + nameBytes)
	if room < 300_000 {
		t.Errorf("there is room for %d UUIDs, fewer than the manual says", room)
	}
	ranking := NewRanking()
	name := func(i int) Text { return Text(fmt.Sprintf("%0*d", nameBytes, i)) }
	add := func(i int) error { return ranking.Add(0, []byte(name(i)), Success, 1) }
	for i := range room + 1 {
		if err := add(min(i, room-1)); err != nil {
			t.Fatalf("event %d: %v", i, err)
		}
	}
	if got, want := ranking.Top(2), map[Text]bool{name(room - 1): true, name(0): true}; !maps.Equal(got, want) {
		t.Errorf("the top groups are %v, want %v", got, want)
	}
	if err := add(room); !errors.Is(err, errTooManyGroups) {
		t.Errorf("one group too many gave %v", err)
	}
}
