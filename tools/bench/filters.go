package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// The same count, asked for in two ways.
const (
	byParameters = "filter/equal/parameters"
	byFilter     = "filter/equal/filter"
)

var (
	typePlace   = place{Field: event.ActivityType}
	entityPlace = place{Field: event.EntityID}
	actorPlace  = place{Field: event.ActorID}
)

// filterReads returns the reads with the parameter filter: a count over nine tenths of the events' span and, for
// some, a first page without a total, which can stop as soon as it is full.
func filterReads(p *profile) []read {
	entities, actors, types := p.entities.all(), p.actors.hot(), p.types.all()
	numbers, texts := p.member(event.Context, isWhole), p.member(event.Context, isText)
	secrets := p.member(event.EntityAfter, isWhole)
	var all []read
	for _, f := range []struct {
		name       string
		paged      bool
		values     []string
		conditions func(d draw, value string) []condition
	}{
		{"negation", true, p.commonValues, func(d draw, v string) []condition {
			return []condition{{place{event.Metadata, p.commonKey}, equals, v, true}, {typePlace, equals, d.pick(types), true}}
		}},
		{"prefix", true, entities, func(_ draw, v string) []condition { return entityPlace.has(startsWith, part(v, 0, 0.3)) }},
		{"negated-prefix", false, actors, func(_ draw, v string) []condition { return []condition{{actorPlace, startsWith, v, true}} }},
		{"suffix", false, entities, func(_ draw, v string) []condition { return entityPlace.has(endsWith, part(v, 0.8, 1)) }},
		{"number-range", true, numbers.values, numbers.around},
		{"substring/entity", false, entities, func(_ draw, v string) []condition {
			return entityPlace.has(contains, strings.ToLower(part(v, 0.5, 0.8)))
		}},
		{"substring/context", true, texts.values, func(_ draw, v string) []condition { return texts.has(containsWords, strings.ToLower(v)) }},
		{"search/entity", false, entities, searchFor},
		{"search/metadata", false, p.rareValues.all(), searchFor},
		{"search/type", true, types, searchFor},
		{"restricted", true, secrets.values, secrets.around},
	} {
		scope := given(f.values, func(d draw) query { return d.wideRange().when(f.conditions(d, d.pick(f.values))...) })
		all = append(all, read{name: "filter/count/" + f.name, query: tile(scope)})
		if f.paged {
			all = append(all, read{name: "filter/page/" + f.name, query: given(f.values, func(d draw) query {
				q := scope(d)
				q.Total = false
				return q
			})})
		}
	}
	return append(all,
		read{name: byParameters, query: given(actors, func(d draw) query {
			return d.count().where("actor_id", d.pick(actors)).where("activity_type", d.pick(types))
		})},
		read{name: byFilter, query: given(actors, func(d draw) query {
			return d.count().when(slices.Concat(actorPlace.has(equals, d.pick(actors)), typePlace.has(equals, d.pick(types)))...)
		})},
	)
}

func (p place) has(t test, value string) []condition {
	return []condition{{place: p, Test: t, Value: value}}
}

func searchFor(_ draw, text string) []condition { return place{}.has(anywhere, strings.ToLower(text)) }

// part returns the characters of a text between two fractions of its length, and one at least.
func part(text string, from, to float64) string {
	runes := []rune(text)
	start := int(from * float64(len(runes)))
	return string(runes[start:max(int(to*float64(len(runes))), start+1)])
}

// A member is a key of a JSON field, with its value in each sampled event that has one.
type member struct {
	place
	values []string
}

func isText(v gjson.Result) bool { return v.Str != "" }

// isWhole leaves out 0, which is what ClickHouse finds where there is no number.
func isWhole(v gjson.Result) bool {
	n, err := strconv.ParseInt(v.Raw, 10, 32)
	return err == nil && n > 0
}

// member returns the key of the context or of the after value that has the most distinct values of some kind.
func (p *profile) member(field event.Field, ofKind func(gjson.Result) bool) member {
	values := map[string][]string{}
	for _, e := range p.events {
		gjson.ParseBytes(objectOf(e, field)).ForEach(func(key, value gjson.Result) bool {
			if key.Str != "" && ofKind(value) {
				values[key.Str] = append(values[key.Str], value.String())
			}
			return true
		})
	}
	best, most := member{}, 0
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(values[key])))); distinct > most {
			best, most = member{place{field, key}, values[key]}, distinct
		}
	}
	return best
}

func objectOf(e *client.Event, field event.Field) []byte {
	if field == event.Context {
		return e.Context
	}
	return e.Entity.AfterValue
}

// around returns the range from one of the member's numbers to half as much again.
func (m member) around(_ draw, number string) []condition {
	n, _ := strconv.Atoi(number) // isWhole has passed it
	return slices.Concat(m.has(notBelow, number), m.has(below, strconv.Itoa(n+n/2+1)))
}

func shareOfParameters(r *report, f *figure) float64 {
	return quotient(ours(r.find(byParameters, f.Unit)), ours(f))
}
