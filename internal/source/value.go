package source

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A document is compact, valid JSON with an index of its values. A format reads dozens of paths from a record
// and then hashes all of it, and the index lets it do so without scanning the text again.
type document struct {
	text    string
	nodes   []node // in the order of the text
	depth   int    // of the deepest nesting
	escapes bool   // the text has a backslash
	opened  map[int32]value
	scratch []byte
}

// A node is where one value stands in a document's text.
type node struct {
	name       int32 // the opening quote of its name, in an object
	start, end int32
	next       int32 // the first node that is not within it
}

// A value is one node of a document. The zero value is absent.
type value struct {
	doc *document
	at  int32
}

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
	return fmt.Errorf("the record is not valid JSON %s", where)
}

// index replaces what d holds with text, which must be valid and compact.
func (d *document) index(text string) value {
	d.text, d.nodes, d.depth, d.opened = text, d.nodes[:0], 0, nil
	d.escapes = strings.IndexByte(text, '\\') >= 0
	d.add(0, 0, 0)
	return value{doc: d}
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

// jsonValue returns the value that valid, compact JSON spells.
func jsonValue(text string) value { return new(document).index(text) }

// textValue returns a string.
func textValue(text string) value { return jsonValue(string(appendQuoted(nil, text))) }

// appendQuoted appends text as a JSON string in its canonical spelling. Bad UTF-8 becomes U+FFFD.
func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

func (v value) exists() bool   { return v.doc != nil }
func (v value) isObject() bool { return v.kind() == '{' }
func (v value) isArray() bool  { return v.kind() == '[' }
func (v value) isString() bool { return v.kind() == '"' }
func (v value) isNested() bool { return v.isObject() || v.isArray() }

// isNull reports whether v is null or absent.
func (v value) isNull() bool { return v.kind() == 'n' }

// present reports whether v is there, and is neither null nor empty text.
func (v value) present() bool { return !v.isNull() && v.raw() != `""` }

func (v value) kind() byte {
	if v.doc == nil {
		return 'n'
	}
	return v.doc.text[v.doc.nodes[v.at].start]
}

// raw returns v as JSON, or "" if it is absent.
func (v value) raw() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.start:n.end]
}

// text returns the text of a string, "" for null, and any other value as JSON.
func (v value) text() string {
	switch v.kind() {
	case '"':
		return v.doc.unquote(v.raw())
	case 'n':
		return ""
	}
	return v.raw()
}

// name returns the name of a member of an object.
func (v value) name() string { return v.doc.unquote(v.quotedName()) }

func (v value) quotedName() string {
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.name : n.start-1]
}

// children yields the members of an object or the elements of an array.
func (v value) children() iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.doc == nil {
			return
		}
		nodes := v.doc.nodes
		for at := v.at + 1; at < nodes[v.at].next && yield(value{v.doc, at}); at = nodes[at].next {
		}
	}
}

func (v value) len() (n int) {
	for range v.children() {
		n++
	}
	return n
}

// first returns the first of v's children.
func (v value) first() value {
	for child := range v.children() {
		return child
	}
	return value{}
}

// member returns the first member with exactly this name.
func (v value) member(name string) value {
	if v.isObject() {
		for member := range v.children() {
			if member.name() == name {
				return member
			}
		}
	}
	return value{}
}

// open returns the object or array that a string spells out, and any other value as it is.
func (v value) open() value {
	if !v.isString() {
		return v
	}
	if c := v.raw()[1]; c != '{' && c != '[' && c != ' ' && c != '\\' {
		return v
	}
	opened, done := v.doc.opened[v.at]
	if !done {
		if opened, _ = new(document).parse([]byte(v.text())); !opened.isNested() {
			opened = v
		}
		if v.doc.opened == nil {
			v.doc.opened = map[int32]value{}
		}
		v.doc.opened[v.at] = opened
	}
	return opened
}
