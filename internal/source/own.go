package source

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/event"
)

// ownFormat is our own shape as people write it, nested or flat, in JSON or as a table's columns.
var ownFormat = &format{
	name:    "events",
	matches: func(m *Mapper, r view) bool { return !r.isRow && m.names.has(r.value, event.ActivityType) },
	fill:    fillOwn,
}

// mappedFormat is any other JSON. But for the time and the outcome, it maps only what the user's rules say.
var mappedFormat = &format{
	name:    "json",
	matches: func(m *Mapper, r view) bool { return m.rules.findActivity(r) },
	fill: func(d *draft) error {
		for member := range d.record.children() {
			d.noteHint(d.record.names.ofMember(member), member)
		}
		d.takeTime(d.record.names.synonym(d.record.value, event.Timestamp))
		return nil
	},
}

func fillOwn(d *draft) error {
	var (
		given    event.Set
		ranks    [event.NumFields]int
		synonyms [event.NumFields]value
	)
	r := d.record
	for member := range r.children() {
		m := r.names.ofMember(member)
		// The best name that the record has counts even without a value: another column means something else.
		if m.rank > ranks[m.synonym] {
			synonyms[m.synonym], ranks[m.synonym] = member, m.rank
		}
		switch {
		case r.isRow && !member.present():
		case m.label != "":
			d.label(m.label, member)
		case m.isGroup && member.isObject():
			for inner := range member.children() {
				f, isField := ownNames[m.folded+r.names.of(inner.name()).folded]
				d.setNamed(&meaning{field: f, isField: isField}, inner, &given)
			}
		default:
			d.setNamed(m, member, &given)
		}
	}
	if !given.Has(event.ActivityType) && r.isRow && !r.names.has(r.value, event.ActivityType) { // A process log.
		d.keepRaw = true
		for f := range (event.Sent &^ given &^ event.Timestamp.Set()).Fields() {
			if synonyms[f].present() {
				d.set(f, synonyms[f])
			}
		}
	} else if d.oddOutcome.exists() {
		d.strictOutcome = true
	}
	d.takeTime(synonyms[event.Timestamp])
	return nil
}

// setNamed sets the field that a name stands for. What has no field, or comes a second time, stays in raw.
func (d *draft) setNamed(m *meaning, v value, given *event.Set) {
	switch {
	case v.isNull() && (m.isField || m.isGroup):
	case m.folded == event.ErasedKey && listsErased(v): // An export says what it lacks, and here that is absent.
	case !m.isField || given.Has(m.field):
		d.keepRaw = true
		d.noteHint(m, v)
	case !event.Assigned.Has(m.field): // An export has them, and the server assigns them anew.
		*given |= m.field.Set()
		d.set(m.field, v)
	}
}

// listsErased reports whether a value is, or in a table spells, an array of the paths of restricted fields.
func listsErased(v value) bool {
	var paths []string
	return json.Unmarshal([]byte(v.text()), &paths) == nil && len(paths) > 0 &&
		!slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(event.Restricted.Paths(), path) })
}
