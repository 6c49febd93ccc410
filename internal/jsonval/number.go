package jsonval

import (
	"cmp"
	"strconv"
	"strings"
)

// A Number is a decimal of any size, held exactly. Equal numbers are equal values, and the zero value is 0.
type Number struct {
	Negative bool
	Digits   string // with no zero at either end
	Point    int64  // the number is 0.Digits times ten to this power
}

// ParseNumber reads a number in JSON's syntax, whose exponent must fit in 60 bits.
func ParseNumber(text string) (n Number, ok bool) {
	text, n.Negative = strings.CutPrefix(text, "-")
	whole, rest := cutDigits(text)
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return Number{}, false
	}
	var fraction string
	if after, found := strings.CutPrefix(rest, "."); found {
		if fraction, rest = cutDigits(after); fraction == "" {
			return Number{}, false
		}
	}
	if rest != "" {
		if rest[0]|' ' != 'e' {
			return Number{}, false
		}
		var err error
		if n.Point, err = strconv.ParseInt(rest[1:], 10, 60); err != nil {
			return Number{}, false
		}
	}
	digits := whole + fraction
	n.Digits = strings.TrimLeft(digits, "0")
	n.Point += int64(len(whole) - (len(digits) - len(n.Digits)))
	if n.Digits = strings.TrimRight(n.Digits, "0"); n.Digits == "" {
		return Number{}, true
	}
	return n, true
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func (n Number) sign() int {
	switch {
	case n.Digits == "":
		return 0
	case n.Negative:
		return -1
	}
	return 1
}

// Compare orders numbers by their values.
func (n Number) Compare(other Number) int {
	if n.sign() != other.sign() {
		return cmp.Compare(n.sign(), other.sign())
	}
	return n.sign() * cmp.Or(cmp.Compare(n.Point, other.Point), strings.Compare(n.Digits, other.Digits))
}

// maxZeros is how many a number is padded with before it takes an exponent instead.
const maxZeros = 30

// Append appends the one spelling of n, which is JSON.
func (n Number) Append(dst []byte) []byte {
	if n.Negative {
		dst = append(dst, '-')
	}
	switch size := int64(len(n.Digits)); {
	case size == 0:
		return append(dst, '0')
	case n.Point > size+maxZeros || n.Point < -maxZeros:
		return strconv.AppendInt(append(append(dst, n.Digits...), 'e'), n.Point-size, 10)
	case n.Point >= size:
		return append(append(dst, n.Digits...), strings.Repeat("0", int(n.Point-size))...)
	case n.Point > 0:
		return append(append(append(dst, n.Digits[:n.Point]...), '.'), n.Digits[n.Point:]...)
	}
	return append(append(append(dst, "0."...), strings.Repeat("0", int(-n.Point))...), n.Digits...)
}

func (n Number) String() string { return string(n.Append(nil)) }
