package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// ownFormat is our own shape as people write it, nested or flat, in JSON or as a table's columns.
var ownFormat = format{
	name:    "events",
	matches: hasActivityType,
	fill:    fillOwn,
}

func hasActivityType(r *record) bool {
	return slices.ContainsFunc(r.members, func(m member) bool { return ownNames[m.folded] == event.ActivityType })
}

// ownNames holds the folded names of the fields: entity.id, entity.entity_id, and the filter's entity_id.
var ownNames = func() map[string]event.Field {
	names := map[string]event.Field{"actor": event.ActorID}
	for f := range event.All.Fields() {
		noun := f.Group()[strings.LastIndexByte(f.Group(), '_')+1:]
		for _, name := range []string{f.String(), f.Group() + noun + f.Name(), f.Group() + f.Filter(), f.Filter()} {
			if _, taken := names[fold(name)]; !taken && name != f.Group() && name != "" {
				names[fold(name)] = f
			}
		}
	}
	return names
}()

// groupNames holds the folded names of the objects in an event.
var groupNames = func() map[string]bool {
	names := map[string]bool{}
	for f := range event.All.Fields() {
		names[fold(f.Group())] = f.Group() != ""
	}
	return names
}()

// A synonym lists, best first, the folded names that other logs have for a field.
type synonym struct {
	field event.Field
	names []string
}

var (
	timeSynonyms = []synonym{{event.Timestamp, []string{
		"timestamp", "timetimestamp", "completetimestamp", "eventtimestamp", "eventtime", "occurredat", "datetime",
		"time", "eventdate", "date", "endtimestamp", "endtime", "starttimestamp", "starttime", "createdat",
	}}}
	// In a process log the case is the flow.
	processSynonyms = []synonym{
		{event.ActivityType, []string{"conceptname", "activity", "activityname"}},
		{event.ParentCorrelationID, []string{"caseconceptname", "caseid", "case"}},
		{event.ActorID, []string{"orgresource", "resource"}},
		{event.ActorRole, []string{"orgrole"}},
		{event.ActivityStatus, []string{"lifecycletransition", "lifecycle"}},
	}
)

func fillOwn(d *draft) error {
	var given event.Set
	for _, m := range d.record.members {
		if d.record.isRow && !present(m.value) {
			continue
		}
		if key, ok := labelKey(m.name); ok {
			d.label(key, m.value)
		} else if m.value.IsObject() && groupNames[m.folded] {
			for name, value := range m.value.ForEach {
				d.setNamed(m.folded+fold(name.Str), value, &given)
			}
		} else {
			d.setNamed(m.folded, m.value, &given)
		}
	}
	if d.record.isRow && !hasActivityType(d.record) {
		d.keepRaw = true
		if given.Has(event.Outcome) {
			d.setOutcome(d.record.find(event.Outcome.String()))
		}
		d.takeSynonyms(processSynonyms, given)
	}
	d.takeSynonyms(timeSynonyms, given)
	return nil
}

// setNamed sets the field with a folded name. What it has no field for, or a second time, stays in raw.
func (d *draft) setNamed(name string, value gjson.Result, given *event.Set) {
	f, known := ownNames[name]
	switch {
	case value.Type == gjson.Null && (known || groupNames[name]):
	case name == event.ErasedKey && listsErased(value): // An export says what it lacks, and here that is absent.
	case !known || given.Has(f):
		d.keepRaw = true
	case !event.Assigned.Has(f): // An export has them, and the server assigns them anew.
		*given |= f.Set()
		d.set(f, value)
	}
}

// listsErased reports whether a value is, or in a table spells, an array of the paths of restricted fields.
func listsErased(value gjson.Result) bool {
	var paths []string
	return json.Unmarshal([]byte(textOf(value)), &paths) == nil && len(paths) > 0 &&
		!slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(event.Restricted.Paths(), path) })
}

func (d *draft) takeSynonyms(synonyms []synonym, given event.Set) {
	for _, s := range synonyms {
		if given.Has(s.field) {
			continue
		}
		// The best name that the record has counts even without a value: another column means something else.
		if i := s.index(d.record); i >= 0 && present(d.record.members[i].value) {
			d.set(s.field, d.record.members[i].value)
		}
	}
}

// index returns the place of the record's member with the best of the names, or -1.
func (s synonym) index(r *record) int {
	best, rank := -1, len(s.names)
	for i, m := range r.members {
		if n := slices.Index(s.names[:rank], m.folded); n >= 0 {
			best, rank = i, n
		}
	}
	return best
}

// CheckColumns returns nil if the columns name all that an event needs and all that the rules read.
func (m *Mapper) CheckColumns(columns []string) error {
	text := []byte("{")
	for _, column := range columns {
		text, _ = jsontext.AppendQuote(text, column) // Bad UTF-8 is refused with the rows.
		text = append(text, `:"",`...)
	}
	r := newRecord(strings.TrimSuffix(string(text), ",") + "}")
	var mapped event.Set
	for _, rule := range m.rules {
		if !r.find(rule.path).Exists() {
			return fmt.Errorf("no column is named %q, as --map %s asks", rule.path, rule.text)
		}
		mapped |= rule.field.Set()
	}
	if !mapped.Has(event.ActivityType) && !hasActivityType(r) && processSynonyms[0].index(r) < 0 {
		return fmt.Errorf("no column is named as the activity: say which it is with --map %s=COLUMN", event.ActivityType)
	}
	if !mapped.Has(event.Timestamp) && timeSynonyms[0].index(r) < 0 {
		return fmt.Errorf("no column is named as the time: say which it is with --map %s=COLUMN", event.Timestamp)
	}
	return nil
}
