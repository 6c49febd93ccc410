package source

import (
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Most records are compact already, so one pass both indexes a text and checks it. That pass only ever says
// "valid and compact" or gives up; the library judges the rest, and compacts it.

const (
	gaveUp = -1
	// deepestUnchecked bounds the recursion into a text that the library has not seen.
	deepestUnchecked = 64
)

// index replaces what d holds with text, which must be valid and compact.
func (d *document) index(text string) value {
	d.reset(text, true)
	d.add(0, 0, 0)
	return value{doc: d}
}

// tryIndex is index for any text, and reports whether that proved to be valid and compact.
func (d *document) tryIndex(text string) bool {
	d.reset(text, false)
	return d.add(0, 0, 0) == len(text)
}

// add indexes the value that begins at start, and returns where it ends.
func (d *document) add(name, start, depth int) (end int) {
	at := len(d.nodes)
	d.nodes = append(d.nodes, node{name: int32(name), start: int32(start)})
	switch d.byteAt(start) {
	case '"':
		end, _ = d.stringEnd(start)
	case '{':
		end = d.addChildren(start+1, '}', depth+1)
	case '[':
		end = d.addChildren(start+1, ']', depth+1)
	default:
		end = d.literalEnd(start)
	}
	d.nodes[at].end, d.nodes[at].next = int32(end), int32(len(d.nodes))
	return end
}

// addChildren indexes the inside of an object or an array, and returns where that ends.
func (d *document) addChildren(at int, closing byte, depth int) int {
	if d.depth = max(d.depth, depth); depth > deepestUnchecked && !d.checked {
		return gaveUp
	} else if d.byteAt(at) == closing {
		return at + 1
	}
	for {
		name := at
		if closing == '}' {
			if at = d.nameEnd(at); at == gaveUp {
				return gaveUp
			}
		}
		switch at = d.add(name, at, depth); d.byteAt(at) {
		case ',':
			at++
		case closing:
			return at + 1
		default:
			return gaveUp
		}
	}
}

// byteAt returns 0 outside the text, and so at gaveUp.
func (d *document) byteAt(i int) byte {
	if uint(i) < uint(len(d.text)) {
		return d.text[i]
	}
	return 0
}

// nameEnd returns where the value of the member that begins at start begins.
func (d *document) nameEnd(start int) int {
	if d.byteAt(start) != '"' {
		return gaveUp
	}
	end, isPlain := d.stringEnd(start)
	if d.byteAt(end) != ':' {
		return gaveUp
	} else if !isPlain {
		d.noteName(d.text[start:end])
	}
	return end + 1
}

// noteName takes note of a name that is not plain.
func (d *document) noteName(quoted string) {
	d.oddNames, d.escapedNames = true, d.escapedNames || strings.Contains(quoted, `\`)
}

func (d *document) stringEnd(start int) (end int, isPlain bool) {
	end = plainUntil(d.text, start+1)
	if d.byteAt(end) == '"' {
		return end + 1, true
	}
	for ; end < len(d.text) && d.text[end] != '"'; end = plainUntil(d.text, end+1) {
		if d.text[end] == '\\' {
			d.escapes = true
			end++
		}
	}
	if end++; end > len(d.text) || !d.isValid(d.text[start:end]) {
		return gaveUp, false
	}
	return end, false
}

func (d *document) literalEnd(start int) int {
	end, isWhole := start, true
	for c := d.byteAt(end); c > ' ' && c != ',' && c != '}' && c != ']'; c = d.byteAt(end) {
		end, isWhole = end+1, isWhole && '0' <= c && c <= '9'
	}
	if end == start {
		return gaveUp
	}
	switch word := d.text[start:end]; {
	case isWhole && (word[0] != '0' || word == "0"), word == "true", word == "false", word == "null", d.isValid(word):
		return end
	}
	return gaveUp
}

func (d *document) isValid(token string) bool {
	if d.checked {
		return true
	}
	d.scratch = append(d.scratch[:0], token...)
	return jsontext.Value(d.scratch).IsValid()
}

// plainUntil returns where the first byte from i on is that is not plain: a quote, a backslash, a control
// character, or no ASCII. It tests eight bytes at a time.
func plainUntil(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Each subtraction sets the high bit of a byte that it is after. A borrow can mark only later bytes.
		if found := (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] < 0x80 && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

func isPlain(text string) bool { return plainUntil(text, 0) == len(text) }
