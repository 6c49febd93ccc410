package insight

import (
	"math"
	"strconv"

	"github.com/auditapi/auditapi/internal/jsonval"
)

// A Scaled is a number times a power of ten, so small that those of a whole segment add up in 64 bits. Or it is one of
// these.
type Scaled int64

// The values that are no such number.
const (
	NoNumber Scaled = math.MinInt64 + iota
	Unscaled        // only [Numbers.Add] can take it
)

// The bounds of a Scaled: the digits that it has, and of those the ones after the point.
const (
	scaledDigits = 14
	maxScale     = 6
)

// Scale returns each of some lists of values as a Scaled, and the power of ten.
func Scale(lists [][]byte) (scaled []Scaled, scale int64) {
	numbers := make([]jsonval.Number, len(lists))
	scaled = make([]Scaled, len(lists))
	for i, list := range lists {
		var ok bool
		numbers[i], ok = jsonval.ParseNumber(string(list))
		switch places := int64(len(numbers[i].Digits)) - numbers[i].Point; {
		case len(list) == 0:
			scaled[i] = NoNumber
		case !ok || places > maxScale:
			scaled[i] = Unscaled
		default:
			scale = max(scale, places)
		}
	}
	for i, n := range numbers {
		if scaled[i] != 0 || n.Digits == "" {
			continue
		} else if n.Point+scale > scaledDigits {
			scaled[i] = Unscaled
			continue
		}
		digits, _ := strconv.ParseUint(n.Digits, 10, 64)
		if scaled[i] = Scaled(digits * powersOfTen[n.Point+scale-int64(len(n.Digits))]); n.Negative {
			scaled[i] = -scaled[i]
		}
	}
	return scaled, scale
}

// A Subtotal sums up the numbers of some events of one segment.
type Subtotal struct {
	count, unmeasured int32
	sum, least, most  Scaled
}

// Add takes one event's number, which is not [Unscaled].
func (t *Subtotal) Add(n Scaled) {
	switch {
	case n == NoNumber:
		t.unmeasured++
	case t.count == 0:
		t.count, t.sum, t.least, t.most = 1, n, n, n
	default:
		t.count, t.sum, t.least, t.most = t.count+1, t.sum+n, min(t.least, n), max(t.most, n)
	}
}

// AddSubtotal is [Numbers.Add] for all the events of one. s must have no percentile.
func (s *Numbers) AddSubtotal(t *Subtotal, scale int64) error {
	if s.unmeasured += int64(t.unmeasured); t.count == 0 {
		return nil
	}
	unscale := func(scaled Scaled) (n jsonval.Number, text string) {
		if text = strconv.FormatInt(int64(scaled), 10); scale > 0 {
			text += "e-" + strconv.FormatInt(scale, 10)
		}
		n, _ = jsonval.ParseNumber(text)
		return n, text
	}
	least, _ := unscale(t.least)
	most, _ := unscale(t.most)
	s.widen(least, most, int64(t.count))
	sum, text := unscale(t.sum)
	return s.addToSum(sum, text, 1)
}
