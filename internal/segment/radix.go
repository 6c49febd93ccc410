package segment

import "slices"

// radixSort sorts numbers that are not negative and differ only in so many low bits. It needs no second slice, and
// is several times faster than [slices.Sort] on hashes, whose comparisons no processor can predict.
func radixSort(numbers []int64, bits int) {
	const few = 24
	if len(numbers) <= few || bits == 0 {
		slices.Sort(numbers)
		return
	}
	shift := max(bits-8, 0)
	var next, ends [256]int32
	for _, n := range numbers {
		ends[uint8(n>>shift)]++
	}
	for digit := 1; digit < len(ends); digit++ {
		next[digit] = ends[digit-1]
		ends[digit] += ends[digit-1]
	}
	start := int32(0)
	for digit, end := range &ends {
		for i := next[digit]; i < end; i++ {
			n := numbers[i]
			for home := uint8(n >> shift); int(home) != digit; home = uint8(n >> shift) {
				n, numbers[next[home]] = numbers[next[home]], n
				next[home]++
			}
			numbers[i] = n
		}
		if end-start > 1 {
			radixSort(numbers[start:end], shift)
		}
		start = end
	}
}
