package insight

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/auditapi/auditapi/internal/jsonval"
)

// A percentile finds the number of nearest rank, exactly and in bounded memory. It counts each distinct number. If those
// are too many it counts ranges of them instead, and looks only into the right range in the next pass.
type percentile struct {
	percent, maxBins int

	from, to uint64 // the keys among which the result is
	below    int64  // numbers with a lower key
	shift    int    // a bin has the keys that differ only in so many low bits
	bins     map[bin]int64
	result   jsonval.Number // once bins is nil
}

// A bin's key is the nearest float, in bits that keep the order.
type bin struct {
	key   uint64
	exact jsonval.Number // with no shift, unless the float says it all
}

const (
	binBytes  = 96
	leastBins = 64
	shiftStep = 4
)

func newPercentile(percent, maxBins int) *percentile {
	return &percentile{percent: percent, maxBins: max(maxBins, leastBins), to: math.MaxUint64, bins: map[bin]int64{}}
}

// add counts a number, given also as text, and returns by how many bytes p has grown.
func (p *percentile) add(n jsonval.Number, text string, times int64) int {
	float, _ := strconv.ParseFloat(text, 64) // out of range, it gives an infinity
	key := math.Float64bits(math.Abs(float)) | 1<<63
	if float < 0 {
		key = ^key
	}
	if p.bins == nil || key < p.from || key > p.to {
		return 0
	}
	b, before := bin{key: key >> p.shift}, len(p.bins)
	if p.shift == 0 && (len(n.Digits) > 15 || n.Point > 300 || n.Point < -300) {
		b.exact = n
	}
	for p.bins[b] += times; len(p.bins) > p.maxBins && (p.to-p.from)>>(p.shift+shiftStep) > 0; p.shift += shiftStep {
		wider := map[bin]int64{}
		for b, count := range p.bins {
			wider[bin{key: b.key >> shiftStep}] += count
		}
		p.bins = wider
	}
	return (len(p.bins) - before) * (binBytes + len(b.exact.Digits))
}

func (b bin) number() jsonval.Number {
	if b.exact.Digits != "" {
		return b.exact
	}
	float := math.Float64frombits(b.key &^ (1 << 63))
	if b.key>>63 == 0 {
		float = -math.Float64frombits(^b.key &^ (1 << 63))
	}
	n, _ := jsonval.ParseNumber(strconv.FormatFloat(float, 'e', -1, 64))
	return n
}

// endPass is given how many numbers there are, and reports whether p needs another.
func (p *percentile) endPass(count int64) (again bool) {
	bins := p.bins
	p.bins = nil
	for _, b := range slices.SortedFunc(maps.Keys(bins), func(a, b bin) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.number().Compare(b.number())
	}) {
		switch {
		case (p.below+bins[b])*100 < int64(p.percent)*count:
			p.below += bins[b]
		case p.shift == 0:
			p.result = b.number()
			return false
		default:
			p.from, p.to, p.shift, p.bins = b.key<<p.shift, b.key<<p.shift|(1<<p.shift-1), 0, map[bin]int64{}
			return true
		}
	}
	return false
}
