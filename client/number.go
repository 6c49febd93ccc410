package client

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Number is a JSON number with all its digits, or empty for none. A sum may need [math/big.Rat.SetString].
type Number string

// Int64 fails unless n is a whole number that fits.
func (n Number) Int64() (int64, error) { return strconv.ParseInt(string(n), 10, 64) }

// Float64 returns the nearest one to n, and fails if there is no number.
func (n Number) Float64() (float64, error) { return strconv.ParseFloat(string(n), 64) }

// MarshalJSON writes a number, or null.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(n, "null")), nil }

// UnmarshalJSON undoes MarshalJSON.
func (n *Number) UnmarshalJSON(text []byte) error {
	switch jsontext.Value(text).Kind() {
	case 'n':
		*n = ""
	case '0':
		*n = Number(text)
	default:
		return fmt.Errorf("%.20s is no number", text)
	}
	return nil
}
