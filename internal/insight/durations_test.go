package insight

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func roundDown(micros int64) int64 {
	digits := strconv.FormatInt(micros, 10)
	kept := min(3, len(digits))
	rounded, _ := strconv.ParseInt(digits[:kept]+strings.Repeat("0", len(digits)-kept), 10, 64)
	return rounded
}

func TestABinIsThreeSignificantDigits(t *testing.T) {
	for _, edge := range slices.Concat(powersOfTen[:19], []uint64{1 << 10, 1 << 30, 1 << 50, 1 << 62}) {
		for micros := max(int64(edge)-1200, 0); micros < int64(edge)+1200; micros++ {
			if got := startOf(binOf(uint64(micros))); got != roundDown(micros) {
				t.Fatalf("%d is in the bin of %d", micros, got)
			}
		}
	}
}

func TestMergedDurationsEqualSortedOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, fewDurations, fewDurations + 1, 2 * fewDurations, 5000} {
		var parts [2]Durations
		all, sum := make([]int64, n), int64(0)
		for i := range all {
			all[i] = r.Int64N(1 << r.IntN(40))
			parts[min(r.IntN(5), 1)].add(all[i])
			sum += all[i]
		}
		slices.Sort(all)
		at := func(p int) int64 { return roundDown(all[(p*n+99)/100-1]) }
		want := fmt.Sprintf(`{"mean":%d,"p50":%d,"p90":%d,"p99":%d,"max":%d}`, sum/int64(n), at(50), at(90), at(99), all[n-1])
		parts[0].merge(&parts[1])
		if got, err := json.Marshal(parts[0]); err != nil || string(got) != want {
			t.Errorf("of %d: got %s, want %s: %v", n, got, want, err)
		}
	}
}

func TestTheMeanOfLongDurationsIsExact(t *testing.T) {
	var d Durations
	for range 1000 {
		d.add(3e17 + 1)
	}
	if got, _ := json.Marshal(d); !strings.Contains(string(got), `"mean":300000000000000001`) {
		t.Errorf("got %s", got)
	}
}
