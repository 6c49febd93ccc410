package jsonval

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// AppendCanonical appends JSON that is the same for two values exactly when they mean the same. Members come in order
// of their keys, and JSON inside a string is written in the string's place. For none it appends nothing.
func (v Value) AppendCanonical(dst []byte) []byte {
	switch v = v.opened(); {
	case v.isObject() || v.isArray():
		start := len(dst)
		if v.isArray() { // which may have too many elements to hold
			v.anyPart(func(_ string, element Value) bool {
				dst = element.AppendCanonical(append(dst, ','))
				return false
			})
		} else {
			for _, m := range v.members() {
				dst = m.AppendCanonical(append(appendString(append(dst, ','), m.key), ':'))
			}
		}
		if len(dst) == start {
			dst = append(dst, ',')
		}
		dst[start] = v.Raw[0]
		return append(dst, v.Raw[0]+']'-'[') // the same distance lies between the braces
	case v.Type == gjson.String:
		return appendString(dst, v.Str)
	}
	if n, ok := v.Number(); ok {
		return n.Append(dst)
	}
	return append(dst, v.Raw...)
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces what it objects to
	return dst
}

type member struct {
	key string
	Value
}

// members returns the members of an object, in order of their keys.
func (v Value) members() (members []member) {
	v.anyPart(func(key string, part Value) bool {
		members = append(members, member{key, part})
		return false
	})
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.key, b.key) })
	return members
}

// Equal reports whether two values mean the same. None is equal only to none.
func Equal(a, b Value) bool {
	return a.Type == b.Type && a.Text() == b.Text() || bytes.Equal(a.AppendCanonical(nil), b.AppendCanonical(nil))
}

// DifferAt reports whether two values have different values at a path, or a different number of them.
func DifferAt(a, b Value, path []string) bool {
	all := func(v Value) (found []Value) {
		v.at(path, func(v Value) bool {
			found = append(found, v)
			return false
		})
		return found
	}
	return !slices.EqualFunc(all(a), all(b), Equal)
}

// Diff calls yield, in order, with each path at which two values differ. It goes down through objects, and takes none
// for an empty one; an array differs as a whole. A path is valid only during the call, and is empty for the values
// themselves. [DifferAt] holds for each.
func Diff(a, b Value, yield func(path []string)) { diff(a, b, nil, yield) }

func diff(a, b Value, path []string, yield func([]string)) {
	if a.Type == b.Type && a.Text() == b.Text() {
		return
	}
	a, b = a.opened(), b.opened()
	left, leftOK := a.distinctMembers()
	right, rightOK := b.distinctMembers()
	if !leftOK || !rightOK || len(left)+len(right) == 0 {
		if !Equal(a, b) {
			yield(path)
		}
		return
	}
	for len(left)+len(right) > 0 {
		var l, r member
		takeLeft := len(right) == 0 || len(left) > 0 && left[0].key <= right[0].key
		takeRight := len(left) == 0 || len(right) > 0 && right[0].key <= left[0].key
		if takeLeft {
			l, left = left[0], left[1:]
		}
		if takeRight {
			r, right = right[0], right[1:]
		}
		diff(l.Value, r.Value, append(path, cmp.Or(l.key, r.key)), yield)
	}
}

// distinctMembers returns those of none, or of an object that repeats no key.
func (v Value) distinctMembers() ([]member, bool) {
	if !v.isObject() {
		return nil, v.Type == gjson.Null && v.Raw == ""
	}
	members := v.members()
	for i := 1; i < len(members); i++ {
		if members[i].key == members[i-1].key {
			return nil, false
		}
	}
	return members, true
}
