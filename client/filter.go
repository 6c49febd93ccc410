package client

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Filter is a condition on events, for [Scope.Filter]. The zero value is none. If a Filter could not be made, a
// read that has it fails with [ErrInvalid]: it never widens to everything.
type Filter struct {
	text string
	err  error
}

// A template is text that a program's author wrote. A string variable does not convert to it.
type template string

// Where returns the filter of a constant template in which each ? stands for the next value. No value can become
// an operator, a wildcard or a path of its own.
//
//	Where(`actor.id = ? AND context.duration_ms > ?`, user, 500)
//	Where(`metadata.? != ?`, key, []string{"a", "b"}) // a slice is any of its values
//	Where(`activity_type = "?*"`, prefix)             // in double quotes, a value is part of the string
//	Where(`NOT ?`, other)                             // a Filter is put in parentheses
//
// A value may be a string, a number, a bool, or such as a time or a UUID, whose JSON is a string.
func Where(t template, values ...any) Filter {
	var text strings.Builder
	var at place
	used := 0
	for _, c := range []byte(t) {
		if c != '?' || at.escaped {
			at.pass(c)
			text.WriteByte(c)
			continue
		}
		if used++; used > len(values) {
			continue
		}
		value, err := literal(values[used-1], at.quote)
		if err != nil {
			return Filter{err: fmt.Errorf("value %d: %w", used, err)}
		}
		text.WriteString(value)
	}
	if used != len(values) {
		return Filter{err: fmt.Errorf("the template has %d ? for %d values", used, len(values))}
	}
	return RawFilter(text.String())
}

// RawFilter returns a filter that is already written, such as one typed into a search box. To put values into
// one, use [Where].
func RawFilter(text string) Filter {
	if strings.TrimSpace(text) == "" {
		return Filter{err: errors.New("it is empty; give it a condition, or leave it out to match everything")}
	}
	return Filter{text: text}
}

// And returns the filter that matches what all of some do. It passes over those that are zero.
func And(filters ...Filter) Filter {
	var terms []string
	filters = slices.DeleteFunc(slices.Clone(filters), Filter.IsZero)
	if len(filters) == 1 {
		return filters[0]
	}
	for _, f := range filters {
		term, err := f.enclosed()
		if err != nil {
			return Filter{err: err}
		}
		terms = append(terms, term)
	}
	return Filter{text: strings.Join(terms, " AND ")}
}

// IsZero reports whether f is no filter.
func (f Filter) IsZero() bool { return f.text == "" && f.err == nil }

// String returns the filter as the server gets it.
func (f Filter) String() string { return f.text }

// MarshalText fails if f could not be made.
func (f Filter) MarshalText() ([]byte, error) { return []byte(f.text), f.err }

// UnmarshalText undoes MarshalText.
func (f *Filter) UnmarshalText(text []byte) error {
	*f = Filter{text: string(text)}
	return nil
}

// enclosed returns f in parentheses, out of which nothing in it can reach.
func (f Filter) enclosed() (string, error) {
	if f.text == "" {
		return "", cmp.Or(f.err, RawFilter("").err)
	}
	var at place
	for i := 0; i < len(f.text) && at.depth >= 0; i++ {
		at.pass(f.text[i])
	}
	if at != (place{}) {
		return "", errors.New("a filter within it has a quote or a parenthesis without its pair")
	}
	return "(" + f.text + ")", nil
}

// A place is where in a filter's text a byte stands.
type place struct {
	quote   byte // that it is inside, if any
	escaped bool
	depth   int
}

func (p *place) pass(c byte) {
	switch {
	case p.escaped:
		p.escaped = false
	case p.quote != 0 && c == p.quote:
		p.quote = 0
	case p.quote != 0:
		p.escaped = c == '\\'
	case c == '"' || c == '\'':
		p.quote = c
	case c == '(':
		p.depth++
	case c == ')':
		p.depth--
	}
}

// literal spells a value for a filter, or for the inside of one of its strings.
func literal(value any, quote byte) (string, error) {
	f, isFilter := value.(Filter)
	_, isBytes := value.([]byte)
	switch list := reflect.ValueOf(value); {
	case quote == '\'', quote != 0 && (isFilter || list.Kind() == reflect.Slice):
		return "", errors.New("only a single value can stand in quotes, and only in double quotes")
	case isFilter:
		return f.enclosed()
	case list.Kind() == reflect.Slice && list.Type().Elem().Kind() != reflect.Uint8:
		return anyOf(list)
	}
	text, err := json.Marshal(value)
	switch {
	case err != nil:
		return "", err
	case isBytes, strings.IndexByte("[{n", text[0]) >= 0:
		return "", fmt.Errorf("a %T is not text, a number or a bool", value)
	case text[0] == '"' && quote != 0:
		text = text[1 : len(text)-1]
	}
	return strings.ReplaceAll(string(text), "*", `\*`), nil
}

func anyOf(list reflect.Value) (_ string, err error) {
	if list.Len() == 0 {
		return "", errors.New("the list is empty")
	}
	choices := make([]string, list.Len())
	for i := 0; err == nil && i < len(choices); i++ {
		choices[i], err = literal(list.Index(i).Interface(), 0)
	}
	return "(" + strings.Join(choices, " OR ") + ")", err
}
