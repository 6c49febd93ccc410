package e2e

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The model of filters parses none. It makes each one's text and its meaning together, on decoded JSON and rationals.

// A clause is a filter and what it means.
type clause struct {
	text  string
	reads []string // restricted fields
	holds func(event) bool
	// judge says whether it holds whatever an event's erased values were, and whether it might.
	judge func(event) (surely, perhaps bool)
}

// term returns a clause that looks at some paths.
func term(text string, holds func(event) bool, paths ...string) clause {
	reads := restrictedIn(paths...)
	return clause{text, reads, holds, func(e event) (surely, perhaps bool) {
		if slices.ContainsFunc(reads, e.lost) {
			return false, true
		}
		surely = holds(e)
		return surely, surely
	}}
}

func restrictedIn(paths ...string) []string {
	return slices.DeleteFunc(slices.Clone(restricted), func(field string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+".", field+".") })
	})
}

// termAt returns the clause that some value at a path passes a test.
func termAt(path, rest string, test func(any) bool) clause {
	return term(path+rest, func(e event) bool { return slices.ContainsFunc(e.at(path), test) }, path)
}

func (c clause) spelled(text string) clause {
	c.text = text
	return c
}

func (c clause) not() clause {
	return clause{"NOT (" + c.text + ")", c.reads, func(e event) bool { return !c.holds(e) }, func(e event) (bool, bool) {
		surely, perhaps := c.judge(e)
		return !perhaps, !surely
	}}
}

func (c clause) and(d clause) clause {
	both := func(e event) bool { return c.holds(e) && d.holds(e) }
	return clause{"(" + c.text + ") AND (" + d.text + ")", slices.Concat(c.reads, d.reads), both, func(e event) (bool, bool) {
		surely, perhaps := c.judge(e)
		alsoSurely, alsoPerhaps := d.judge(e)
		return surely && alsoSurely, perhaps && alsoPerhaps
	}}
}

func (c clause) or(d clause) clause {
	return c.not().and(d.not()).not().spelled("(" + c.text + ") OR (" + d.text + ")")
}

// only returns the log without the events that a clause leaves out.
func (m model) only(c clause) model {
	m = slices.Clone(m)
	m.forget(func(e event) bool { return !c.holds(e) })
	return m
}

// unjudged counts the events that a clause may or may not select, or does select without a field that is also read.
func (c clause) unjudged(events []event, read ...string) (n int) {
	for _, e := range events {
		if surely, perhaps := c.judge(e); perhaps && (!surely || slices.ContainsFunc(read, e.lost)) {
			n++
		}
	}
	return n
}

var decodedTexts sync.Map

func decoded(text string) (value any) {
	if known, ok := decodedTexts.Load(text); ok {
		return known
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		panic(text)
	}
	decodedTexts.Store(text, value)
	return value
}

// at returns the event's values at a path, or at each that a plain parameter stands for.
func (e event) at(path string) (values []any) {
	if paths := filters[path]; paths != nil && paths[0] != path {
		for _, path := range paths {
			values = append(values, e.at(path)...)
		}
		return values
	}
	for _, field := range verbatim {
		if rest, ok := strings.CutPrefix(path, field); ok && (rest == "" || rest[0] == '.') && e[field] != "" {
			return descend(decoded(e[field]), strings.FieldsFunc(rest, func(r rune) bool { return r == '.' }))
		}
	}
	if text, ok := e[path]; ok {
		return []any{text}
	}
	return nil
}

func descend(value any, steps []string) (found []any) {
	if text, ok := value.(string); ok && len(steps) > 0 && strings.HasPrefix(text, "{") {
		value = decoded(text)
	}
	if array, ok := value.([]any); ok {
		for _, element := range array {
			found = append(found, descend(element, steps)...)
		}
		return found
	} else if len(steps) == 0 {
		return []any{value}
	}
	object, _ := value.(map[string]any)
	if member, ok := object[steps[0]]; ok {
		return descend(member, steps[1:])
	}
	return nil
}

// scalarText returns the text of a string, or the spelling of a number or a boolean.
func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case bool:
		return string(encode(value)), true
	}
	return "", false
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?$`)

// rational returns the number that a value is or spells, or nil.
func rational(value any) (n *big.Rat) {
	if text, _ := scalarText(value); jsonNumber.MatchString(text) {
		n, _ = new(big.Rat).SetString(text)
	}
	return n
}

func present(value any) bool { return value != nil && value != any("") }

// contains reports whether a value has some text anywhere in it, in any letter case.
func contains(value any, text string) bool {
	in := func(part any) bool { return contains(part, text) }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, in)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), in)
	case string:
		if strings.HasPrefix(value, "{") && in(decoded(value)) {
			return true
		}
	}
	own, ok := scalarText(value)
	return ok && strings.Contains(strings.ToLower(own), strings.ToLower(text))
}

// canonicalText returns a string's text, and for any other value JSON that depends only on what it means.
func canonicalText(value any) string {
	if number, ok := value.(json.Number); ok {
		places, _ := rational(number).FloatPrec()
		return rational(number).FloatString(places)
	}
	text, _ := scalarText(value)
	return text
}

func canonicalJSON(value any) string {
	if _, ok := value.(string); ok || value == nil {
		return string(encode(value))
	}
	return canonicalText(value)
}
