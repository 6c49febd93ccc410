package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	someNumbers = []string{"0", "1", "1.0", "10e-1", "-5", "2.5", "404", "500", "1e3", "9007199254740992", "9007199254740993", "123456789012345678901234567890"}
	someTexts   = []string{`"Timed out"`, `"timed OUT twice"`, `"caf\u00e9"`, `"CAFÉ"`, `"café"`, `"a/b"`, `"a\/b"`, `"say \"*\""`, `"404"`, `"10"`, `""`, `"red"`}
)

// value returns the JSON of a scalar, in one of its spellings.
func (g generator) value() string {
	return pick(g, pick(g, someNumbers...), pick(g, someTexts...), pick(g, pick(g, someTexts...), "true", "null"))
}

// document returns free JSON with numbers, texts, arrays and JSON inside a string.
func (g generator) document() string {
	members := []string{
		`"n":` + pick(g, someNumbers...), `"v":` + g.value(), `"serial":` + strconv.Itoa(g.IntN(100_000)),
		`"list":[` + strings.Join(times(g.IntN(3), func(int) string { return `{"v":` + g.value() + `}` }), ",") + `]`,
		`"inner":` + string(encode(`{"v":`+g.value()+`}`)),
	}
	return "{" + strings.Join(slices.DeleteFunc(members, func(m string) bool { return !strings.Contains(m, "serial") && g.oneIn(4) }), ",") + "}"
}

// documented returns events whose free JSON is worth a filter.
func (g generator) documented(n int) []event {
	events := g.events(n)
	for _, e := range events {
		for _, field := range freeJSON {
			if _, has := e[field]; has || field == "context" && !g.oneIn(4) {
				e[field] = g.document()
			}
		}
	}
	return events
}

var (
	clearPaths = append([]string{
		"entity.id", "actor.id", "target_flow.type", "parent_flow.correlation_id", "activity_id", "activity_sequence",
		"context.n", "context.n", "context.v", "context.v", "context.serial", "context.list.v", "context.inner.v",
	}, filterNames...)
	restrictedPaths = []string{"actor.name", "raw.v", "raw.n", "raw.list.v", "actor.context.inner.v", "entity.after_value.n"}
)

// path returns one that is restricted only if that is allowed.
func (g generator) path(secrets bool) string {
	if secrets && g.oneIn(3) {
		return pick(g, restrictedPaths...)
	}
	return pick(g, clearPaths...)
}

func quote(text string) string { return strings.ReplaceAll(string(encode(text)), "*", `\*`) }

// clause returns a filter of at most so many levels, on values that the log mostly has.
func (g generator) clause(log model, levels int, secrets bool) clause {
	if levels == 0 || g.oneIn(4) {
		return g.term(log, secrets)
	}
	a, b := g.clause(log, levels-1, secrets), g.clause(log, levels-1, secrets)
	return pick(g, a.or(b), a.or(b), a.and(b), a.and(b.not()).spelled("("+a.text+") -("+b.text+")"), a.not())
}

func (g generator) term(log model, secrets bool) clause {
	path := g.path(secrets)
	sample := func() string {
		for range 20 {
			if values := pick(g, log...).at(path); len(values) > 0 && present(values[0]) {
				text, _ := scalarText(values[0])
				return text
			}
		}
		return "pending"
	}
	text := sample()
	half := []rune(text)
	start, end := string(half[:(len(half)+1)/2]), string(half[len(half)/2:])
	switch kind := g.IntN(12); {
	case kind == 0:
		return termAt(path, ":*", present)
	case kind == 1:
		return g.search(pick(g, "timed out", "É", "a/b", "N-1", "404", `"*"`, "nowhere"), secrets)
	case kind == 2:
		return g.keyTerm(log)
	case kind == 3 && secrets:
		changed := func(e event) bool {
			return !slices.EqualFunc(e.at("entity.before_value.n"), e.at("entity.after_value.n"), func(a, b any) bool { return canonicalJSON(a) == canonicalJSON(b) })
		}
		return term(`changed("n")`, changed, "entity.before_value", "entity.after_value")
	case kind <= 4 && path != "activity_sequence":
		return termAt(path, ":"+quote(strings.ToUpper(end)), func(v any) bool { return contains(v, end) })
	case kind == 5 && path != "activity_sequence":
		return pick(g, resembling(path, strings.TrimSuffix(quote(start), `"`)+`*"`, start, strings.HasPrefix), resembling(path, `"*`+quote(end)[1:], end, strings.HasSuffix))
	case kind <= 7:
		return g.ordered(path, text)
	case kind == 8:
		return equal(path, text).not().spelled(path + " != " + quote(text))
	case kind == 9:
		other := sample()
		return equal(path, text).or(equal(path, other)).spelled(path + " = (" + quote(text) + " OR " + quote(other) + ")")
	}
	return equal(path, text)
}

func equal(path, text string) clause {
	return termAt(path, " = "+quote(text), func(v any) bool {
		if _, ok := v.(json.Number); ok {
			return rational(text) != nil && rational(v).Cmp(rational(text)) == 0
		}
		own, ok := scalarText(v)
		return ok && own == text
	})
}

func resembling(path, pattern, part string, has func(text, part string) bool) clause {
	return termAt(path, " = "+pattern, func(v any) bool {
		own, ok := scalarText(v)
		return ok && has(own, part)
	})
}

// comparison returns an operator, and whether it holds for the result of a Compare.
func (g generator) comparison() (string, func(order int) bool) {
	operator := pick(g, "<", "<=", ">", ">=")
	return " " + operator + " ", func(order int) bool { return strings.Contains(operator, string("<=>"[order+1])) }
}

func (g generator) ordered(path, text string) clause {
	operator, holds := g.comparison()
	if bound := rational(text); bound != nil {
		return termAt(path, operator+text, func(v any) bool { return rational(v) != nil && holds(rational(v).Cmp(bound)) })
	}
	return termAt(path, operator+quote(text), func(v any) bool {
		own, ok := v.(string)
		return ok && holds(strings.Compare(own, text))
	})
}

// keyTerm returns one on the id, the seq or the timestamp.
func (g generator) keyTerm(log model) clause {
	operator, holds := g.comparison()
	other := pick(g, log...)
	id, at, seq := cmp.Or(other["id"], g.uuid().String()), cmp.Or(other["timestamp"], stamp(g.time())), g.IntN(len(log))
	return pick(g, equal("id", id),
		term("timestamp"+operator+quote(at), func(e event) bool { return holds(strings.Compare(e["timestamp"], at)) }),
		term(fmt.Sprint("seq", operator, seq), func(e event) bool { return holds(cmp.Compare(number(e["seq"]), seq)) }))
}

// search returns a search for text in an object, or in every standard field.
func (g generator) search(text string, secrets bool) clause {
	in := func(v any) bool { return contains(v, text) }
	if g.oneIn(2) {
		return termAt(pick(g, "context", map[bool]string{false: "context.inner", true: "raw"}[secrets]), ":"+quote(text), in)
	}
	unsought := append([]string{"timestamp", "received_at", "seq", "erased"}, restricted...)
	return term(quote(text), func(e event) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(e)), func(path string) bool {
			return !slices.Contains(unsought, path) && slices.ContainsFunc(e.at(path), in)
		})
	})
}
