package e2e

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// A generator makes the same events and scopes from the same seed, within one calendar month.
type generator struct{ *rand.Rand }

func seeded(seed string) generator {
	hash := fnv.New64a()
	hash.Write([]byte(seed))
	return generator{rand.New(rand.NewPCG(hash.Sum64(), 0))}
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// month returns the start of the month that is so many from the present one.
func month(offset int) time.Time {
	now := time.Now().UTC()
	return time.Date(now.Year(), now.Month()+time.Month(offset), 1, 0, 0, 0, 0, time.UTC)
}

// landmarks are where a second, an hour, a day and a month all end at once.
var landmarks = []time.Time{
	instant("1931-05-01T00:00:00Z"), time.Unix(0, 0), month(0), month(1), month(2), instant("2099-01-01T00:00:00Z"),
}

// time returns a time a few steps of each size from a landmark, so that ties and whole units are common.
func (g generator) time() time.Time {
	t := pick(g, landmarks...)
	for _, step := range []time.Duration{24 * time.Hour, time.Hour, time.Second, 250 * time.Millisecond, time.Microsecond} {
		if g.oneIn(2) {
			t = t.Add(time.Duration(g.IntN(5)-2) * step)
		}
	}
	return t
}

// uuid returns a random version 4 UUID.
func (g generator) uuid() uuid.UUID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], g.Uint64()&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], g.Uint64()>>2|1<<63)
	return id
}

// uuidAt returns a version 7 UUID of the time's millisecond.
func (g generator) uuidAt(t time.Time) uuid.UUID {
	id := g.uuid()
	binary.BigEndian.PutUint64(id[:8], uint64(t.UnixMilli())<<16|0x7000|g.Uint64N(0x1000))
	return id
}

// plain returns a small event with the given fields.
func (g generator) plain(fields event) event {
	t := g.time()
	return event{
		"id":            pick(g, g.uuid(), g.uuidAt(t), g.uuidAt(g.time())).String(),
		"timestamp":     stamp(t),
		"activity_type": "PLAIN",
		"outcome":       "success",
	}.with(fields)
}

// private begins every restricted value that the generator makes.
const private = "private-"

// full returns an event with every field. Many filters draw on the same few words, so that a server which
// looks at the wrong field finds the wrong events.
func (g generator) full() event {
	word := func() string { return pick(g, "red", "Red", "green", "a,b") }
	name := func(n int) string { return "n-" + strconv.Itoa(g.IntN(1+g.IntN(n))) }
	secret := func() string { return fmt.Sprintf("%s%x", private, g.Uint64()) }
	return g.plain(event{
		"activity_id": name(1000), "activity_sequence": strconv.Itoa(g.IntN(9) - 1),
		"activity_type": word(), "activity_group": word(), "activity_status": word(), "error_code": word(),
		"outcome":          pick(g, "success", "failure", "pending", "unknown"),
		"parent_flow.type": word(), "parent_flow.group": word(), "parent_flow.correlation_id": name(40),
		"target_flow.type": word(), "target_flow.group": word(), "target_flow.correlation_id": name(40),
		"entity.type": word(), "entity.id": name(60),
		"actor.id": name(20), "actor.id_type": word(), "actor.actor_type": word(), "actor.role": word(),
		"metadata.region": word(), "metadata.partner_id": name(8), "metadata.request": name(3000),
		"context":             fmt.Sprintf(`{"attempt":%d}`, g.IntN(5)),
		"entity.before_value": `{"owner":"` + secret() + `"}`, "entity.after_value": `["` + secret() + `"]`,
		"actor.name": secret(), "actor.context": `{"ip":"` + secret() + `"}`, "raw": `"` + secret() + `"`,
	})
}

// events returns events that each lack a random part of the optional fields.
func (g generator) events(n int) []event {
	return times(n, func(int) event {
		e := g.full()
		for _, path := range slices.Sorted(maps.Keys(e)) {
			if !slices.Contains([]string{"id", "timestamp", "activity_type", "outcome"}, path) && g.oneIn(3) {
				delete(e, path)
			}
		}
		return e
	})
}

func times[T any](n int, each func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = each(i)
	}
	return all
}

var filterNames = append(slices.Sorted(maps.Keys(filters)), "metadata.region", "metadata.partner_id", "metadata.request")

// scope returns a query on the log: filters that mostly match something, a range, a snapshot and a sort.
func (g generator) scope(log model) url.Values {
	query := url.Values{}
	for range pick(g, 0, 1, 1, 1, 2, 2, 3) {
		name := pick(g, filterNames...)
		for range pick(g, 1, 1, 2, 3) {
			value, present := pick(g, log...)[pick(g, filtered(name)...)]
			if !present {
				value = "pending" // A valid outcome, and a word that no other field has.
			}
			query.Add(name, value)
		}
	}
	return g.narrow(query, log)
}

// narrow adds to a query, at random, a range that cuts through the log's events, a snapshot and a sort.
func (g generator) narrow(query url.Values, log model) url.Values {
	edges := times(2, func(int) time.Time {
		near := instant(pick(g, log...)["timestamp"])
		return pick(g, g.time(), near, near.Add(time.Microsecond), near.Truncate(time.Second), near.Truncate(time.Hour))
	})
	slices.SortFunc(edges, time.Time.Compare)
	for i, name := range []string{"from", "to"} {
		if !g.oneIn(3) {
			query.Set(name, edges[i].In(pick(g, time.UTC, time.FixedZone("", 19800))).Format(time.RFC3339Nano))
		}
	}
	asOf := len(log)
	if g.oneIn(3) {
		asOf = g.IntN(len(log) + 1)
		query.Set("as_of", strconv.Itoa(asOf))
	}
	query.Set("sort", pick(g, "-timestamp", "timestamp", "seq", "-timestamp,-seq", "timestamp,seq"))
	if query.Get("sort") == "seq" && g.oneIn(2) {
		query.Set("after_seq", strconv.Itoa(g.IntN(asOf+1)))
	}
	return query
}
