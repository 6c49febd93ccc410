package source

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A document is compact, valid JSON with an index of its values. A format reads dozens of paths from a record
// and then hashes all of it, and the index lets it do so without scanning the text again.
type document struct {
	text         string
	nodes        []node   // in the order of the text
	depth        int      // of the deepest nesting
	escapes      bool     // the text has a backslash
	escapedNames bool     // some name has one
	cells        []string // if it is a row: the text of each member
	scratch      []byte

	opened map[int32]value // the strings that have been read as JSON
	inner  []*document     // for the first few of those, kept from one text to the next
}

// A node is where one value stands in a document's text.
type node struct {
	name       int32 // the opening quote of its name, in an object
	start, end int32
	next       int32 // the first node that is not within it
}

// nameLen returns the length of a member's name as it is written.
func (n *node) nameLen() int { return int(n.start-n.name) - len(`"":`) }

// freeJSON reads any JSON as it was written.
var freeJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)}

// parse replaces what d holds with text, less the white space between its tokens.
func (d *document) parse(text []byte) (value, error) {
	var err error
	if d.scratch, err = jsontext.AppendFormat(d.scratch[:0], text, freeJSON...); err != nil {
		return value{}, syntaxError(text, err)
	}
	return d.index(string(d.scratch)), nil
}

var trailingComma = regexp.MustCompile(`^,\s*[\]}]`)

// syntaxError describes err by position alone, as the decoder's own message may quote a restricted value.
func syntaxError(text []byte, err error) error {
	at := 0
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = min(int(syntax.ByteOffset), len(text))
	}
	where := fmt.Sprintf("at column %d", at-bytes.LastIndexByte(text[:at], '\n'))
	if lines := bytes.Count(text[:at], []byte("\n")); lines > 0 {
		where += fmt.Sprintf(" of its line %d", lines+1)
	}
	if !utf8.Valid(text) {
		return fmt.Errorf("the record is not UTF-8 %s: name its encoding, as in --encoding windows-1252", where)
	}
	switch rest := bytes.TrimLeft(text[at:], "- \t\r\n"); {
	case bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Infinity")):
		where += ": JSON has no NaN or Infinity, so write null"
	case trailingComma.Match(rest):
		where += ": take out the comma before the closing bracket"
	}
	return fmt.Errorf("the record is not valid JSON %s", where)
}

// index replaces what d holds with text, which must be valid and compact.
func (d *document) index(text string) value {
	d.reset()
	d.text, d.escapes = text, strings.IndexByte(text, '\\') >= 0
	d.add(0, 0, 0)
	return value{doc: d}
}

func (d *document) reset() {
	d.nodes, d.cells, d.depth, d.escapedNames = d.nodes[:0], d.cells[:0], 0, false
	if len(d.opened) > mostInner {
		d.opened = nil
	}
	clear(d.opened)
}

// row replaces what d holds with an object of strings. Each key is a quoted name and a colon. It leaves out a
// cell that has neither a value nor a name, and reports whether the others are UTF-8.
func (d *document) row(keys, cells []string) (value, bool) {
	d.reset()
	text := append(d.scratch[:0], '{')
	d.nodes = append(d.nodes, node{})
	for i, cell := range cells {
		if cell == "" && keys[i] == `"":` {
			continue
		}
		text = separate(text)
		n := node{name: int32(len(text)), start: int32(len(text) + len(keys[i])), next: int32(len(d.nodes) + 1)}
		var err error
		if text, err = jsontext.AppendQuote(append(text, keys[i]...), cell); err != nil {
			return value{}, false
		}
		n.end = int32(len(text))
		d.nodes, d.cells = append(d.nodes, n), append(d.cells, cell)
	}
	d.scratch = append(text, '}')
	d.text, d.depth, d.escapes = string(d.scratch), 1, bytes.IndexByte(text, '\\') >= 0
	for _, key := range keys {
		d.noteName(key)
	}
	d.nodes[0] = node{end: int32(len(d.text)), next: int32(len(d.nodes))}
	return value{doc: d}, true
}

// add indexes the value that begins at start, and returns where it ends.
func (d *document) add(name, start, depth int) int {
	text, at, end := d.text, len(d.nodes), start+1
	d.nodes = append(d.nodes, node{name: int32(name), start: int32(start)})
	switch kind := text[start]; kind {
	case '"':
		end = d.stringEnd(start)
	case '{', '[':
		d.depth = max(d.depth, depth+1)
		for text[end] != '}' && text[end] != ']' {
			if text[end] == ',' {
				end++
			}
			if name = end; kind == '{' {
				end = d.stringEnd(name) + len(":")
				d.noteName(text[name:end])
			}
			end = d.add(name, end, depth+1)
		}
		end++
	default:
		for end < len(text) && text[end] != ',' && text[end] != '}' && text[end] != ']' {
			end++
		}
	}
	d.nodes[at].end, d.nodes[at].next = int32(end), int32(len(d.nodes))
	return end
}

func (d *document) noteName(quoted string) {
	d.escapedNames = d.escapedNames || d.escapes && strings.IndexByte(quoted, '\\') >= 0
}

func (d *document) stringEnd(start int) int {
	if !d.escapes {
		return start + 2 + strings.IndexByte(d.text[start+1:], '"')
	}
	i := start + 1
	for ; d.text[i] != '"'; i++ {
		if d.text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func (d *document) unquote(quoted string) string {
	if !d.escapes || strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
}

const mostInner = 8

func (d *document) nextInner() *document {
	if len(d.opened) >= mostInner {
		return new(document)
	}
	if len(d.opened) == len(d.inner) {
		d.inner = append(d.inner, new(document))
	}
	return d.inner[len(d.opened)]
}
