package query

import (
	"context"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/segment"
)

// A sighting is a subject that has matching rows in a segment.
type sighting struct {
	digest  digest
	typ, id []byte
}

func subjectOf(typ, id []byte) insight.Subject {
	return insight.Subject{Type: insight.Text(typ), ID: insight.Text(id)}
}

// subjectColumns returns the names of the columns that have the id and the type of a class of subject.
func subjectColumns(class insight.Class) []segment.Name {
	if class == insight.Entities {
		return []segment.Name{segment.NameOf(class.ID()), segment.NameOf(event.EntityType)}
	}
	return []segment.Name{segment.NameOf(class.ID()), ""}
}

func (m *match) subjectDictionaries(class insight.Class) (ids, types segment.Dictionary) {
	names := subjectColumns(class)
	return m.Dictionary(m.Column(names[0])), m.Dictionary(m.Column(names[1]))
}

// subjectKeys returns the keys that the matching rows have in a counter of [subjectColumns]. They are valid until the
// next call.
func (m *match) subjectKeys(class insight.Class) []uint32 {
	names, keys := subjectColumns(class), m.subjects[:0]
	ids, types := m.Column(names[0]), m.Column(names[1])
	switch {
	case ids == nil:
	case m.takesAll() && (types == nil || types.Codes == 1): // a dictionary has no code that no row has
		for code := range ids.Codes {
			keys = append(keys, uint32(code))
		}
	default:
		for _, cell := range m.count(m.newCounter(0, names...)) {
			keys = append(keys, uint32(cell.key))
		}
	}
	m.subjects = keys
	return keys
}

func (m *match) takesAll() bool {
	return len(m.tests) == 0 && m.seqs == nil && m.from == 0 && m.to == m.Rows()
}

// sight returns the match's subjects of a class that are in a share.
func (m *match) sight(class insight.Class, share share) []sighting {
	keys, sightings := m.subjectKeys(class), m.sightings[:0]
	if m.Missed() {
		return nil
	}
	ids, types := m.subjectDictionaries(class)
	var typ []byte
	var typeDigest digest
	for i, key := range keys {
		if i == 0 || key>>16 != keys[i-1]>>16 {
			typ = types.Value(int(key >> 16))
			typeDigest = digestOf(typ)
		}
		if id := ids.Value(int(uint16(key))); id != nil {
			if d := digestOf(id).with(typeDigest); share.has(d) {
				sightings = append(sightings, sighting{d, typ, id})
			}
		}
	}
	m.sightings = sightings
	return sightings
}

// eachSighting calls use, one call at a time, with the subjects in each target.
func (l *Log) eachSighting(ctx context.Context, class insight.Class, sel Selection, targets []target, share share, use func(task int, found []sighting) error) error {
	var mu sync.Mutex
	return l.scan(ctx, sel, targets, func(task int, m *match) error {
		found := m.sight(class, share)
		if m.Missed() || len(found) == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		return use(task, found)
	})
}

// collect resets t, and fills it with the subjects of a selection that are in share. It also returns the first named
// of them.
func (l *Log) collect(ctx context.Context, t *table, class insight.Class, sel Selection, share share, named int) (first []insight.Subject, err error) {
	t.clear()
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	err = l.eachSighting(ctx, class, sel, targets, share, func(_ int, found []sighting) error {
		if err := t.reserve(len(found), l.need); err != nil {
			return err
		}
		for i := range found {
			t.touch(found[i].digest)
		}
		for i := range found {
			if t.add(found[i].digest); len(first) < min(t.len, named) {
				first = append(first, subjectOf(found[i].typ, found[i].id))
			}
		}
		return nil
	})
	return first, err
}

// CountSubjects returns how many entities or flows have an event in a selection.
func (l *Log) CountSubjects(ctx context.Context, class insight.Class, sel Selection) (total int64, err error) {
	var t table
	err = inShares(func(s share) error {
		_, err := l.collect(ctx, &t, class, sel, s, 0)
		if err == nil {
			total += int64(t.len)
		}
		return err
	})
	return total, err
}

// Present returns a set that has those of some subjects that have an event in a selection.
func (l *Log) Present(ctx context.Context, class insight.Class, subjects []insight.Subject, sel Selection) (map[insight.Subject]bool, error) {
	present := map[insight.Subject]bool{}
	if len(subjects) == 0 {
		return present, nil
	}
	sel = sel.ofSubjects(class, subjects)
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	return present, l.eachSighting(ctx, class, sel, targets, share{}, func(_ int, found []sighting) error {
		for i := range found {
			present[subjectOf(found[i].typ, found[i].id)] = true
		}
		return nil
	})
}
