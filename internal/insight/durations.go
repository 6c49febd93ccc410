package insight

import (
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Durations is a distribution of microseconds. It counts them in bins, one for each number with three significant
// digits, which keeps their order and bounds its memory.
type Durations struct {
	few     []uint16           // the bin of each, until they are many
	pages   []*[pageBins]int64 // from then on, how many each bin has
	n, most int64
	sum     struct{ high, low uint64 }
}

const (
	fewDurations = 512
	pageBins     = 64
	decadeBins   = 900 // from 100 to 999
)

var powersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

func binOf(micros uint64) int {
	if micros < 1000 {
		return int(micros)
	}
	digits := bits.Len64(micros) * 1233 >> 12 // log10(2) is about 1233/4096, so this may be one short
	if micros >= powersOfTen[digits] {
		digits++
	}
	return (digits-3)*decadeBins + int(micros/powersOfTen[digits-3])
}

// startOf returns the least duration in a bin.
func startOf(bin int) int64 {
	decade := max(bin-100, 0) / decadeBins
	return int64(bin-decade*decadeBins) * int64(powersOfTen[decade])
}

// add returns by how many bytes the distribution has grown.
func (d *Durations) add(micros int64) int {
	d.tally(1, micros, 0, uint64(micros))
	return d.count(binOf(uint64(micros)), 1)
}

// merge is add for all of another distribution.
func (d *Durations) merge(other *Durations) (growth int) {
	d.tally(other.n, other.most, other.sum.high, other.sum.low)
	for bin, n := range other.bins {
		growth += d.count(bin, n)
	}
	return growth
}

func (d *Durations) tally(n, most int64, high, low uint64) {
	low, carry := bits.Add64(d.sum.low, low, 0)
	d.n, d.most, d.sum.high, d.sum.low = d.n+n, max(d.most, most), d.sum.high+high+carry, low
}

func (d *Durations) count(bin int, n int64) (growth int) {
	page := bin / pageBins
	if page < len(d.pages) && d.pages[page] != nil {
		d.pages[page][bin%pageBins] += n
		return 0
	}
	if d.pages == nil && int64(len(d.few))+n <= fewDurations {
		for range n {
			d.few = append(d.few, uint16(bin))
		}
		return 4 * int(n)
	}
	if more := page + 1 - len(d.pages); more > 0 {
		d.pages, growth = append(d.pages, make([]*[pageBins]int64, more)...), 16*more
	}
	d.pages[page] = new([pageBins]int64)
	d.pages[page][bin%pageBins] = n
	few := d.few
	d.few = nil
	for _, bin := range few {
		growth += d.count(int(bin), 1)
	}
	return growth + 8*pageBins
}

// bins yields the bins that are not empty, in order, with their counts. It may give one several times.
func (d *Durations) bins(yield func(bin int, n int64) bool) {
	for _, bin := range slices.Sorted(slices.Values(d.few)) {
		if !yield(int(bin), 1) {
			return
		}
	}
	for i, page := range d.pages {
		for j := 0; page != nil && j < pageBins; j++ {
			if page[j] > 0 && !yield(i*pageBins+j, page[j]) {
				return
			}
		}
	}
}

// IsZero reports whether there is no duration.
func (d Durations) IsZero() bool { return d.n == 0 }

// MarshalJSONTo writes the percentiles, by nearest rank, the mean to the microsecond below, and the exact maximum.
func (d Durations) MarshalJSONTo(enc *jsontext.Encoder) error {
	percentile := func(p int64) int64 {
		below := int64(0)
		for bin, n := range d.bins {
			if below += n; below*100 >= p*d.n {
				return startOf(bin)
			}
		}
		return d.most
	}
	mean, _ := bits.Div64(d.sum.high, d.sum.low, uint64(d.n))
	return json.MarshalEncode(enc, struct {
		Mean uint64 `json:"mean"`
		P50  int64  `json:"p50"`
		P90  int64  `json:"p90"`
		P99  int64  `json:"p99"`
		Max  int64  `json:"max"`
	}{mean, percentile(50), percentile(90), percentile(99), d.most})
}
