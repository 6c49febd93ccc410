package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const pageSize = 200

// A read is an operation whose every request is one query.
type read struct {
	name string
	// query makes up a request. It is nil if the events have no values for this operation.
	query func(draw) query
	// concurrent adds a measurement of the rate with several clients.
	concurrent bool
	// continued asks for the page after the query's first event.
	continued bool
	// large gives auditapi largeMemory in place of the default.
	large bool
	// verify checks an answer that no peer can confirm.
	verify func(query, answer) error
}

// A draw is the source of one request's parameters.
type draw struct {
	*rand.Rand
	*profile
	index int // of the request in its measurement
}

// lookups returns the reads that name what they want, at the default memory or at the large one.
func lookups(p *profile, large bool) []read {
	prefix := "lookup/"
	if large {
		prefix = fmt.Sprint("lookup-", largeMemory, "/")
	}
	all := []read{
		{name: "entity", query: history("entity_id", p.entities.rare(), true)},
		{name: "flow", query: history("correlation_id", p.flows.all(), true)},
		{name: "actor/rare", query: history("actor_id", p.actors.rare(), false)},
		{name: "actor/hot", query: history("actor_id", p.actors.hot(), false)},
		{name: "batch-get", query: batchGet},
	}
	for i := range all {
		all[i].name, all[i].concurrent, all[i].large = prefix+all[i].name, true, large
	}
	return all
}

func reads(p *profile) []read {
	all := append(lookups(p, false), read{name: "next-page", query: nextPage, concurrent: true, continued: true})
	for _, s := range []read{
		{name: "unfiltered/any-range", query: draw.anyRange},
		{name: "unfiltered/wide", query: draw.wideRange},
		{name: "filtered/type", query: filtered("activity_type", p.types.all())},
		{name: "filtered/group", query: filtered("activity_group", p.groups.all())},
		{name: "filtered/status", query: filtered("activity_status", p.statuses.all())},
		{name: "filtered/outcome", query: filtered("outcome", p.outcomes.all())},
		{name: "filtered/error-code", query: filtered("error_code", p.errorCodes.all())},
		{name: "filtered/mixed", query: mixed(p.types.all(), p.statuses.all())},
		{name: "metadata/common", query: byMetadata(p.commonKey, p.commonValues, false)},
		{name: "metadata/rare", query: byMetadata(p.rareKey, p.rareValues.rare(), true)},
	} {
		all = append(all, read{name: "count/" + s.name, query: tile(s.query)}, read{name: "first-page/" + s.name, query: s.query})
	}
	return append(append(all, insights(p)...),
		read{name: "untuned/hot-entity", query: history("entity_id", p.entities.hot(), false)},
		read{name: "untuned/no-match/type", query: noMatch("activity_type")},
		read{name: "untuned/no-match/entity", query: noMatch("entity_id")},
		read{name: "untuned/no-match/role", query: noMatch("actor_role")},
		read{name: "untuned/restricted", query: restricted, continued: true},
		read{name: "untuned/old-as-of/whole", query: oldSnapshot(func(draw) query { return page(time.Time{}, time.Time{}) }), verify: verifySnapshot},
		read{name: "untuned/old-as-of/range", query: oldSnapshot(draw.anyRange), verify: verifySnapshot},
		read{name: "untuned/sort-seq", query: bySeq, verify: verifySeq},
	)
}

func page(from, to time.Time) query { return query{From: from, To: to, Limit: pageSize, Total: true} }

func (q query) where(field string, values ...string) query {
	q.Filters = append(slices.Clip(q.Filters), filter{Field: field, Values: values})
	return q
}

func (q query) about(insight string) query {
	q.Insight = insight
	return q
}

func (d draw) pick(values []string) string { return values[d.IntN(len(values))] }

// part returns a fraction of the events' span. It all but never ends on a whole minute.
func (d draw) part(fraction float64) time.Duration {
	return time.Duration(fraction * float64(d.end.Sub(d.first))).Truncate(time.Microsecond)
}

// ranged returns a first page of a range at a random place.
func (d draw) ranged(width float64) query {
	from := d.first.Add(d.part(d.Float64() * (1 - width)))
	return page(from, from.Add(d.part(width)))
}

// anyRange spreads its widths evenly from the first requests on, so that a contender too slow for more than
// a few is still timed on a typical range.
func (d draw) anyRange() query { return d.ranged(math.Mod(0.5+float64(d.index)*math.Phi, 1)) }

func (d draw) wideRange() query { return d.ranged(0.9) }

// allTime returns a first page of nearly everything. Its end varies, since a few hot values cannot.
func (d draw) allTime() query { return page(time.Time{}, d.end.Add(-d.part(d.Float64()/1000))) }

// nextPage has a scope that ends at a sampled event.
func nextPage(d draw) query {
	skip := len(d.events) / 5
	to := d.events[skip+d.IntN(len(d.events)-skip)].Timestamp.Add(time.Microsecond)
	return query{From: d.first, To: to, Limit: pageSize}
}

func restricted(d draw) query {
	q := nextPage(d)
	q.Restricted = true
	return q
}

func batchGet(d draw) query {
	ids := make([]string, pageSize)
	for i := range ids {
		ids[i] = d.events[d.IntN(len(d.events))].ID.String()
	}
	return query{IDs: ids}
}

// given returns build, or nil if there are no values for it.
func given(values []string, build func(draw) query) func(draw) query {
	if len(values) == 0 {
		return nil
	}
	return build
}

func history(field string, values []string, few bool) func(draw) query {
	return given(values, func(d draw) query {
		q := d.allTime().where(field, d.pick(values))
		q.Few = few
		return q
	})
}

// filtered takes the values in turn, so that each weighs the same however rare it is.
func filtered(field string, values []string) func(draw) query {
	return given(values, func(d draw) query {
		q := d.anyRange().where(field, values[d.index%len(values)])
		q.StatusesOf = d.statusesOf
		return q
	})
}

func mixed(types, statuses []string) func(draw) query {
	return given(statuses, func(d draw) query {
		anyOf := slices.Compact([]string{d.pick(types), d.pick(types)})
		return filtered("activity_status", statuses)(d).where("activity_type", anyOf...)
	})
}

func byMetadata(key string, values []string, few bool) func(draw) query {
	return given(values, func(d draw) query {
		q := d.wideRange().where("metadata."+key, d.pick(values))
		q.Few = few
		return q
	})
}

func tile(scope func(draw) query) func(draw) query {
	if scope == nil {
		return nil
	}
	return func(d draw) query {
		q := scope(d)
		q.Limit = 0
		return q
	}
}

func noMatch(field string) func(draw) query {
	return func(d draw) query {
		q := d.wideRange().where(field, fmt.Sprintf("absent-%x", d.Uint64()))
		q.Few = true
		return q
	}
}

// midLog returns a seq in the middle half of the log.
func (d draw) midLog() int64 { return d.stored/4 + d.Int64N(d.stored/2) }

func oldSnapshot(scope func(draw) query) func(draw) query {
	return func(d draw) query {
		q := scope(d)
		q.AsOf = d.midLog()
		return q
	}
}

func bySeq(d draw) query { return query{AfterSeq: d.midLog(), Limit: pageSize, Total: true} }
