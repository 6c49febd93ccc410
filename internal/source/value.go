package source

import (
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// A value is one node of a document. The zero value is absent.
type value struct {
	doc *document
	at  int32
}

// jsonValue returns the value that valid, compact JSON spells.
func jsonValue(text string) value { return new(document).index(text) }

// textValue returns a string.
func textValue(text string) value { return jsonValue(string(appendQuoted(nil, text))) }

// appendQuoted appends text as a JSON string in its canonical spelling. Bad UTF-8 becomes U+FFFD.
func appendQuoted(dst []byte, text string) []byte {
	dst, _ = appendString(dst, text)
	return dst
}

// appendString is appendQuoted that also reports whether the text is UTF-8.
func appendString(dst []byte, text string) ([]byte, bool) {
	if isPlain(text) {
		return append(append(append(dst, '"'), text...), '"'), true
	}
	dst, err := jsontext.AppendQuote(dst, text)
	return dst, err == nil
}

// appendMember appends a member of one object to another, which is open.
func appendMember(object []byte, member value) []byte {
	return append(append(append(separate(object), member.quotedName()...), ':'), member.raw()...)
}

func (v value) exists() bool   { return v.doc != nil }
func (v value) isObject() bool { return v.kind() == '{' }
func (v value) isArray() bool  { return v.kind() == '[' }
func (v value) isString() bool { return v.kind() == '"' }
func (v value) isNumber() bool { return v.kind() == '-' || '0' <= v.kind() && v.kind() <= '9' }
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
		if len(v.doc.cells) > 0 {
			return v.doc.cells[v.at-1]
		}
		return v.doc.unquote(v.raw())
	case 'n':
		return ""
	}
	return v.raw()
}

// name returns the name of a member of an object.
func (v value) name() string {
	if n := &v.doc.nodes[v.at]; !v.doc.escapedNames {
		return v.doc.text[n.name+1 : n.start-2]
	}
	return v.doc.unquote(v.quotedName())
}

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
		if opened, _ = v.doc.nextInner().parse(v.text()); !opened.isNested() {
			opened = v
		}
		if v.doc.opened == nil {
			v.doc.opened = map[int32]value{}
		}
		v.doc.opened[v.at] = opened
	}
	return opened
}
