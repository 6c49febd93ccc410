// Package source turns the records of other systems into events. It knows nothing of where they come from.
//
// A record always becomes the same event with the same id, in whatever envelope it comes, so any input can be
// replayed and nothing is stored twice. Sources reuse their own ids, so ours is a hash of the whole record.
// Nothing is lost on the way: a record is kept whole in the restricted field raw unless the event says all
// that it said, and what no rule maps is kept only there.
//
// The folder formats declares what each system's records look like and where their fields are.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// Options says what cannot be told from the records themselves.
type Options struct {
	Format    string         // one of Formats, or "" to recognise each record
	Mapping   []byte         // YAML that declares more formats, which are tried first
	Map       []string       // FIELD=PATH rules, which override the format's own
	Zone      *time.Location // of times that name none; nil refuses them
	DateOrder DateOrder
	// DefaultTime is for records that have an identity and no time, as CloudEvents may. Zero refuses them.
	DefaultTime time.Time
}

// A Mapper maps the records of one stream after another. It is not safe for concurrent use.
type Mapper struct {
	formats     []*format // that a record may be in
	declared    []*format // the user's own among them
	fallback    *format   // for a record that none matches
	rules       rules
	calendar    calendar
	defaultTime time.Time

	last    *format // of the stream's last record
	repeats repeats

	// The rest only saves work from one record to the next.
	names     names
	document  document
	completed document
	records   []Record
	passed    []value // the members of envelopes that hold no record
	extras    []Extra
	draft     draft
	objects   [event.NumFields][]byte
	canonical canonical
	text      []byte
}

// An Event is what a record became. Its slices are valid until the Mapper is next used.
type Event struct {
	JSON []byte // valid, on one line, and with an id
	// Derived means that the id is a hash of the record: an event stored under it came from the same record.
	Derived bool
	// Verbatim means that the record was an event already, and JSON is the record itself.
	Verbatim bool
	// AsWritten is set if JSON has the record in a canonical spelling, and has it as it was written instead. The
	// first release stored it so, and a conflict is a true one only if this conflicts too.
	AsWritten []byte
}

// A Skip is the error for a record that is in order but stands for no event. It says what the record is.
type Skip string

func (s Skip) Error() string { return string(s) }

// A Place is where a record stands in a stream that may be read from any point, and in any order.
type Place struct {
	Name string    // the same on every replay, and that of no other record
	Time time.Time // for a record that names none; it may be zero
	Key  []byte    // the JSON that the stream keeps beside the record, if any
}

// NewMapper returns a Mapper, or an error that names the option at fault.
func NewMapper(o Options) (m *Mapper, err error) {
	m = &Mapper{calendar: calendar{zone: o.Zone, order: o.DateOrder}, defaultTime: o.DefaultTime, names: names{}}
	if !o.DateOrder.valid() {
		return nil, fmt.Errorf("--date-order must be %s or %s", DayFirst, MonthFirst)
	}
	for _, text := range o.Map {
		r, err := parseRule(text)
		if err != nil {
			return nil, fmt.Errorf("--map %s: %w", text, err)
		}
		m.rules, m.fallback = append(m.rules, r), mappedFormat
	}
	if o.Mapping != nil {
		if m.declared, err = parseFormats(o.Mapping, nil); len(m.declared) == 0 {
			return nil, fmt.Errorf("--mapping: %w", cmp.Or(err, errors.New("the file declares no format")))
		}
	}
	m.formats = slices.Concat(m.declared, builtIn())
	if o.Format != "" {
		isOther := func(f *format) bool { return f.name != o.Format }
		m.formats, m.declared = slices.DeleteFunc(m.formats, isOther), slices.DeleteFunc(m.declared, isOther)
		if len(m.formats) == 0 {
			return nil, fmt.Errorf("--format %q is unknown; the formats are %s", o.Format, strings.Join(Formats(), ", "))
		}
		m.fallback = m.formats[0]
	}
	return m, nil
}

func (m *Mapper) takes(f *format) bool { return slices.Contains(m.formats, f) }

// Restart begins another stream. Identical records within a stream are separate events if they carry no
// identity of their own; the same records in another stream are the same events again.
func (m *Mapper) Restart() { m.repeats, m.last = repeats{}, nil }

