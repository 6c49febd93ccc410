package insight

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Durations is a distribution of microseconds. It rounds each down to three significant digits, which
// keeps their order and bounds its memory.
type Durations struct {
	counts  map[int64]int64
	n, most int64
}

// add returns by how many distinct durations the distribution has grown.
func (d *Durations) add(micros int64) int {
	unit := int64(1)
	for micros >= 1000*unit {
		unit *= 10
	}
	if d.counts == nil {
		d.counts = map[int64]int64{}
	}
	before := len(d.counts)
	d.counts[micros-micros%unit]++
	d.n, d.most = d.n+1, max(d.most, micros)
	return len(d.counts) - before
}

// IsZero reports whether there is no duration.
func (d Durations) IsZero() bool { return d.n == 0 }

// MarshalJSONTo writes the percentiles, by nearest rank, and the exact maximum.
func (d Durations) MarshalJSONTo(enc *jsontext.Encoder) error {
	sorted := slices.Sorted(maps.Keys(d.counts))
	percentile := func(p int64) int64 {
		below := int64(0)
		return sorted[slices.IndexFunc(sorted, func(micros int64) bool {
			below += d.counts[micros]
			return below*100 >= p*d.n
		})]
	}
	return json.MarshalEncode(enc, struct {
		P50 int64 `json:"p50"`
		P90 int64 `json:"p90"`
		P99 int64 `json:"p99"`
		Max int64 `json:"max"`
	}{percentile(50), percentile(90), percentile(99), d.most})
}
