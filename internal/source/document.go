package source

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A document is compact, valid JSON with an index of its values. A format reads dozens of paths from a record
// and then hashes all of it, and the index lets it do so without scanning the text again.
type document struct {
	text         string
	nodes        []node     // in the order of the text
	buckets      []int32    // of the members' hash table, or none yet
	depth        int        // of the deepest nesting
	escapes      bool       // the text has a backslash
	escapedNames bool       // some name has one
	oddNames     bool       // some name is not plain
	checked      bool       // the text was known to be valid before it was indexed
	cells        []string   // if it is a row: the text of each member
	meanings     []*meaning // and of its name
	scratch      []byte

	opened map[int32]value // the strings that have been read as JSON
	inner  []*document     // for the first few of those, kept from one text to the next
}

// A node is where one value stands in a document's text.
type node struct {
	name       int32 // the opening quote of its name, in an object
	start, end int32
	next       int32 // the first node that is not within it

	object, sameBucket int32 // of a member, once those are hashed: what it is in, and the next in its bucket
}

// freeJSON reads any JSON as it was written.
var freeJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)}

// parse replaces what d holds with text, less the white space between its tokens.
func (d *document) parse(text string) (value, error) {
	if d.tryIndex(text) {
		return value{doc: d}, nil
	}
	var err error
	if d.scratch, err = jsontext.AppendFormat(d.scratch[:0], text, freeJSON...); err != nil {
		return value{}, syntaxError([]byte(text), err)
	}
	return d.index(string(d.scratch)), nil
}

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
	case strings.ContainsAny(string(rest[:min(1, len(rest))]), "]}") && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		where += ": take out the comma before the closing bracket"
	}
	return fmt.Errorf("the record is not valid JSON %s", where)
}

func (d *document) reset(text string, checked bool) {
	d.text, d.checked, d.escapes, d.oddNames, d.escapedNames = text, checked, false, false, false
	d.nodes, d.cells, d.meanings, d.buckets, d.depth = d.nodes[:0], d.cells[:0], d.meanings[:0], d.buckets[:0], 0
	if len(d.opened) > mostInner {
		d.opened = nil
	}
	clear(d.opened)
}

// A column is what all rows of a table share about one of their members.
type column struct {
	key     string // its name as JSON, with the colon
	isPlain bool
	meaning *meaning
}

// row replaces what d holds with an object of strings. It leaves out a cell that has neither a value nor a
// name, and reports whether the others are UTF-8.
func (d *document) row(columns []column, cells []string) (value, bool) {
	d.reset("", true)
	text := append(d.scratch[:0], '{')
	d.nodes = append(d.nodes, node{})
	for i, cell := range cells {
		c := &columns[i]
		if cell == "" && c.key == `"":` {
			continue
		} else if !c.isPlain {
			d.noteName(c.key)
		}
		text = separate(text)
		n := node{name: int32(len(text)), start: int32(len(text) + len(c.key)), next: int32(len(d.nodes) + 1)}
		var isUTF8 bool
		if text, isUTF8 = appendString(append(text, c.key...), cell); !isUTF8 {
			return value{}, false
		}
		n.end = int32(len(text))
		d.nodes, d.cells, d.meanings = append(d.nodes, n), append(d.cells, cell), append(d.meanings, c.meaning)
	}
	d.scratch = append(text, '}')
	d.text, d.depth, d.escapes = string(d.scratch), 1, bytes.IndexByte(text, '\\') >= 0
	d.nodes[0] = node{end: int32(len(d.text)), next: int32(len(d.nodes))}
	return value{doc: d}, true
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
