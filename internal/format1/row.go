package format1

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyring"
)

// columns are those of the table events that make up an event. The others only served to find it.
const columns = `seq, ts, id, kind, labels, body, salt, entity, actor, parent_flow, target_flow,
	entity_before, entity_after, actor_name, actor_context, raw`

// The places of the columns in a row.
const (
	seqColumn = iota
	tsColumn
	idColumn
	kindColumn
	labelsColumn
	bodyColumn
	saltColumn
	firstLookupColumn
	firstSealedColumn = firstLookupColumn + len(lookupFields)
	numColumns        = firstSealedColumn + len(sealedFields)
)

// Where a row has each field.
var (
	lookupFields = [...]event.Field{event.EntityID, event.ActorID, event.ParentCorrelationID, event.TargetCorrelationID}
	sealedFields = [...]event.Field{event.EntityBefore, event.EntityAfter, event.ActorName, event.ActorContext, event.Raw}
	bodyFields   = [...]event.Field{event.ActivityID, event.ActivitySequence}
	kindFields   = [...]event.Field{
		event.ActivityType, event.ActivityGroup, event.ActivityStatus, event.Outcome, event.ErrorCode,
		event.ParentFlowType, event.ParentFlowGroup, event.TargetFlowType, event.TargetFlowGroup,
		event.EntityType, event.ActorIDType, event.ActorType, event.ActorRole,
	}
)

// A decoder turns the rows of one log into events. It trusts nothing in them.
type decoder struct {
	words   dictionary
	key     *keyring.TenantKey
	sealing []byte

	event   event.Event
	scratch []byte
	context []byte
}

func newDecoder(words dictionary, key *keyring.TenantKey) *decoder {
	return &decoder{words: words, key: key, sealing: key.Format1(), scratch: []byte{}}
}

// decode returns the event of a row in PostgreSQL's binary format, or nil if it is none that could have been stored.
// The event is in clear, and valid until the next.
func (d *decoder) decode(row [][]byte) *event.Event {
	if len(row[seqColumn]) != 8 || len(row[tsColumn]) != 8 || len(row[idColumn]) != 16 || len(row[kindColumn]) != 4 {
		return nil
	}
	e := &d.event
	*e = event.Event{Seq: bigint(row[seqColumn]), Timestamp: event.Micros(bigint(row[tsColumn])), ID: uuid.UUID(row[idColumn]), Labels: e.Labels[:0]}
	d.scratch = d.scratch[:0]

	kind := int64(binary.BigEndian.Uint32(row[kindColumn]) >> 2) // the other bits repeat the outcome
	for i, value := range d.words.parts(kind, classKind) {
		e.Values[kindFields[i]] = value
	}
	for i, f := range lookupFields {
		e.Values[f] = d.unpack(row[firstLookupColumn+i])
	}
	if !d.readLabels(row[labelsColumn]) || !d.readBody(row[bodyColumn]) || !wellFormed(e) {
		return nil
	}
	d.readRestricted(row[saltColumn], row[firstSealedColumn:])
	e.Session = ingest.Session(d.key, e)
	return e
}

func bigint(raw []byte) int64 { return int64(binary.BigEndian.Uint64(raw)) }

// The labels column holds the metadata, and the fields of a kind that is no word. A fence stands before and after
// each label. A label begins with a number, as two digits of base 255, and is one of:
//
//	the number of a key and its value
//	the number of a key, a packed value
//	noWord, a key, keyEnd, a packed value
const (
	fence       = 0xff
	keyEnd      = 0xfe
	fieldPrefix = 1 // begins the key of a field, which 'A' plus the field's number follows
)

func (d *decoder) readLabels(column []byte) bool {
	e := &d.event
	for stored := range bytes.SplitSeq(column, []byte{fence}) {
		if len(stored) < 2 {
			continue
		}
		label := d.label(int64(stored[0])*255+int64(stored[1]), stored[2:])
		switch key := label.Key; {
		case len(key) == 0 || label.Value == nil:
			return false
		case key[0] != fieldPrefix:
			e.Labels = append(e.Labels, label)
		case len(key) == 2 && slices.Contains(kindFields[:], event.Field(key[1]-'A')):
			e.Values[key[1]-'A'] = label.Value
		default:
			return false
		}
	}
	return true
}

func (d *decoder) label(number int64, rest []byte) event.Label {
	switch w := d.words[number]; {
	case w.class == classLabel:
		return event.Label{Key: w.parts[0], Value: w.parts[1]}
	case w.class == classKey:
		return event.Label{Key: w.parts[0], Value: d.unpack(rest)}
	case number == noWord:
		key, value, _ := bytes.Cut(rest, []byte{keyEnd})
		return event.Label{Key: key, Value: d.unpack(value)}
	}
	return event.Label{}
}

// readBody reads the milliseconds from timestamp to receipt, each of bodyFields, and the pieces of the context. A
// piece is the number of a member's name, or noWord, and the text up to the next piece.
func (d *decoder) readBody(body []byte) (ok bool) {
	e := &d.event
	delay, n := binary.Varint(body)
	if n <= 0 {
		return false
	}
	e.ReceivedAt, body = e.Timestamp-(e.Timestamp%1000+1000)%1000+event.Micros(delay)*1000, body[n:]
	for _, f := range bodyFields {
		if e.Values[f], body, ok = d.readText(body); !ok {
			return false
		}
	}
	for d.context = d.context[:0]; len(body) > 0; {
		number, n := binary.Uvarint(body)
		var text []byte
		if text, body, ok = d.readText(body[max(n, 0):]); !ok {
			return false
		}
		if name := d.words.parts(int64(number), className); name != nil {
			d.context = append(d.context, name[0]...)
		}
		d.context = append(d.context, text...)
		e.Values[event.Context] = d.context
	}
	return true
}

// readText reads a packed text that stands behind its length.
func (d *decoder) readText(body []byte) (text, rest []byte, ok bool) {
	size, n := binary.Uvarint(body)
	if n <= 0 || size > uint64(len(body)-n) {
		return nil, nil, false
	}
	return d.unpack(body[n:][:size]), body[n:][size:], true
}

var freeJSON = jsontext.AllowDuplicateNames(true)

// wellFormed reports whether the standard fields are fit for a segment. The tree cannot tell: a leaf covers the
// event's JSON, which stays the same if a value takes in the text of the fields after it.
func wellFormed(e *event.Event) bool {
	if min(e.Timestamp, e.ReceivedAt) < event.MinTime || max(e.Timestamp, e.ReceivedAt) >= event.MaxTime || event.OutcomeIndex(e.Values[event.Outcome]) < 0 {
		return false
	}
	for f := range e.Present(event.Standard).Fields() {
		if value := e.Values[f]; f.Type() == event.String && !isOneString(value) || f.Type() != event.String && !jsontext.Value(value).IsValid(freeJSON) {
			return false
		}
	}
	for i, label := range e.Labels {
		if !isOneString(label.Key) || !isOneString(label.Value) || i > 0 && bytes.Compare(e.Labels[i-1].Key, label.Key) >= 0 {
			return false
		}
	}
	return true
}

// isOneString reports whether a text could stand between quotes in JSON.
func isOneString(escaped []byte) bool {
	if !slices.ContainsFunc(escaped, func(c byte) bool { return c < ' ' || c == '"' || c == '\\' }) {
		return utf8.Valid(escaped)
	}
	return jsontext.Value(`"` + string(escaped) + `"`).IsValid()
}
