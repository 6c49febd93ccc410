package event

import (
	"bytes"
	"errors"
	"regexp"
	"time"
)

// Micros is a time, in microseconds since 1970 UTC.
type Micros int64

// The range of times that RFC 3339 can spell in UTC.
const (
	MinTime Micros = -62167219200_000000 // the start of year 0
	MaxTime Micros = 253402300800_000000 // the end of year 9999, exclusive
)

var (
	errTimeSyntax = errors.New("must be an RFC 3339 time with a zone, such as 2026-03-04T09:15:02Z")
	errTimeRange  = errors.New("must lie in the years 0000 to 9999, in UTC")
)

var leapSecond = regexp.MustCompile(`(T\d\d:\d\d:)60(\.\d+)?`)

// MicrosOf truncates t to the microsecond.
func MicrosOf(t time.Time) Micros { return Micros(t.UnixMicro()) }

// Time returns m in UTC.
func (m Micros) Time() time.Time { return time.UnixMicro(int64(m)).UTC() }

// ParseTime reads an RFC 3339 time, and truncates it to the microsecond.
func ParseTime(text []byte) (Micros, error) {
	var t time.Time
	if t.UnmarshalText(text) != nil {
		// RFC 3339 also allows lower case and a leap second, which package time does not.
		text = leapSecond.ReplaceAll(bytes.ToUpper(text), []byte("${1}59.999999"))
		if t.UnmarshalText(text) != nil {
			return 0, errTimeSyntax
		}
	}
	// It also takes a one-digit hour, a decimal comma and offsets such as +24:60, which RFC 3339 does not.
	zone := text[len(text)-len("+00:00"):]
	if text[13] != ':' || text[19] == ',' || zone[5] != 'Z' && (string(zone[1:3]) > "23" || zone[4] > '5') {
		return 0, errTimeSyntax
	}
	if m := MicrosOf(t); MinTime <= m && m < MaxTime {
		return m, nil
	}
	return 0, errTimeRange
}

// Append appends m in UTC with six decimals.
func (m Micros) Append(dst []byte) []byte {
	// Package time formats RFC 3339 several times faster than any other layout.
	t := m.Time()
	dst = t.AppendFormat(dst, time.RFC3339)
	dst = append(dst[:len(dst)-1], ".000000Z"...)
	for i, n := len(dst)-2, t.Nanosecond()/1000; n > 0; i, n = i-1, n/10 {
		dst[i] = '0' + byte(n%10)
	}
	return dst
}

func (m Micros) String() string { return string(m.Append(nil)) }
