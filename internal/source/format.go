package source

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
)

// A format is one way in which a system writes a record. Those of one system share a name.
type format struct {
	name    string
	matches func(*Mapper, view) bool
	fill    func(*draft) error
	unique  bool     // each record tells itself from all others, so an identical one was delivered twice
	implied value    // an object of the members that the system leaves out of a record in some exports
	columns []string // of a table that has no header
}

// A view is a record as paths see it.
type view struct {
	value
	within value  // where a path is tried first, if anywhere
	prefix string // or else what is first put before it, as a table has a column for each path
	isRow  bool   // of a table: every value is text, and an empty one is absent
	names  names
}

// find returns the value at a path.
func (r *view) find(path string) value {
	if r.within.exists() {
		if found := r.within.get(path); found.present() {
			return found
		}
	}
	if r.prefix != "" {
		if found := r.names.find(r.value, r.prefix+path); found.present() {
			return found
		}
	}
	if r.isRow {
		return r.names.find(r.value, path)
	}
	return r.get(path)
}

//go:embed formats/*.yaml
var declarations embed.FS

// builtIn returns the formats in the order in which a record is tried against them. Those after mappedFormat
// do not get a record whose activity the user has mapped: the user's mapping says what that record is.
var builtIn = sync.OnceValue(func() []*format {
	declared := func(name string, finish func(*draft) error) []*format {
		text, _ := declarations.ReadFile("formats/" + name + ".yaml")
		formats, err := parseFormats(text, finish)
		if err != nil || len(formats) == 0 {
			panic(fmt.Sprintf("the format %s: %v", name, err))
		}
		return formats
	}
	return slices.Concat(
		[]*format{ownFormat},
		declared("cloudtrail", addResources),
		declared("kubernetes", nil),
		declared("cloudevents", nil),
		[]*format{debeziumFormat, mappedFormat, flatDebeziumFormat},
		declared("gcp", nil),
		declared("entra", nil),
		declared("azure", nil),
		declared("m365", nil),
		declared("okta", nil),
		declared("github", nil),
		declared("vault", nil),
		declared("pgaudit", addAuditEntry),
	)
})

// Formats returns the names of the formats of records.
func Formats() (names []string) {
	for _, f := range builtIn() {
		if !slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}

// A target is where a value goes: a field, or one entry of metadata, context or actor.context.
type target struct {
	field event.Field
	key   string
}

// put gives a target the value that was found at a path, and reports whether the target could use it.
func (d *draft) put(t target, path string, v value) bool {
	switch {
	case t.field == event.Outcome:
		return d.setOutcome(lastKey(path), v)
	case t.key != "" && t.field != event.Metadata:
		d.addMember(t.field, t.key, d.jsonOf(v))
	case v.isNested() && t.field.Type() != event.JSON && t != (target{field: event.Metadata}):
		return false
	case t.key != "":
		d.label(t.key, v)
	default:
		d.set(t.field, v)
		// Whoever names the id says that a record which repeats is the same event. A UUID of zeros says nothing.
		d.unique = d.unique || t.field == event.ID && v.text() != nilID
	}
	return true
}

const nilID = "00000000-0000-0000-0000-000000000000"