// Unused returns the rules that have found a value in no record so far.
func (m *Mapper) Unused() (rules []string) {
	for _, r := range m.rules {
		if !r.used {
			rules = append(rules, r.text)
		}
	}
	return rules
}

// MapAt is Map for a text that must be one record.
func (m *Mapper) MapAt(text []byte, at Place) (Event, error) {
	records := m.Open(text)
	if len(records) != 1 {
		return Event{}, fmt.Errorf("the text has %d records, and not one", len(records))
	}
	return m.Map(records[0], at)
}

// Map returns the event for a record. Identical records are told apart by their place or, if that has no name,
// by how many came before. The error quotes no value but a time.
func (m *Mapper) Map(r Record, at Place) (Event, error) {
	switch {
	case r.err != nil:
		return Event{}, r.err
	case r.ready != nil:
		m.last = ownFormat
		return Event{JSON: r.ready, Verbatim: r.verbatim}, nil
	case r.value.isNull() && m.inDebezium():
		return Event{}, errTombstone
	case !r.value.isObject():
		return Event{}, errors.New("the record is not a JSON object")
	}
	if m.last = cmp.Or(r.format, m.fallback); m.last == nil {
		return Event{}, errors.New("the record is in no known format, and has no activity_type: " +
			"say where its fields are, as in --map activity_type=PATH --map timestamp=PATH")
	}
	if m.last == ownFormat && !r.isRow && r.value.member("id").isString() { // It may have been indented, or in an envelope.
		if ready := m.asEvent([]byte(r.value.raw())); ready != nil {
			return Event{JSON: ready}, nil
		}
	}
	if m.last == mappedFormat {
		if err := m.checkNoBatch(r.value); err != nil {
			return Event{}, err
		}
	}
	if !r.isRow {
		r.value = m.complete(r.value, m.last.implied)
	}
	return m.build(m.last, r, at)
}

func (m *Mapper) build(f *format, r Record, place Place) (Event, error) {
	d := &m.draft
	*d = draft{
		Event: event.Event{Labels: d.Labels[:0]}, arena: d.arena[:0], objects: &m.objects, delivery: d.delivery[:0],
		record: m.view(r.value, r.isRow), whole: r.value, place: place, calendar: m.calendar, keepRaw: f != ownFormat, unique: f.unique,
	}
	d.calendar.order = cmp.Or(d.calendar.order, r.order)
	if f == debeziumFormat && place.Key == nil && r.around.exists() { // As kcat and Kafka's REST proxy write messages.
		d.place.Key = []byte(r.around.member("key").open().raw())
	}
	if err := f.fill(d); err != nil {
		return Event{}, err
	}
	if err := m.rules.apply(d, r.around); err != nil {
		return Event{}, err
	}
	at, err := d.finish(m.defaultTime)
	if err != nil {
		return Event{}, err
	}
	e := Event{Derived: d.ID == uuid.Nil}
	if e.Derived {
		d.ID = m.deriveID(d, at)
	} else if d.keepRaw {
		e.AsWritten = m.respell(d, f)
	}
	m.text = d.AppendSent(m.text[:0])
	e.JSON = m.text
	// A draft keeps all of the server's rules but those on size and depth, so only these need its parser.
	if len(e.JSON) > event.MaxBytes || d.depth >= event.MaxDepth {
		err = validate(e.JSON)
	}
	return e, err
}

// respell makes what a draft has copied from its record canonical. The server compares events that share an id
// byte for byte, and systems do not keep the order of keys. It returns the event as it was, if that differs.
func (m *Mapper) respell(d *draft, f *format) []byte {
	before, changed := d.AppendSent(nil), false
	for field := range event.Sent.Fields() {
		// The context and the values of one of our own events stay as their producer spelled them.
		if text := d.Values[field]; text != nil && field.Type() == event.JSON && (f != ownFormat || field == event.Raw) {
			d.Values[field] = bytes.Clone(m.canonical.spell(jsonValue(string(text)), false, nil))
			changed = changed || !bytes.Equal(text, d.Values[field])
		}
	}
	if !changed {
		return nil
	}
	return before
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
