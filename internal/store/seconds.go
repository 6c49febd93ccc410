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
		if step := uint64(at-last) << 1; n == 1 {
			run = binary.AppendUvarint(run, step)
		} else {
			run = binary.AppendVarint(binary.AppendUvarint(run, step|1), int64(n))
		}
		last, seconds = at, seconds[n:]
	}
	return run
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
			if step&1 != 0 {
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
