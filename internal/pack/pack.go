// Package pack shrinks the short texts of an event, which are too short for a general compressor.
//
// A text is an escaped string or compact JSON, so it has no byte below 0x20, and those bytes can mark its
// packed forms. Each text has exactly one form, which lets SQL compare texts without unpacking them. The
// forms are stored: they can never change.
package pack

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"github.com/auditapi/auditapi/internal/event"
)

// The first byte of each form. A text that starts with none of them is ASCII, with [pairs] as single bytes.
const (
	verbatim = iota
	uuidForm
	hexForm
	sixBits // plus the length of the text modulo 4
	_
	_
	_
	firstPair
)

// Append appends the packed form of text. That of nil is empty, and that of "" is not.
func Append(dst, text []byte) []byte {
	if text == nil {
		return dst
	}
	var seen class
	for _, c := range text {
		seen |= classes[c]
	}
	switch {
	case len(text) == 0 || seen&notASCII != 0:
		return AppendVerbatim(dst, text)
	case seen == 0 && len(text) >= 6 && len(text)%2 == 0:
		dst, _ = hex.AppendDecode(append(dst, hexForm), text)
		return dst
	case seen == dash && len(text) == 36:
		if id, err := event.ParseID(text); err == nil {
			return append(append(dst, uuidForm), id[:]...)
		}
	}
	paired, whole := appendPairs(dst, text), len(text)&^3
	if seen&notBase64 != 0 || len(paired)-len(dst) <= 1+len(text)-whole/4 {
		return paired
	}
	dst, _ = base64.RawURLEncoding.AppendDecode(append(dst, sixBits+byte(len(text)-whole)), text[:whole])
	return append(dst, text[whole:]...)
}

// AppendVerbatim appends a form that [Unpack] reads, and that adds only a zero byte to those of text.
func AppendVerbatim(dst, text []byte) []byte { return append(append(dst, verbatim), text...) }

// Unpack is the inverse of [Append]. The text is a part of packed, or of what it appends to scratch.
func Unpack(scratch *[]byte, packed []byte) []byte {
	if len(packed) == 0 {
		return nil
	}
	start := len(*scratch)
	switch form, rest := packed[0], packed[1:]; {
	case form == verbatim:
		return rest
	case form == uuidForm && len(rest) == 16:
		*scratch = event.AppendUUID(*scratch, rest)
	case form == hexForm:
		*scratch = hex.AppendEncode(*scratch, rest)
	case form >= sixBits && form < firstPair:
		whole := max(len(rest)-int(form-sixBits), 0)
		*scratch = append(base64.RawURLEncoding.AppendEncode(*scratch, rest[:whole]), rest[whole:]...)
	default:
		text, n := slices.Grow(*scratch, 2*len(packed))[:start+2*len(packed)], start
		for _, c := range packed {
			meaning := &meanings[c]
			text[n], text[n+1] = meaning.text[0], meaning.text[1]
			n += int(meaning.length)
		}
		*scratch = text[:n]
	}
	return slices.Clip((*scratch)[start:])
}

// A class says how a byte differs from lower-case hex.
type class uint8

const (
	dash class = 1 << iota
	notHex
	notBase64
	notASCII
)

var classes = func() (classes [256]class) {
	for c := range classes {
		switch {
		case c >= utf8.RuneSelf:
			classes[c] = notASCII
		case '0' <= c && c <= '9' || 'a' <= c && c <= 'f':
		case c == '-':
			classes[c] = dash
		case 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_':
			classes[c] = notHex
		default:
			classes[c] = notBase64
		}
	}
	return classes
}()
