package event

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner steps through JSON. Most of an event is punctuation and strings of plain ASCII, which it checks itself,
// several times faster than a decoder gives them as tokens. It leaves every other value to the decoder. After a
// fault in the JSON, every read returns nothing.
type scanner struct {
	body   []byte
	at     int
	failed bool

	rest    bytes.Buffer
	decoder jsontext.Decoder
}

// freeJSON lets a value repeat keys. In an event's own objects the parser refuses that.
var freeJSON = jsontext.AllowDuplicateNames(true)

// peek passes over white space, and returns the next byte, or 0.
func (s *scanner) peek() byte {
	for ; s.at < len(s.body) && !s.failed; s.at++ {
		if c := s.body[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// ended reports whether there is nothing more to read.
func (s *scanner) ended() bool { return s.peek() == 0 && (s.failed || s.at == len(s.body)) }

// take passes over a mark of punctuation, if that comes next.
func (s *scanner) take(mark byte) bool {
	if s.peek() != mark {
		return false
	}
	s.at++
	return true
}

// takeText passes over some text, if that comes next.
func (s *scanner) takeText(text string) bool {
	if s.peek() != text[0] || len(s.body)-s.at < len(text) || string(s.body[s.at:s.at+len(text)]) != text {
		return false
	}
	s.at += len(text)
	return true
}

// more reports whether an open object or array has another item, and passes over the comma or the closing mark.
func (s *scanner) more(first bool, closing byte) bool {
	if s.take(closing) {
		return false
	}
	s.failed = s.failed || !first && !s.take(',')
	return !s.failed
}

// key returns the string that names an object's member, and passes over its colon.
func (s *scanner) key() jsontext.Value {
	s.failed = s.peek() != '"'
	key := s.value()
	s.failed = !s.take(':')
	return key
}

// value returns the next one, as a part of the body.
func (s *scanner) value() jsontext.Value {
	if s.peek() == '"' {
		if end := plainUntil(s.body, s.at+1); end < len(s.body) && s.body[end] == '"' {
			return s.cut(end + 1)
		}
	} else if s.failed {
		return nil
	}
	s.rest = *bytes.NewBuffer(s.body[s.at:])
	s.decoder.Reset(&s.rest, freeJSON)
	value, err := s.decoder.ReadValue()
	if s.failed = err != nil; s.failed {
		return nil
	}
	return s.cut(s.at + len(value))
}

func (s *scanner) cut(end int) jsontext.Value {
	value := s.body[s.at:end:end]
	s.at = end
	return value
}

// plainUntil returns the place of the first quote, backslash, control or byte beyond ASCII from some place on. It
// may stop sooner within eight bytes of the end.
func plainUntil(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		// A subtraction sets the high bit of the first byte that it takes below zero, and changes no byte before that.
		eight := binary.LittleEndian.Uint64(text[at:])
		if found := (eight | (eight - ' '*ones) | ((eight ^ '"'*ones) - ones) | ((eight ^ '\\'*ones) - ones)) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}
