package query

import (
	"context"
	"hash/maphash"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/jsonval"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A Drift says that the before value of an event differs from its entity's previous after value.
type Drift struct {
	Count           int64 // of such events of the entity in scope
	Event, Previous uuid.UUID
	Paths           []string // at which the two differ
	MorePaths       bool
}

// A drift is what a ranking keeps of a [Drift].
type drift struct{ count, event, previous int64 }

// Values are compared by 64-bit hashes, under a seed that no caller knows.
func spellingHash(value []byte) uint64 { return maphash.Bytes(digestSeeds[0], value) }

func meaningHash(value []byte) uint64 {
	return spellingHash(jsonval.Of(value).AppendCanonical(make([]byte, 0, len(value))))
}

// drifted returns the entities of a share that have drifted, each with its first such event in an order. It also counts
// the events that follow an erased value.
//
// Most values come back spelled as they went in. So it first compares spellings, and decodes only the values of the
// entities in which those differ.
func (l *List) drifted(ctx context.Context, s share, sort keyset.Sort) (found map[digest]Ranked, unjudged int64, err error) {
	p := &replay{Log: l.Log, inScope: l.InScope, entities: new(table), hash: spellingHash}
	p.history = l.snapshot().During(event.MinTime, event.Micros(l.InScope.Times().Max+1))
	first, err := l.collect(ctx, p.entities, insight.Entities, l.InScope, s, l.worthLookingUp())
	if err != nil || p.entities.len == 0 {
		return nil, 0, err
	} else if len(first) == p.entities.len {
		p.history = p.history.ofSubjects(insight.Entities, first)
	}

	suspects := new(table)
	err = p.run(ctx, func(c *change, previous state) error {
		switch {
		case c.before == erasedValue, c.before == previous.value:
		case previous.value == erasedValue:
			unjudged++
		case suspects.len == maxKept && suspects.find(p.entities.slots[c.place].digest) < 0:
			return errFull
		default:
			if err := suspects.reserve(1, func(int) error { return nil }); err != nil {
				return err
			}
			suspects.add(p.entities.slots[c.place].digest)
		}
		return nil
	})
	if err != nil || suspects.len == 0 {
		return nil, unjudged, err
	}

	found = map[digest]Ranked{}
	p.Log, p.entities, p.hash = l.besides(suspects.len*keptBytes).Log, suspects, meaningHash
	err = p.run(ctx, func(c *change, previous state) error {
		if c.before == previous.value || c.before == erasedValue || previous.value == erasedValue {
			return nil
		}
		entity := suspects.slots[c.place].digest
		r, seen := found[entity]
		if !seen {
			r.drift = new(drift)
		}
		if r.drift.count++; !seen || sort.Compare(c.Key, r.Key) < 0 {
			r.Key, r.drift.event, r.drift.previous = c.Key, c.Seq, previous.seq
		}
		found[entity] = r
		return nil
	})
	return found, unjudged, err
}

// A drift names its first paths, up to so many and so many bytes.
const (
	maxDriftPaths = 100
	maxDriftBytes = 16 << 10
)

// explain gives each of some listed entities the drift that it has in a ranking.
func (l *List) explain(ctx context.Context, listed []Listed, ranked []Ranked) error {
	var seqs []int64
	for i := range ranked {
		seqs = append(seqs, ranked[i].drift.previous, ranked[i].drift.event)
	}
	var d *Drift
	var previous []byte
	next, memory := 0, 0
	return l.readSeqs(ctx, seqs, insight.ChangeFields, func(e *event.Event) error {
		if d == nil {
			d, previous = &Drift{Count: ranked[next].drift.count, Previous: e.ID}, e.Values[event.EntityAfter]
			return nil
		}
		d.Event = e.ID
		memory += d.addPaths(previous, e.Values[event.EntityBefore])
		listed[next].Drift, d, next = d, nil, next+1
		return l.need(memory)
	})
}

// addPaths notes where two values differ, and returns how many bytes that takes.
func (d *Drift) addPaths(a, b []byte) (size int) {
	jsonval.Diff(jsonval.Of(a), jsonval.Of(b), func(steps []string) {
		if d.MorePaths {
			return
		}
		path := filter.PathText(steps)
		if d.MorePaths = len(d.Paths) == maxDriftPaths || size+len(path) > maxDriftBytes; !d.MorePaths {
			d.Paths, size = append(d.Paths, path), size+len(path)
		}
	})
	return size
}
