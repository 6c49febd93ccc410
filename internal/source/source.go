// Package source turns the records of other systems into events. It knows nothing of where they come from.
//
// A record always becomes the same event with the same id, so any input can be replayed and nothing is
// stored twice. Sources reuse their own ids, so ours is a hash of the whole record. Nothing is lost on the
// way: a record is kept whole in the restricted field raw unless the event says all that it said, and what
// no rule maps is kept only there.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// Options says what cannot be told from the records themselves.
type Options struct {
	Format    string         // one of Formats, or "" to recognise each record
	Map       []string       // FIELD=PATH rules, which override the format's own
	Zone      *time.Location // of times that name none; nil refuses them
	DateOrder DateOrder
}

// A Mapper maps the records of one stream after another. It is not safe for concurrent use.
type Mapper struct {
	format   *format // nil to recognise each record
	last     *format
	rules    []rule
	calendar calendar
	repeats  repeats
}

// An Event is what a record became.
type Event struct {
	JSON []byte // valid, on one line, and with an id
	// Derived means that the id is a hash of the record: an event stored under it came from the same record.
	Derived bool
	// Verbatim means that the record was an event already, and JSON is the record itself.
	Verbatim bool
}

// A Skip is the error for a record that is in order but stands for no event. It says what the record is.
type Skip string

func (s Skip) Error() string { return string(s) }

// NewMapper returns a Mapper, or an error that names the option at fault.
func NewMapper(o Options) (*Mapper, error) {
	m := &Mapper{calendar: calendar{zone: o.Zone, order: o.DateOrder}}
	if i := slices.Index(Formats(), o.Format); i >= 0 {
		m.format = formats[i]
	} else if o.Format != "" {
		return nil, fmt.Errorf("--format %q is unknown", o.Format)
	}
	if o.DateOrder != "" && o.DateOrder != DayFirst && o.DateOrder != MonthFirst {
		return nil, fmt.Errorf("--date-order must be %s or %s", DayFirst, MonthFirst)
	}
	for _, text := range o.Map {
		r, err := parseRule(text)
		if err != nil {
			return nil, fmt.Errorf("--map %s: %w", text, err)
		}
		m.rules = append(m.rules, r)
	}
	return m, nil
}

// Restart begins another stream. Identical records within a stream are separate events if they carry no
// identity of their own; the same records in another stream are the same events again.
func (m *Mapper) Restart() { m.repeats, m.last = repeats{}, nil }

// Map returns the event for a JSON record. The error quotes no value but a time.
func (m *Mapper) Map(text []byte) (Event, error) { return m.MapAt(text, Place{}) }

// A Place is where a record stands in a stream that may be read from any point, and in any order.
type Place struct {
	Name string    // the same on every replay, and that of no other record
	Time time.Time // for a record that names none; it may be zero
}

// MapAt is Map for a record that is told from identical ones by its place, not by how many came before.
func (m *Mapper) MapAt(text []byte, at Place) (Event, error) {
	if m.MayBeVerbatim(text) && validate(text) == nil {
		return Event{JSON: text, Verbatim: true}, nil
	}
	if sent, ok := event.Unread(text); ok && m.MayBeVerbatim(sent) && validate(sent) == nil { // a line of an export
		return Event{JSON: sent}, nil
	}
	r, err := parseRecord(text)
	if err != nil {
		return Event{}, err
	}
	f := m.format
	if f == nil {
		f = m.recognise(r)
	}
	if f == nil {
		return Event{}, errors.New("the record is in no known format, and has no activity_type: " +
			"say where its fields are, as in --map activity_type=PATH --map timestamp=PATH")
	}
	m.last = f
	return m.build(f, r, at)
}

// MapRow is Map for a row of a table, given as an object of strings.
func (m *Mapper) MapRow(row []byte) (Event, error) {
	r, err := parseRecord(row)
	if err != nil {
		return Event{}, err
	}
	r.isRow = true
	return m.build(&ownFormat, r, Place{})
}

// TrustAfter is how many records in a row must be valid events before the next are sent without being checked.
// Checking costs a source more than all else, and the server does it anyway; what it refuses is mapped after all.
const TrustAfter = 1000

// MayBeVerbatim reports, at next to no cost, whether Map would return text unchanged provided that it is a
// valid event. Such a record has a UUID, so it maps the same at any place in a stream.
func (m *Mapper) MayBeVerbatim(text []byte) bool {
	if len(m.rules) > 0 || m.format != nil && m.format != &ownFormat || !isLine(text) {
		return false
	}
	id, first := bytes.CutPrefix(text, []byte(`{"id":"`))
	if !first {
		id = []byte(gjson.GetBytes(text, "id").Str)
	}
	id, _, _ = bytes.Cut(id, []byte(`"`))
	_, err := event.ParseID(id)
	return err == nil
}

// IsRecord reports whether a JSON object may be a record, and so must not be taken for an envelope around others.
func (m *Mapper) IsRecord(text []byte) bool {
	r := newRecord(string(text))
	return timeSynonyms[0].index(r) >= 0 ||
		slices.ContainsFunc(formats, func(f *format) bool { return f.matches(r) }) ||
		slices.ContainsFunc(m.rules, func(rule rule) bool { return present(r.find(rule.path)) })
}

// Unused returns the rules that have found a value in no record so far.
func (m *Mapper) Unused() (rules []string) {
	for _, r := range m.rules {
		if !r.used {
			rules = append(rules, r.text)
		}
	}
	return rules
}

func (m *Mapper) recognise(r *record) *format {
	if r.Type == gjson.Null && m.last == &debeziumFormat {
		return m.last
	}
	for _, f := range formats {
		if f.matches(r) {
			return f
		}
	}
	if len(m.rules) > 0 || !r.IsObject() {
		return &mappedFormat
	}
	return nil
}

func (m *Mapper) build(f *format, r *record, at Place) (Event, error) {
	if !r.IsObject() && f != &debeziumFormat {
		return Event{}, errors.New("the record is not a JSON object")
	}
	d := &draft{record: r, place: at, keepRaw: f != &ownFormat, unique: f.unique}
	if err := f.fill(d); err != nil {
		return Event{}, err
	}
	for i := range m.rules {
		m.rules[i].apply(d)
	}
	derived, err := d.finish(m.calendar, &m.repeats)
	if err != nil {
		return Event{}, err
	}
	text := d.AppendSent(make([]byte, 0, len(r.Raw)+1024))
	return Event{JSON: text, Derived: derived}, validate(text)
}

// validate returns the reason for which a server would refuse the event.
func validate(text []byte) error {
	events, err := event.ParseBatch(text)
	if err != nil {
		return problem.New(problem.CodeOf(err), "%s", strings.TrimPrefix(err.Error(), "item 0: "))
	}
	if len(events) != 1 {
		return errors.New("the record is not one JSON object")
	}
	return nil
}

// freeJSON reads any JSON as it was written.
var freeJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)}
