// Package jsonval looks into free JSON by what it means and not by how it is spelled: "\u00e9" is "é", 1.0 is 1, and a
// string that holds a JSON object or array can be looked into as well.
package jsonval

import (
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A Value is a JSON value, or none. It may share memory with the bytes that it came from.
type Value struct {
	gjson.Result
	depth int
}

// maxDepth is how far down a value is looked into. An event's own values are half as deep at most, so only JSON
// inside strings can reach it.
const maxDepth = 256

// Of returns the value of some valid JSON, or none for nil. The bytes must not change while it is in use.
func Of(json []byte) Value {
	return Value{Result: gjson.Parse(unsafe.String(unsafe.SliceData(json), len(json)))}
}

// OfEscaped returns the string that is spelled so between its quotes, or none for nil.
func OfEscaped(escaped []byte) Value {
	text := unsafe.String(unsafe.SliceData(escaped), len(escaped))
	switch {
	case escaped == nil:
		return Value{}
	case strings.IndexByte(text, '\\') >= 0:
		return Value{Result: gjson.Parse(`"` + text + `"`)}
	}
	return Value{Result: gjson.Result{Type: gjson.String, Str: text}}
}

// Blank reports whether v is none, null or the empty string.
func (v Value) Blank() bool { return v.Type == gjson.Null || v.Type == gjson.String && v.Str == "" }

// Text returns a string's text, or the spelling of any other value.
func (v Value) Text() string {
	if v.Type == gjson.String {
		return v.Str
	}
	return v.Raw
}

// Number returns the number that v is, or that its text spells.
func (v Value) Number() (Number, bool) { return ParseNumber(v.Text()) }

// opened returns the object or array that a string holds, and any other value as it is.
func (v Value) opened() Value {
	if text := strings.TrimLeft(v.Str, " \t\r\n"); text != "" && (text[0] == '{' || text[0] == '[') && v.depth < maxDepth &&
		jsontext.Value(unsafe.Slice(unsafe.StringData(text), len(text))).IsValid(jsontext.AllowDuplicateNames(true)) {
		v.Result = gjson.Result{Type: gjson.JSON, Raw: text}
	}
	return v
}

func (v Value) isObject() bool { return v.Type == gjson.JSON && v.Raw[0] == '{' && v.depth < maxDepth }
func (v Value) isArray() bool  { return v.Type == gjson.JSON && v.Raw[0] == '[' && v.depth < maxDepth }

// anyPart reports whether test holds for a member of an object or an element of an array.
func (v Value) anyPart(test func(key string, part Value) bool) (found bool) {
	v.ForEach(func(key, part gjson.Result) bool {
		found = test(key.Str, Value{part, v.depth + 1})
		return !found
	})
	return found
}

// Any reports whether test holds for a value at a path. An array stands for each of its elements, on the way and at
// the end.
func (v Value) Any(path []string, test func(Value) bool) bool {
	return v.at(path, func(found Value) bool { return found.anyElement(test) })
}

func (v Value) anyElement(test func(Value) bool) bool {
	if v.isArray() {
		return v.anyPart(func(_ string, element Value) bool { return element.anyElement(test) })
	}
	return test(v)
}

// at is [Value.Any], but takes an array at the end of the path as one value.
func (v Value) at(path []string, test func(Value) bool) bool {
	if len(path) == 0 {
		return (v.Raw != "" || v.Type == gjson.String) && test(v)
	}
	switch v = v.opened(); {
	case v.isArray():
		return v.anyPart(func(_ string, element Value) bool { return element.at(path, test) })
	case v.isObject():
		return v.anyPart(func(key string, member Value) bool { return key == path[0] && member.at(path[1:], test) })
	}
	return false
}

// AnyText reports whether test holds for the text of a string, number or boolean anywhere in v. A string that holds
// JSON counts both as it is and for what is in it.
func (v Value) AnyText(test func(string) bool) bool {
	if v.Type == gjson.Null {
		return false
	} else if !v.isObject() && !v.isArray() && test(v.Text()) {
		return true
	} else if v.Type == gjson.String && strings.IndexByte(v.Str, '\\') >= 0 { // without an escape, it has shown all its text
		v = v.opened()
	}
	return (v.isObject() || v.isArray()) && v.anyPart(func(_ string, part Value) bool { return part.AnyText(test) })
}
