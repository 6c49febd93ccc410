package store

import (
	"encoding/binary"
	"iter"
	"slices"
)

// The seconds column of an hour's tally says how many events each second has. It is runs separated by a
// zero byte, so that SQL can add a run by concatenation. A run lists its seconds in order, each as a
// uvarint: the step from the last one, doubled, plus 1 if a count follows that is not 1.

const secondsPerHour = 3600

// encodeSeconds returns the run for one second of the hour for each event. It sorts seconds.
func encodeSeconds(seconds []uint16) []byte {
	slices.Sort(seconds)
	var run []byte
	for last := -1; len(seconds) > 0; {
		at, n := int(seconds[0]), 1
		for n < len(seconds) && seconds[n] == seconds[0] {
			n++
		}
		run, last, seconds = appendSecond(run, at-last, int64(n)), at, seconds[n:]
	}
	return run
}

func appendSecond(run []byte, step int, n int64) []byte {
	if n == 1 {
		return binary.AppendUvarint(run, uint64(step)<<1)
	}
	return binary.AppendVarint(binary.AppendUvarint(run, uint64(step)<<1|1), n)
}

// subtractSeconds returns one run for what runs have besides some events, and how many events that is; or -1
// if runs lack any of them. counts is all zeros, before and after.
func subtractSeconds(counts *[secondsPerHour]int64, runs []byte, seconds []uint16) (run []byte, left int64) {
	from, to := int(slices.Min(seconds)), int(slices.Max(seconds))
	for at, n := range decodeSeconds(runs) {
		counts[at], from, to = counts[at]+n, min(from, at), max(to, at)
	}
	for _, at := range seconds {
		counts[at]--
	}
	defer clear(counts[from : to+1])
	for at, last := from, -1; at <= to; at++ {
		if n := counts[at]; n < 0 {
			return nil, -1
		} else if n > 0 {
			run, last, left = appendSecond(run, at-last, n), at, left+n
		}
	}
	return run, left
}

// decodeSeconds yields seconds of the hour and their counts. A second may come once in each run.
func decodeSeconds(runs []byte) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for at := -1; len(runs) > 0; {
			step, size := uint64(runs[0]), 1
			if step >= 0x80 {
				step, size = binary.Uvarint(runs)
			}
			if size <= 0 || step>>1 >= uint64(secondsPerHour-at) {
				return
			}
			runs = runs[size:]
			n := int64(1)
			if step&1 != 0 && len(runs) > 0 && runs[0]&0x81 == 0 { // a small count, as most are
				n, runs = int64(runs[0]>>1), runs[1:]
			} else if step&1 != 0 {
				n, size = binary.Varint(runs)
				runs = runs[max(size, 0):]
			}
			if step>>1 == 0 {
				at = -1
			} else if at += int(step >> 1); !yield(at, n) {
				return
			}
		}
	}
}
