package source

import (
	"slices"
	"strings"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
)

// A meaning is what the name of a key or a column tells us.
type meaning struct {
	folded string

	field   event.Field // if isField
	isField bool
	isGroup bool   // of fields, such as actor
	label   string // the KEY of metadata.KEY

	synonym event.Field // that other logs call by this name, if rank is above 0
	rank    int         // the best name for a field has the highest
	hint    hint

	negative func() bool // true, under this name, says that something went wrong
}

// names remembers meanings, since the records of a stream repeat their names.
type names map[string]*meaning

func (n names) of(name string) *meaning {
	if m := n[name]; m != nil {
		return m
	}
	m := &meaning{folded: fold(strings.Clone(name))}
	m.field, m.isField = ownNames[m.folded]
	m.isGroup, m.hint = groupNames[m.folded], hints[m.folded]
	m.negative = sync.OnceValue(func() bool { return isNegative(m.folded) })
	if prefix, key, _ := strings.Cut(name, "."); strings.EqualFold(prefix, event.Metadata.String()) {
		m.label = strings.Clone(key)
	}
	for field, list := range synonyms {
		if i := slices.Index(list, m.folded); i >= 0 {
			m.synonym, m.rank = field, len(list)-i
		}
	}
	const mostNames, longestName = 4096, 256
	if len(n) == mostNames {
		clear(n)
	}
	if len(name) <= longestName {
		n[strings.Clone(name)] = m // A clone, lest it keep the whole record in memory.
	}
	return m
}

// ofMember returns the meaning of a member's name, which a row knows from its header.
func (n names) ofMember(member value) *meaning {
	if known := member.doc.meanings; len(known) > 0 {
		return known[member.at-1]
	}
	return n.of(member.name())
}

// has reports whether an object has a member that is named as one of our fields.
func (n names) has(object value, f event.Field) bool {
	for member := range object.children() {
		if m := n.ofMember(member); m.isField && m.field == f {
			return true
		}
	}
	return false
}

// synonym returns the member of an object that has the best of the names which other logs have for a field.
func (n names) synonym(object value, f event.Field) (best value) {
	rank := 0
	for member := range object.children() {
		if m := n.ofMember(member); m.synonym == f && m.rank > rank {
			best, rank = member, m.rank
		}
	}
	return best
}

// ownNames holds the folded names of the fields: entity.id, entity.entity_id, and the filter's entity_id.
var ownNames = func() map[string]event.Field {
	names := map[string]event.Field{"actor": event.ActorID}
	for f := range (event.All &^ event.Writer).Fields() {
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
	for f := range (event.All &^ event.Writer).Fields() {
		names[fold(f.Group())] = f.Group() != ""
	}
	return names
}()

// synonyms lists, best first, the folded names that other logs have for a field. All but the time's are those
// of process logs, in which the case is the flow.
var synonyms = map[event.Field][]string{
	event.Timestamp: {
		"timestamp", "timetimestamp", "completetimestamp", "eventtimestamp", "eventtime", "occurredat", "datetime",
		"time", "eventdate", "date", "endtimestamp", "endtime", "starttimestamp", "starttime", "createdat", "enddate", "startdate",
	},
	event.ActivityType:        {"conceptname", "activity", "activityname"},
	event.ParentCorrelationID: {"caseconceptname", "caseid", "case"},
	event.ActorID:             {"orgresource", "resource"},
	event.ActorRole:           {"orgrole"},
	event.ActivityStatus:      {"lifecycletransition", "lifecycle"},
}
