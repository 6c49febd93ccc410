package store

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// The units of tallies and indexes.
const (
	millisecond event.Micros = 1000
	second                   = 1000 * millisecond
	hour                     = 3600 * second
	day                      = 24 * hour
	span        event.Micros = 1 << 32 // as in lookup_span
)

// A period is the times from one, inclusive, to another, exclusive.
type period struct{ from, to event.Micros }

var always = period{event.MinTime, event.MaxTime}

func (p period) empty() bool { return p.from >= p.to }

func (p period) has(t event.Micros) bool { return p.from <= t && t < p.to }

func (p period) clip(to period) period { return period{max(p.from, to.from), min(p.to, to.to)} }

// floor returns the number of the unit that holds t. Before 1970 it is negative.
func floor(t, unit event.Micros) int64 {
	if t < 0 {
		t -= unit - 1
	}
	return int64(t / unit)
}

// nth returns the period of a unit with that number.
func nth(n int64, unit event.Micros) period {
	return period{event.Micros(n) * unit, event.Micros(n+1) * unit}
}

// split divides p into the whole units that it holds, and what is left before and after them.
func (p period) split(unit event.Micros) (before, whole, after period) {
	whole = period{nth(floor(p.from-1, unit), unit).to, nth(floor(p.to, unit), unit).from}
	if whole.from > whole.to || p.empty() {
		return p, period{}, period{}
	}
	return period{p.from, whole.from}, whole, period{whole.to, p.to}
}

// rounded returns p with each end moved to the nearest start of a unit, or nothing if p is no longer than one.
func (p period) rounded(unit event.Micros) period {
	if p.to-p.from <= unit {
		return period{p.from, p.from}
	}
	return period{nth(floor(p.from+unit/2, unit), unit).from, nth(floor(p.to+unit/2, unit), unit).from}
}

// A direction is the way in which a read moves through time.
type direction bool

const (
	forward  direction = false
	backward direction = true
)

func (d direction) sql() string {
	if d == backward {
		return " DESC"
	}
	return ""
}

// order puts ascending periods into the read's order.
func (d direction) order(periods []period) []period {
	if d == backward {
		slices.Reverse(periods)
	}
	return periods
}

// step is what the number of a unit changes by from one to the next.
func (d direction) step() int64 {
	if d == backward {
		return -1
	}
	return 1
}

// nearer returns whichever of two numbered units the read reaches first.
func (d direction) nearer(a, b int64) int64 {
	if d == backward {
		return max(a, b)
	}
	return min(a, b)
}

// cut divides p at a unit: into the part that the read has covered by the unit's far edge, and the rest.
func (d direction) cut(p, unit period) (covered, rest period) {
	if d == backward {
		return p.clip(period{unit.from, p.to}), p.clip(period{p.from, unit.from})
	}
	return p.clip(period{p.from, unit.to}), p.clip(period{unit.to, p.to})
}

// hull returns the period from the start to the end of some that are in order, in either direction.
func hull(periods []period) period {
	first, last := periods[0], periods[len(periods)-1]
	return period{min(first.from, last.from), max(first.to, last.to)}
}
