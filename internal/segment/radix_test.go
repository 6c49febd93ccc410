package segment

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRadixSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, bits := range []int{0, 1, 7, 8, 9, 23, 62} {
		for _, n := range []int{0, 1, 25, 300, 20_000} {
			numbers := make([]int64, n)
			for i := range numbers {
				numbers[i] = random.Int64N(1<<bits) >> random.IntN(1+i%3*10)
			}
			want := slices.Sorted(slices.Values(numbers))
			if radixSort(numbers, bits); !slices.Equal(numbers, want) {
				t.Errorf("%d numbers of %d bits are out of order", n, bits)
			}
		}
	}
}
