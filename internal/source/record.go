package source

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A record is a JSON value whose own members have been found, once.
type record struct {
	gjson.Result
	members []member
	isRow   bool // of a table: every value is text, and an empty one is absent
}

type member struct {
	name, folded string
	value        gjson.Result
}

// parseRecord refuses what is not JSON, and takes out the white space between tokens.
func parseRecord(text []byte) (*record, error) {
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(text)), text, freeJSON...)
	if err == nil {
		return newRecord(string(compact)), nil
	}
	// The decoder's own message may quote a restricted value.
	at := 0
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = min(int(syntax.ByteOffset), len(text))
	}
	where := fmt.Sprintf("at column %d", at-bytes.LastIndexByte(text[:at], '\n'))
	if lines := bytes.Count(text[:at], []byte("\n")); lines > 0 {
		where += fmt.Sprintf(" of its line %d", lines+1)
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("the record is not UTF-8 %s: name its encoding, as in --encoding windows-1252", where)
	}
	return nil, fmt.Errorf("the record is not valid JSON %s", where)
}

func newRecord(text string) *record {
	r := &record{Result: gjson.Parse(text)}
	if r.IsObject() {
		r.members = make([]member, 0, 24)
		for name, value := range r.ForEach {
			r.members = append(r.members, member{name.Str, fold(name.Str), value})
		}
	}
	return r
}

// get returns the value at the first of the dotted paths that has one.
func (r *record) get(paths ...string) gjson.Result {
	for _, path := range paths {
		name, rest, nested := strings.Cut(path, ".")
		value := r.member(name)
		if nested {
			value = value.Get(rest)
		}
		if present(value) {
			return value
		}
	}
	return gjson.Result{}
}

func (r *record) has(paths ...string) bool {
	for _, path := range paths {
		if !r.get(path).Exists() {
			return false
		}
	}
	return true
}

func (r *record) member(name string) gjson.Result {
	for _, m := range r.members {
		if m.name == name {
			return m.value
		}
	}
	return gjson.Result{}
}

// find returns the value at a path that a user wrote: a key or column in any spelling, or keys and indexes
// joined by dots. No other character has a meaning, and a key may have dots of its own.
func (r *record) find(path string) gjson.Result {
	if value := descend(r.Result, path); value.Exists() {
		return value
	}
	folded := fold(path)
	for _, m := range r.members {
		if folded != "" && m.folded == folded {
			return m.value
		}
	}
	return gjson.Result{}
}

func descend(parent gjson.Result, path string) (found gjson.Result) {
	if parent.Type != gjson.JSON {
		return found
	}
	for key, value := range parent.ForEach {
		name := key.Str
		if parent.IsArray() {
			name = strconv.Itoa(int(key.Num))
		}
		if rest, ok := strings.CutPrefix(path, name); ok && rest == "" {
			return value
		} else if ok && rest[0] == '.' && !found.Exists() {
			found = descend(value, rest[1:])
		}
	}
	return found
}

// present reports whether a value is there, and is neither null nor empty text.
func present(value gjson.Result) bool {
	return value.Type != gjson.Null && (value.Type != gjson.String || value.Str != "")
}

// textOf returns the text of a string, and any other value as it was written.
func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// fold returns what is left of a name when case, spaces and punctuation are set aside.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func isLine(text []byte) bool {
	return len(text) > 0 && text[0] == '{' && bytes.IndexByte(text, '\n') < 0
}
