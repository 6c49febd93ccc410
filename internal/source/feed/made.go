package feed

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/source"
)

// MaxPayload is how many bytes of a record one event takes. It leaves room for base64, and for other fields.
const MaxPayload = 600 << 10

// An Event is one that a source makes itself.
type Event struct{ event.Event }

// Set gives a text field a value, shortened if no filter could match it.
func (e *Event) Set(f event.Field, text string) { e.Values[f] = event.Escape(source.Shorten(text)) }

// SetLabel adds a metadata entry. It leaves the entries of any copy of e alone.
func (e *Event) SetLabel(key, value string) {
	e.Labels = append(slices.Clip(e.Labels), event.Label{Key: []byte(key), Value: event.Escape(source.Shorten(value))})
}

// SetJSON gives a field of free JSON a value made of maps, slices, strings, numbers and [Bytes].
func (e *Event) SetJSON(f event.Field, value any) {
	e.Values[f], _ = json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // Those cannot fail.
}

// Bytes is written as a JSON string if it is text, as {"base64": …} if not, and as null if it is nil.
type Bytes []byte

// AppendJSON appends b as JSON.
func (b Bytes) AppendJSON(dst []byte) []byte { return source.AppendBytes(dst, b) }

// MarshalJSON returns b as JSON.
func (b Bytes) MarshalJSON() ([]byte, error) { return b.AppendJSON(nil), nil }

// Notice returns an event that says what went wrong with a source. The same name always gives the same id.
func Notice(activity, name string, at time.Time) Event {
	var e Event
	e.ID, e.Timestamp = source.TimelessID(activity+" "+name), event.MicrosOf(at)
	e.Set(event.ActivityType, activity)
	e.Set(event.ActivityGroup, "auditapi")
	e.Set(event.Outcome, "failure")
	return e
}

// Rejection returns the notice that holds a record which cannot be stored as an event. The cause may quote a
// name from the record, so it is kept with it.
func Rejection(name string, record map[string]any, cause error) Event {
	e := Notice("record_rejected", name, time.Now())
	code := "invalid"
	if errors.Is(cause, client.ErrConflict) {
		code = string(problem.IDConflict)
	} else if errors.Is(cause, client.ErrTooLarge) || problem.CodeOf(cause) == problem.TooLarge {
		code = string(problem.TooLarge)
	}
	e.Set(event.ErrorCode, code)
	record["error"] = cause.Error()
	e.SetJSON(event.Raw, record)
	return e
}

// Put writes an event. If its raw is more than one event takes, that goes before it in events of the type
// "part", whose ids are just below its own. They name the same entity and actor, so that an erasure finds them.
func (f *Feed) Put(e Event) error {
	binary.BigEndian.PutUint16(e.ID[14:], 0xffff)
	if whole := e.Values[event.Raw]; len(whole) > MaxPayload {
		part, n := e, 0
		for field := range event.Restricted.Fields() {
			part.Values[field] = nil
		}
		part.Values[event.Context] = nil
		part.Set(event.ActivityType, "part")
		part.SetLabel("part_of", e.ID.String())
		for piece := range slices.Chunk(whole, MaxPayload) {
			n++
			binary.BigEndian.PutUint16(part.ID[14:], uint16(n))
			part.Values[event.Raw] = bytes.Join([][]byte{nil, base64.StdEncoding.AppendEncode(nil, piece), nil}, []byte(`"`))
			if err := f.put(&part); err != nil {
				return err
			}
		}
		e.Values[event.Raw] = nil
		e.SetLabel("parts", strconv.Itoa(n))
	}
	return f.put(&e)
}

func (f *Feed) put(e *Event) error {
	f.scratch = e.AppendSent(f.scratch[:0])
	return f.Write(f.scratch, f.Made)
}
