package source

import (
	"fmt"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Record is one record of another system, out of any envelopes that it came in.
type Record struct {
	value  value
	around value   // the outermost object that holds it alone, if any
	format *format // nil if it is in none
	isRow  bool
	order  DateOrder // that its table shows, if any

	ready    []byte // the event, if the record was one already
	verbatim bool   // and needed no change at all
	err      error

	// InList means that it was one of several, in a list or an envelope.
	InList bool
}

// JSON returns a record that is InList.
func (r Record) JSON() []byte { return []byte(r.value.raw()) }

// maxEnvelopes bounds how deep records are looked for.
const maxEnvelopes = 32

// Open returns the records in a JSON text: the text itself, or those that it holds. An envelope is any object
// or array that is no record and has records within it, in lists, objects or strings, at any depth. A text
// that is neither comes back as one record, for Map to refuse. The result is valid until the next call.
func (m *Mapper) Open(text []byte) []Record {
	m.beginRecords()
	if ready := m.asEvent(text); ready != nil {
		m.records = append(m.records, Record{ready: ready, verbatim: len(ready) == len(text)})
	} else if v, err := m.document.parse(string(text)); err != nil {
		m.records = append(m.records, Record{err: err})
	} else if !m.collect(v, value{}, 0) {
		m.records = append(m.records, Record{value: v.open(), err: m.checkEmpty(v)})
	}
	return m.endRecords()
}

// IsRecord reports whether a JSON object is a record, and so is no envelope around others.
func (m *Mapper) IsRecord(text []byte) bool {
	v, _ := new(document).parse(string(text))
	return v.isObject() && m.recognise(m.view(v, false)) != nil
}

// HasRecords reports whether a text is a record or holds any. One that is not JSON may.
func (m *Mapper) HasRecords(text []byte) bool {
	return slices.ContainsFunc(m.Open(text), func(r Record) bool { return r.format != nil || r.InList || !r.value.exists() })
}

// IsEnvelope reports whether all that is in the Records or items of a JSON object must be a record.
func (m *Mapper) IsEnvelope(text []byte) bool {
	v, _ := new(document).parse(string(text))
	return v.isObject() && m.recognise(m.view(v, false)) == nil && !m.looksLikeRecord(v)
}

// looksLikeRecord reports whether an object in no format has a time or something that the rules ask for.
func (m *Mapper) looksLikeRecord(object value) bool {
	return m.names.synonym(object, event.Timestamp).exists() || slices.ContainsFunc(m.rules, func(r rule) bool {
		for range m.names.starts(object, r.path) {
			return true
		}
		return false
	})
}

func (m *Mapper) view(v value, isRow bool) view {
	return view{value: v, isRow: isRow, names: m.names}
}

func (m *Mapper) recognise(r view) *format { return m.firstMatch(m.formats, r) }

func (m *Mapper) firstMatch(formats []*format, r view) *format {
	for _, f := range formats {
		if f.matches(m, r) {
			return f
		}
	}
	return nil
}

// collect adds the records in v, and reports whether v is a record or an envelope.
func (m *Mapper) collect(v, around value, depth int) (found bool) {
	switch v = v.open(); {
	case depth > maxEnvelopes:
	case v.isArray():
		return m.collectList(v, false, depth)
	case v.isObject():
		if f := m.recognise(m.view(v, false)); f != nil {
			m.records = append(m.records, Record{value: v, around: around, format: f})
			return true
		}
		if !around.exists() {
			around = v
		}
		start := len(m.passed)
		for member := range v.children() {
			if depth == 0 && member.isArray() && slices.Contains(ListNames, member.name()) && !m.looksLikeRecord(v) {
				found = m.collectList(member, true, depth+1)
			} else if m.collect(member, around, depth+1) {
				found = true
			} else {
				m.passed = append(m.passed, member)
			}
		}
		if !found {
			m.passed = m.passed[:start]
		}
	}
	return found
}

// ListNames are the keys whose lists are lists of records even if none of those is recognised.
var ListNames = []string{"Records", "items"}

// collectList adds the records in a list. If any element has one, the others are bad records and are not left out.
func (m *Mapper) collectList(list value, sure bool, depth int) bool {
	start := len(m.records)
	for element := range list.children() {
		at := len(m.records)
		switch found := m.collect(element, value{}, depth+1); {
		case found && !sure:
			var passed []Record
			for earlier := range list.children() {
				if earlier == element {
					break
				}
				passed = append(passed, Record{value: earlier.open()})
			}
			m.records, sure = slices.Insert(m.records, at, passed...), true
		case !found && sure:
			m.records = append(m.records, Record{value: element.open()})
		}
	}
	for i := start; i < len(m.records); i++ {
		m.records[i].InList = true
	}
	return sure
}

// checkEmpty returns a Skip for a page of results that has none.
func (m *Mapper) checkEmpty(v value) error {
	if !v.isObject() || m.looksLikeRecord(v) {
		return nil
	}
	for member := range v.children() {
		if member.raw() == "[]" && slices.Contains(usualLists, m.names.ofMember(member).folded) {
			return Skip("empty list")
		}
	}
	return nil
}

// checkNoBatch refuses a record whose list has more records by the user's rules, as one event would hide those.
func (m *Mapper) checkNoBatch(record value) error {
	for list := range record.children() {
		if !list.isArray() || !slices.Contains(usualLists, m.names.of(list.name()).folded) || list.len() < 2 {
			continue
		}
		if first := m.view(list.first().open(), false); first.isObject() && m.rules.findActivity(first) && m.rules.findTime(first) {
			return fmt.Errorf("the rules would take one event from a list of %d, since they fit both the record and those in its %q: "+
				"say which are meant with the match of a --mapping file", list.len(), list.name())
		}
	}
	return nil
}

var usualLists = []string{"records", "value", "events", "logevents", "entries", "data", "results"}

// complete returns a record that begins with those of the implied members that it lacks.
func (m *Mapper) complete(record, implied value) value {
	text := append(m.text[:0], '{')
	for member := range implied.children() {
		if !record.member(member.name()).exists() {
			text = appendMember(text, member)
		}
	}
	if m.text = text; len(text) == 1 {
		return record
	}
	for member := range record.children() {
		m.text = appendMember(m.text, member)
	}
	return m.completed.index(string(append(m.text, '}')))
}
