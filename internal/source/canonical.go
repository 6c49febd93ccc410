package source

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A canonical spells JSON so that white space, the order of keys, escapes and zeros at the end of a fraction
// make no difference. That is RFC 8785, but numbers are never rounded, as two records may differ in nothing
// but a large one.
type canonical struct {
	text    []byte
	members []int32 // the nodes of those of the objects that are open
	isRow   bool
	omit    []value

	ordered bool // the members are in order as they stand
	odd     bool // some object cannot be put in order by the bytes of its names

	// The records of a stream repeat their shapes, so the order of a like object is tried before any sorting.
	orders [64][]int32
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
			c.members = append(c.members, member.at)
			c.odd = c.odd || v.doc.oddNames && sortsOddly(member.quotedName())
		}
	}
	members := c.members[start:]
	if !c.ordered && len(members) > 1 {
		members = c.sort(v.doc, members)
	}
	c.text = append(c.text, '{')
	for _, at := range members {
		c.text = separate(c.text)
		if n := &v.doc.nodes[at]; v.doc.text[n.start] == '"' && !v.doc.escapes {
			c.text = append(c.text, v.doc.text[n.name:n.end]...)
		} else {
			c.text = append(c.text, v.doc.text[n.name:n.start]...)
			c.append(value{v.doc, at})
		}
	}
	c.text, c.members = append(c.text, '}'), c.members[:start]
}

// sort returns the members in the order of their names as those are written.
func (c *canonical) sort(doc *document, members []int32) []int32 {
	name := func(i int32) string {
		n := &doc.nodes[members[i]]
		return doc.text[n.name+1 : n.start-2]
	}
	ascends := func(order []int32) bool {
		for i := 1; i < len(order); i++ {
			if a, b := name(order[i-1]), name(order[i]); (a == "" || b == "" || a[0] >= b[0]) && a >= b {
				return false
			}
		}
		return true
	}
	order := &c.orders[(len(members)*7+len(name(0))+len(name(1))*3)%len(c.orders)]
	if len(*order) != len(members) || !ascends(*order) {
		*order = (*order)[:0]
		for i := range members {
			*order = append(*order, int32(i))
		}
		slices.SortFunc(*order, func(a, b int32) int { return strings.Compare(name(a), name(b)) })
		c.odd = c.odd || !ascends(*order) // A name repeats.
	}
	start := len(c.members)
	for _, i := range *order {
		c.members = append(c.members, members[i])
	}
	return c.members[start:]
}

// sortsOddly reports whether the bytes of a name may not tell its place. Below U+E000, whose first byte is 0xEE,
// UTF-8 sorts as UTF-16 does.
func sortsOddly(quoted string) bool {
	return slices.ContainsFunc([]byte(quoted), func(b byte) bool { return b == '\\' || b >= 0xee })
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
