package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// A draft is an event on its way out of a record.
type draft struct {
	event.Event
	record   *record
	place    Place
	id, time string // as the record has them
	keepRaw  bool   // the event does not say all that the record says
	unique   bool   // an identical record is the same event, delivered again
	// lookup, if a format sets it, finds the paths of a user's rules.
	lookup func(path string) gjson.Result
}

// take gives a field the value at the first of the record's paths that has one.
func (d *draft) take(f event.Field, paths ...string) { d.set(f, d.record.get(paths...)) }

// set gives a field a value, unless that is absent or null, in the type that the field has.
func (d *draft) set(f event.Field, value gjson.Result) {
	switch text := textOf(value); {
	case value.Type == gjson.Null:
	case f == event.ID:
		d.id = text
	case f == event.Timestamp:
		d.time = text
	case f.Type() == event.JSON:
		if d.record.isRow {
			value = embedded(value)
		}
		d.Values[f] = []byte(value.Raw)
	case f.Type() == event.Integer:
		d.Values[f] = wholeNumber(text)
	case f == event.Metadata:
		d.setLabels(embedded(value))
	case value.Type == gjson.JSON: // An object where text belongs may hold anything, so it is not stored in clear.
		d.keepRaw = true
	default:
		d.setText(f, text)
	}
}

func (d *draft) setText(f event.Field, text string) {
	if f == event.Outcome {
		text = strings.ToLower(strings.TrimSpace(text))
	}
	if f.Filter() != "" {
		text = d.shorten(text)
	}
	d.Values[f] = event.Escape(text)
}

// setOutcome is for sources with words of their own: one that is no outcome becomes the status.
func (d *draft) setOutcome(value gjson.Result) {
	if d.set(event.Outcome, value); event.OutcomeIndex(d.Values[event.Outcome]) < 0 {
		d.Values[event.Outcome] = nil
		if d.Values[event.ActivityStatus] == nil {
			d.set(event.ActivityStatus, value)
		}
	}
}

func (d *draft) setLabels(object gjson.Result) {
	if !object.IsObject() {
		d.keepRaw = true
		return
	}
	for key, value := range object.ForEach {
		d.label(key.Str, value)
	}
}

// label adds a metadata entry. Of two with the same key the later one counts.
func (d *draft) label(key string, value gjson.Result) {
	switch {
	case value.Type == gjson.Null:
	case key == "" || value.Type == gjson.JSON:
		d.keepRaw = true
	default:
		d.Labels = append(d.Labels, event.Label{Key: event.Escape(d.shorten(key)), Value: event.Escape(d.shorten(textOf(value)))})
	}
}

// setObject gives a field an object of the record's values. Each name is followed by its path.
func (d *draft) setObject(f event.Field, namesAndPaths ...string) {
	var members []string
	for pair := range slices.Chunk(namesAndPaths, 2) {
		if value := d.record.get(pair[1]); value.Exists() {
			members = append(members, `"`+pair[0]+`":`+value.Raw)
		}
	}
	if members != nil {
		d.Values[f] = []byte("{" + strings.Join(members, ",") + "}")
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

// finish settles the time, the id, the metadata and raw, and reports whether it had to derive the id.
func (d *draft) finish(c calendar, seen *repeats) (derived bool, err error) {
	if len(d.Values[event.ActivityType]) == 0 {
		return false, errors.New("activity_type is missing or empty; --map activity_type=PATH takes it from elsewhere")
	}
	d.ID, err = uuid.Parse(d.id)
	derived = err != nil
	at, err := d.when(c)
	if err != nil {
		return false, err
	}
	if d.Timestamp = event.MicrosOf(at); d.Timestamp < event.MinTime || d.Timestamp >= event.MaxTime {
		return false, errors.New("timestamp must lie in the years 0000 to 9999, in UTC")
	}
	labels := len(d.Labels)
	slices.Reverse(d.Labels)
	slices.SortStableFunc(d.Labels, func(a, b event.Label) int { return bytes.Compare(a.Key, b.Key) })
	d.Labels = slices.CompactFunc(d.Labels, func(a, b event.Label) bool { return bytes.Equal(a.Key, b.Key) })

	if derived {
		d.ID = d.deriveID(at, seen)
	}
	if d.keepRaw || derived && d.id != "" || len(d.Labels) < labels {
		d.Values[event.Raw] = []byte(d.record.Raw)
	}
	return derived, nil
}

// when returns the record's own time. In a stream, the time in its id or else that of its place will do.
func (d *draft) when(c calendar) (time.Time, error) {
	minted, hasTime := event.IDTime(d.ID)
	switch {
	case d.time != "":
		at, err := c.parse(d.time)
		if err != nil {
			return at, fmt.Errorf("timestamp %w", err)
		}
		return at, nil
	case d.place.Name != "" && hasTime:
		return minted.Time(), nil
	case d.place.Time.IsZero():
		return time.Time{}, errors.New("timestamp is missing or empty; --map timestamp=PATH takes it from elsewhere")
	}
	return d.place.Time, nil
}

func (d *draft) deriveID(at time.Time, seen *repeats) uuid.UUID {
	sum := digest(d.record.Raw)
	switch {
	case d.unique && d.time == "": // Delivered again, it has another place, and so another time.
		return TimelessID(string(sum[:]))
	case d.unique:
	case d.place.Name != "":
		sum = sha256.Sum256(append(sum[:], d.place.Name...))
	default:
		sum = seen.distinguish(sum)
	}
	return event.MakeID(at, [10]byte(sum[:]))
}

// embedded returns the object or array that a string spells out, and any other value as it is.
func embedded(value gjson.Result) gjson.Result {
	if text := value.Str; strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		if compact, err := jsontext.AppendFormat(nil, text, freeJSON...); err == nil {
			return gjson.ParseBytes(compact)
		}
	}
	return value
}

// wholeNumber reads 12, "12" and 12.0 alike. It quotes anything else, for the event's parser to refuse.
func wholeNumber(text string) []byte {
	if text = strings.TrimSpace(text); gjson.Valid(text) {
		return trimZeros([]byte(text))
	}
	return []byte(`""`)
}
