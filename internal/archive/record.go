package archive

import (
	"encoding/binary"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A record is some fields of an event while it is being sorted: the record's own length, the members that
// have a fixed size, and then each value and label behind its length.
type record []byte

const (
	timestampAt = 4
	seqAt       = timestampAt + 8
	receivedAt  = seqAt + 8
	erasedAt    = receivedAt + 8
	idAt        = erasedAt + 8
	valuesAt    = idAt + len(uuid.UUID{})
)

func appendRecord(dst []byte, e *event.Event, fields event.Set) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, timestampAt)...)
	for _, n := range [...]int64{int64(e.Timestamp), e.Seq, int64(e.ReceivedAt), int64(e.Erased)} {
		dst = binary.BigEndian.AppendUint64(dst, uint64(n))
	}
	dst = append(dst, e.ID[:]...)
	put := func(value []byte) {
		if value == nil {
			dst = append(dst, absentTag)
		} else {
			dst = append(binary.AppendUvarint(dst, valueTag+uint64(len(value))), value...)
		}
	}
	for f := range fields.Fields() {
		put(e.Values[f])
	}
	if fields.Has(event.Metadata) {
		for _, label := range e.Labels {
			put(label.Key)
			put(label.Value)
		}
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

func (r record) number(at int) int64 { return int64(binary.BigEndian.Uint64(r[at:])) }

func (r record) key() keyset.Key {
	return keyset.Key{Timestamp: event.Micros(r.number(timestampAt)), ID: uuid.UUID(r[idAt:]), Seq: r.number(seqAt)}
}

// decode is the inverse of appendRecord.
func (r record) decode(e *event.Event, fields event.Set) {
	key, rest := r.key(), r[valuesAt:]
	e.ID, e.Timestamp, e.Seq = key.ID, key.Timestamp, key.Seq
	e.ReceivedAt, e.Erased, e.Labels = event.Micros(r.number(receivedAt)), event.Set(r.number(erasedAt)), e.Labels[:0]
	take := func() (value []byte) {
		tag, n := binary.Uvarint(rest)
		if rest = rest[n:]; tag >= valueTag {
			value, rest = rest[:tag-valueTag], rest[tag-valueTag:]
		}
		return value
	}
	for f := range fields.Fields() {
		e.Values[f] = take()
	}
	for len(rest) > 0 {
		e.Labels = append(e.Labels, event.Label{Key: take(), Value: take()})
	}
}
