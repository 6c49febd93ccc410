package source

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A canonical spells JSON so that white space, the order of keys, escapes and zeros at the end of a fraction
// make no difference. That is RFC 8785, but numbers are never rounded, as two records may differ in nothing
// but a large one.
type canonical struct {
	text    []byte
	members []sortedMember // of the objects that are open
	isRow   bool
	omit    []value

	ordered bool // the members are in order as they stand
	odd     bool // some object cannot be put in order by the bytes of its names
}

type sortedMember struct {
	prefix uint64 // the first bytes of the name, which settle most comparisons
	name   string
	at     int32
}

// spell returns v without the omitted members. In a row, the kind of a line break makes no difference either.
// The result is valid until the next call.
func (c *canonical) spell(v value, isRow bool, omit []value) []byte {
	c.text, c.isRow, c.omit, c.ordered, c.odd = c.text[:0], isRow, omit, false, false
	if c.append(v); !c.odd {
		return c.text
	}
	// The library knows how to order names that repeat or have escapes, and takes several times as long.
	c.text, c.ordered = c.text[:0], true
	c.appendWithout(v)
	text, _ := jsontext.AppendFormat(nil, c.text, jsontext.AllowDuplicateNames(true), jsontext.ReorderRawObjects(true))
	c.text = c.text[:0]
	c.append(jsonValue(string(text)))
	return c.text
}

func (c *canonical) append(v value) {
	switch raw := v.raw(); raw[0] {
	case '{':
		c.appendObject(v)
	case '[':
		c.text = append(c.text, '[')
		for element := range v.children() {
			c.text = separate(c.text)
			c.append(element)
		}
		c.text = append(c.text, ']')
	case '"':
		switch {
		case !v.doc.escapes || strings.IndexByte(raw, '\\') < 0:
			c.text = append(c.text, raw...)
		case !c.isRow:
			c.text = appendQuoted(c.text, v.text())
		case strings.Contains(v.text(), "\r\n"):
			c.text = appendQuoted(c.text, strings.ReplaceAll(v.text(), "\r\n", "\n"))
		default: // We have quoted it ourselves.
			c.text = append(c.text, raw...)
		}
	default:
		c.text = append(c.text, trimZeros(raw)...)
	}
}

func (c *canonical) appendObject(v value) {
	start := len(c.members)
	for member := range v.children() {
		if !slices.Contains(c.omit, member) {
			quoted := member.quotedName()
			c.members = append(c.members, c.sortable(quoted[1:len(quoted)-1], member.at))
		}
	}
	members := c.members[start:]
	if !c.ordered {
		slices.SortFunc(members, func(a, b sortedMember) int {
			if a.prefix != b.prefix {
				return cmp.Compare(a.prefix, b.prefix)
			}
			return strings.Compare(a.name, b.name)
		})
	}
	c.text = append(c.text, '{')
	for i, m := range members {
		c.odd = c.odd || i > 0 && m.name == members[i-1].name
		c.text = append(append(append(separate(c.text), '"'), m.name...), `":`...)
		c.append(value{v.doc, m.at})
	}
	c.text, c.members = append(c.text, '}'), c.members[:start]
}

func (c *canonical) sortable(name string, at int32) sortedMember {
	m := sortedMember{name: name, at: at}
	var prefix [8]byte
	copy(prefix[:], name)
	m.prefix = binary.BigEndian.Uint64(prefix[:])
	for _, b := range []byte(name) {
		if b == '\\' || b >= 0xee { // Below U+E000, whose first byte is 0xEE, UTF-8 sorts as UTF-16 does.
			c.odd = true
		}
	}
	return m
}

// appendWithout appends v as it was written, less the omitted members.
func (c *canonical) appendWithout(v value) {
	if !v.isObject() || len(c.omit) == 0 {
		c.text = append(c.text, v.raw()...)
		return
	}
	c.text = append(c.text, '{')
	for member := range v.children() {
		if !slices.Contains(c.omit, member) {
			c.text = append(append(separate(c.text), member.quotedName()...), ':')
			c.appendWithout(member)
		}
	}
	c.text = append(c.text, '}')
}

// separate appends a comma to an open object or array, unless it is empty so far.
func separate(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}

// trimZeros takes the zeros off the end of a number's fraction, and the point too if nothing is left after it.
func trimZeros(number string) string {
	point := strings.IndexByte(number, '.')
	if point < 0 {
		return number
	}
	exponent := strings.TrimLeft(number[point:], ".0123456789")
	return strings.TrimSuffix(strings.TrimRight(number[:len(number)-len(exponent)], "0"), ".") + exponent
}
