package store

import (
	"encoding/hex"

	"github.com/auditapi/auditapi/internal/event"
)

// Identifiers are often random hex, which packs into half the room. An escaped string has no byte below
// 0x20, so those bytes can mark the packed forms. Each string has one form, so SQL can compare them.
const (
	packedEmpty = 1 + iota // tells "" from an absent value
	packedUUID
	packedHex
)

// pack appends the stored form of an escaped string, and nothing for nil.
func pack(dst, text []byte) []byte {
	switch {
	case text == nil:
		return dst
	case len(text) == 0:
		return append(dst, packedEmpty)
	case len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-':
		if packed, ok := appendNibbles(append(dst, packedUUID), text[:8], text[9:13], text[14:18], text[19:23], text[24:]); ok {
			return packed
		}
	case len(text) >= 8 && len(text)%2 == 0:
		if packed, ok := appendNibbles(append(dst, packedHex), text); ok {
			return packed
		}
	}
	return append(dst, text...)
}

// appendNibbles decodes runs of hex, and reports false unless all of them are lower-case hex.
func appendNibbles(dst []byte, runs ...[]byte) ([]byte, bool) {
	for _, run := range runs {
		for _, c := range run {
			if !lowerHex[c] {
				return nil, false
			}
		}
		dst, _ = hex.AppendDecode(dst, run)
	}
	return dst, true
}

var lowerHex = func() (is [256]bool) {
	for _, c := range "0123456789abcdef" {
		is[c] = true
	}
	return is
}()

// unpack is the inverse of pack. Where it has to spell the string out, it does so at the end of scratch.
func unpack(scratch *[]byte, packed []byte) []byte {
	start := len(*scratch)
	switch {
	case len(packed) == 0:
		return nil
	case packed[0] == packedEmpty:
		return packed[:0]
	case packed[0] == packedUUID && len(packed) == 17:
		*scratch = event.AppendUUID(*scratch, packed[1:])
	case packed[0] == packedHex:
		*scratch = hex.AppendEncode(*scratch, packed[1:])
	default:
		return packed
	}
	return (*scratch)[start:]
}
