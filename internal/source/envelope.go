package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// An envelope is not stored, so what it holds besides records must not vanish unseen. Whatever resembles a
// record becomes a bad one, and the rest is named to the caller.

// An Extra is a member of an envelope that has a value and no record.
type Extra struct {
	Name      string
	HasObject bool // it is an object, or a list of them
}

// Extras returns what the envelopes had besides the records that were last opened. It is valid until the next are.
func (m *Mapper) Extras() []Extra { return m.extras }

// OpenRest is [Mapper.Open] for what remains of an envelope whose list of records has been read apart.
func (m *Mapper) OpenRest(text []byte) []Record {
	m.beginRecords()
	if v, err := m.document.parse(string(text)); err != nil {
		m.records = append(m.records, Record{err: err})
	} else if !m.collect(v, value{}, 0) {
		m.passed = slices.AppendSeq(m.passed, v.children())
	}
	return m.endRecords()
}

func (m *Mapper) beginRecords() {
	m.records, m.passed, m.extras = m.records[:0], m.passed[:0], m.extras[:0]
}

// endRecords accounts for the members that collect has passed over, and returns the records.
func (m *Mapper) endRecords() []Record {
	for _, member := range m.passed {
		if m.sift(member, member.name(), false, 0) {
			v := member.open()
			m.extras = append(m.extras, Extra{Name: member.name(), HasObject: v.isObject() || v.first().open().isObject()})
		}
	}
	return m.records
}

// sift adds a bad record for whatever in v resembles a record, and reports whether v has any other value.
func (m *Mapper) sift(v value, name string, inList bool, depth int) (hasMore bool) {
	var fault string
	switch v = v.open(); {
	case strings.HasPrefix(v.raw(), `"{\"`):
		fault = "a string that begins as JSON and is not valid; it may have been cut short"
	case !v.isNested():
		return v.present()
	case depth > maxEnvelopes:
		fault = "a value that is nested too deeply to be searched for records"
	case v.isObject() && m.resemblesRecord(v, name, inList):
		fault = "what looks like a record in no known format: say where its fields are with --map or --mapping, or skip it in a mapping"
	default:
		for child := range v.children() {
			if v.isObject() {
				name = child.name()
			}
			hasMore = m.sift(child, name, v.isArray(), depth+1) || hasMore
		}
		return hasMore
	}
	m.records = append(m.records, Record{value: v, InList: true, err: fmt.Errorf("beside its records, the envelope's %.60q has %s", name, fault)})
	return false
}

var startsAsTimestamp = regexp.MustCompile(`^"\d{4}-\d\d-\d\d[T ]\d\d:`)

// resemblesRecord reports whether an object in no format is more likely a record than a part of its envelope.
// In a list, a time or the list's name is enough. Alone it must also name an activity, as a page's {"timestamp": …} does not.
func (m *Mapper) resemblesRecord(object value, name string, inList bool) bool {
	if inList && (slices.Contains(ListNames, name) || slices.Contains(usualLists, m.names.of(name).folded)) {
		return true
	}
	var hasTime, hasActivity bool
	for member := range object.children() {
		if key := m.names.ofMember(member); member.present() && !member.isNested() {
			hasTime = hasTime || key.synonym == event.Timestamp || key.folded == "ts" || inList && startsAsTimestamp.MatchString(member.raw())
			hasActivity = hasActivity || containsAny(key.folded, "action", "activity", "event", "operation", "verb")
		}
	}
	return hasTime && (inList || hasActivity)
}
