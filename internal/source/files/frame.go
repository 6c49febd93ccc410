package files

import (
	"bytes"
	"slices"

	"github.com/auditapi/auditapi/internal/source"
)

// A frame finds where one JSON value ends, without judging what is in it. That lets one bad record be set
// aside and the next be read, which a parser cannot do. It can be resumed when more text has arrived.
type frame struct {
	at       int // how much has been scanned
	depth    int
	arrays   uint64 // a bit for each open container, the innermost lowest: set for an array
	inString bool
	named    span // the value's own Records or items
	list     span // the last array that is within no other
	restart  int  // the first line after the value's own that starts with {, or 0
	broken   bool // the value stops short, as a line cut by a crash does
}

// A span is the inside of an array.
type span struct {
	start, end int // 0 for what has not been seen
	depth      int // of its elements
}

// scan goes on through text, which starts at the value, and reports whether the value ends at f.at.
func (f *frame) scan(text []byte) bool {
	for i := f.at; i < len(text); i++ {
		c := text[i]
		if !structural[c] {
			continue
		}
		switch {
		case c == 0 || c == '\n' && f.inString:
			return f.stop(i)
		case f.inString:
			f.inString = c != '"' || escaped(text[:i])
		case c == '"':
			f.inString = true
		case c == '{' || c == '[':
			if c == '{' && i > 0 && text[i-1] == '\n' && !f.continues(text[:i]) {
				return f.stop(i)
			}
			f.open(c, text[:i])
		case c == '}' || c == ']':
			f.close(i)
			if f.depth <= 0 {
				f.at = i + 1
				return true
			}
		}
	}
	f.at = len(text)
	return false
}

var structural = [256]bool{0: true, '"': true, '\n': true, '{': true, '}': true, '[': true, ']': true}

func (f *frame) open(c byte, before []byte) {
	f.depth++
	f.arrays <<= 1
	if c != '[' {
		return
	}
	f.arrays |= 1
	if f.list.start > 0 && f.list.end == 0 {
		return
	}
	f.list = span{start: len(before) + 1, depth: f.depth}
	if f.depth == 2 && f.named.start == 0 {
		key := bytes.TrimRight(before, space+":")
		if slices.ContainsFunc(source.ListNames, func(name string) bool { return bytes.HasSuffix(key, []byte(`"`+name+`"`)) }) {
			f.named = f.list
		}
	}
}

func (f *frame) close(at int) {
	if f.list.depth == f.depth && f.list.end == 0 {
		if f.list.end = at; f.named.start == f.list.start {
			f.named = f.list
		}
	}
	f.depth--
	f.arrays >>= 1
}

// continues reports whether an object at the start of a line can belong to the value, given what is before it.
func (f *frame) continues(before []byte) bool {
	if f.restart == 0 {
		f.restart = len(before)
	}
	before = bytes.TrimRight(before, space)
	if len(before) == 0 {
		return false
	}
	last := before[len(before)-1]
	return last == ':' || last == '[' || last == ',' && f.arrays&1 == 1
}

// stop ends a broken value: before the first line that may be another record, or else at end.
func (f *frame) stop(end int) bool {
	f.at, f.broken = end, true
	if f.restart > 0 {
		f.at = f.restart
	}
	return true
}

// escaped reports whether a quote that follows text is escaped.
func escaped(text []byte) bool {
	n := 0
	for n < len(text) && text[len(text)-1-n] == '\\' {
		n++
	}
	return n%2 == 1
}

const space = " \t\r\n"
