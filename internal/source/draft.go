package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

// A draft is an event on its way out of a record.
type draft struct {
	event.Event
	record   view
	place    Place
	calendar calendar
	arena    []byte                   // holds the values
	objects  *[event.NumFields][]byte // hold those that grow
	depth    int                      // no value is nested deeper, but for the object that addMember puts around it

	keepRaw bool   // the event does not say all that the record says
	whole   value  // what raw keeps
	id      string // as the record has it

	time           string // as the record has it
	timeFault      error  // why that may not be all of it
	timeOfDelivery bool   // it is another when the record is delivered again

	outcome       string
	hinted        string // the outcome that members without a field imply
	oddOutcome    value  // what stood for the outcome, if that was not one of our words
	strictOutcome bool   // an outcome that cannot be read is an error, not a status

	unique   bool    // an identical record is the same event, delivered again
	delivery []value // the members that differ from one delivery to the next
	key      string  // what tells the record from others, besides its text

	// lookup, if a format sets it, finds the paths of a user's rules.
	lookup func(path string) value
}

// keep returns a copy of text that lasts as long as the draft.
func (d *draft) keep(text string) []byte {
	start := len(d.arena)
	d.arena = append(d.arena, text...)
	return slices.Clip(d.arena[start:])
}

// escape is keep for the text of a string.
func (d *draft) escape(text string) []byte {
	start := len(d.arena)
	d.arena = appendQuoted(d.arena, text)
	return slices.Clip(d.arena[start+1 : len(d.arena)-1])
}

// set gives a field a value, unless that is absent or null, in the type that the field has.
func (d *draft) set(f event.Field, v value) {
	switch {
	case v.isNull():
	case f == event.ID:
		d.id = v.text()
	case f == event.Timestamp:
		d.time, d.timeFault, d.timeOfDelivery, d.calendar.daysLater = v.text(), nil, false, 0
	case f == event.Outcome && v.isNested():
		d.keepRaw = true
		d.noteHint(d.record.names.of(f.String()), v)
	case f == event.Outcome:
		d.setOutcome(f.String(), v)
	case f.Type() == event.JSON:
		d.Values[f] = d.keep(d.jsonOf(v))
	case f.Type() == event.Integer:
		d.Values[f] = d.keep(trimZeros(strings.TrimSpace(v.text())))
	case f == event.Metadata:
		d.setLabels(v.open())
	case v.isNested(): // An object where text belongs may hold anything, so it is not stored in clear.
		d.keepRaw = true
	case v.isString() && len(v.raw()) == len(v.text())+len(`""`) && len(v.raw()) <= event.MaxFilterable: // It needs no escape.
		d.Values[f] = d.keep(v.text())
	default:
		d.setText(f, v.text())
	}
}

// jsonOf returns a value as JSON. A table's cell stands for the JSON that it spells.
func (d *draft) jsonOf(v value) string {
	if d.record.isRow {
		v = v.open()
	}
	d.depth = max(d.depth, v.doc.depth)
	return v.raw()
}

func (d *draft) setText(f event.Field, text string) {
	if f.Filter() != "" {
		text = d.shorten(text)
	}
	d.Values[f] = d.escape(text)
}

// addMember adds JSON to the object in a field, unless that is too large for an event already.
func (d *draft) addMember(f event.Field, name, raw string) {
	object := d.Values[f]
	if len(object) > event.MaxBytes {
		return
	} else if len(object) == 0 || object[0] != '{' {
		object = []byte("{}")
	}
	// The object may be in this buffer already, and then it stays where it is.
	text := separate(append(d.objects[f][:0], object[:len(object)-1]...))
	d.objects[f] = append(append(append(appendQuoted(text, name), ':'), raw...), '}')
	d.Values[f] = d.objects[f]
}

func (d *draft) setLabels(object value) {
	if !object.isObject() {
		d.keepRaw = true
		return
	}
	for member := range object.children() {
		d.label(member.name(), member)
	}
}

// label adds a metadata entry. Of two with the same key the later one counts.
func (d *draft) label(key string, v value) {
	switch {
	case v.isNull():
	case key == "" || v.isNested():
		d.keepRaw = true
	default:
		d.Labels = append(d.Labels, event.Label{Key: d.escape(d.shorten(key)), Value: d.escape(d.shorten(v.text()))})
	}
}

func (d *draft) shorten(text string) string {
	d.keepRaw = d.keepRaw || len(text) > event.MaxFilterable
	return Shorten(text)
}

// Shorten returns text if a filter can match it, and otherwise its start with a digest of all of it.
func Shorten(text string) string {
	if len(text) <= event.MaxFilterable {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	digest := fmt.Sprintf("…sha256:%x", sum[:16])
	return strings.ToValidUTF8(text[:event.MaxFilterable-len(digest)], "") + digest
}

// finish checks the fields, and settles all of them but a derived id. It leaves the id nil if the record has none.
func (d *draft) finish(defaultTime time.Time) (at time.Time, err error) {
	if len(d.Values[event.ActivityType]) == 0 {
		return at, errors.New("activity_type is missing or empty; --map activity_type=PATH takes it from elsewhere")
	}
	if sequence := d.Values[event.ActivitySequence]; sequence != nil {
		n, err := strconv.ParseInt(string(sequence), 10, 64)
		if err != nil {
			return at, errors.New("activity_sequence must be a whole number that fits in 64 bits")
		}
		d.Values[event.ActivitySequence] = strconv.AppendInt(sequence[:0], n, 10)
	}
	if err := d.settleOutcome(); err != nil {
		return at, err
	}
	if d.id != "" {
		if d.ID, err = uuid.Parse(d.id); err != nil || d.ID == uuid.Nil {
			d.ID, d.keepRaw = uuid.Nil, true
		}
	}
	if at, err = d.when(defaultTime); err != nil {
		return at, err
	}
	if d.Timestamp = event.MicrosOf(at); d.Timestamp < event.MinTime || d.Timestamp >= event.MaxTime {
		return at, errors.New("timestamp must lie in the years 0000 to 9999, in UTC")
	}
	labels := len(d.Labels)
	slices.Reverse(d.Labels)
	slices.SortStableFunc(d.Labels, func(a, b event.Label) int { return bytes.Compare(a.Key, b.Key) })
	d.Labels = slices.CompactFunc(d.Labels, func(a, b event.Label) bool { return bytes.Equal(a.Key, b.Key) })
	if d.keepRaw = d.keepRaw || len(d.Labels) < labels; d.keepRaw {
		d.Values[event.Raw] = d.keep(d.jsonOf(d.whole))
	}
	return at, nil
}

// when returns the record's own time. In a stream, the time in its id or else that of its place will do. The
// default does only for a record that would be known again under another time.
func (d *draft) when(defaultTime time.Time) (time.Time, error) {
	minted, hasTime := event.IDTime(d.ID)
	switch {
	case d.timeFault != nil:
		return time.Time{}, d.timeFault
	case d.time != "":
		at, err := d.calendar.parse(d.time)
		if err != nil {
			return at, fmt.Errorf("timestamp %w", err)
		}
		return at, nil
	case d.place.Name != "" && hasTime:
		return minted.Time(), nil
	case !d.place.Time.IsZero():
		return d.place.Time, nil
	case !d.unique || d.ID != uuid.Nil:
		return time.Time{}, errors.New("timestamp is missing or empty; --map timestamp=PATH takes it from elsewhere")
	case defaultTime.IsZero():
		return time.Time{}, errors.New("timestamp is missing or empty; --default-time now supplies one, and --map timestamp=PATH takes it from elsewhere")
	}
	return defaultTime, nil
}
