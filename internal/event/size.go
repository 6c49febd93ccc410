package event

import (
	"bytes"
	"regexp"
)

// maxGrowth is more than an event gains between being sent and being read: an id, an outcome and six decimals.
const maxGrowth = 128

// fits reports whether the text that e was parsed from is within the limit. Text that is spelled exactly as a
// read spells it may be a little larger, so that any event that has been stored can be sent again.
func (e *Event) fits(text []byte) bool {
	return len(text) <= MaxBytes ||
		len(text) <= MaxBytes+maxGrowth && bytes.Equal(text, e.AppendSent(nil))
}

// Fits reports whether the text of one event is within the limit on its size.
func Fits(text []byte) bool {
	if len(text) <= MaxBytes {
		return true
	}
	_, err := ParseBatch(text)
	return err == nil
}

// Unread returns an event that a read has spelled as it would be sent, without the members that the server adds
// at its end. Any other text may come back cut, so the result must be parsed before it is trusted.
func Unread(text []byte) (sent []byte, ok bool) {
	const longestEnd = 384
	end := max(len(text)-longestEnd, 0)
	at := readEnd.FindIndex(text[end:])
	if at == nil {
		return nil, false
	}
	end += at[0]
	return append(text[:end:end], '}'), true
}

var readEnd = regexp.MustCompile(`,"seq":\d+(,"received_at":"[^"\\]*")?(,"writer":\{[\w":,]*\})?(,"` + ErasedKey + `":\[["a-z_.,]*\])?}$`)
