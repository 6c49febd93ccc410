package store

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pack"
)

// A row is an event as a query returned it.
type row struct {
	keyset.Key
	kind   term
	wide   bool   // a value was left out for its size
	values []byte // of the shape's columns, each behind its length
}

// A rowBuffer collects rows, in memory that the next read can use again.
type rowBuffer struct {
	rows   []row
	arena  []byte
	size   int           // of the rows
	ticket *admit.Ticket // that pays for them
}

const arenaBytes = 128 << 10

func (b *rowBuffer) reset() {
	clear(b.rows)
	b.rows, b.arena, b.size = b.rows[:0], b.arena[:0], 0
}

// collect adds the rows of a query that selects a shape.
func (b *rowBuffer) collect(rows pgx.Rows) error {
	for rows.Next() {
		if b.add(rows.RawValues()); b.size > arenaBytes {
			if err := b.ticket.Need(admit.Rows, b.size+b.size/2); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}

func (b *rowBuffer) add(raw [][]byte) {
	size := 0
	for _, value := range raw[4:] {
		size += 4 + len(value)
	}
	if size > cap(b.arena)-len(b.arena) { // earlier rows keep the old arena, so copying it would be waste
		b.arena = make([]byte, 0, max(size, arenaBytes))
	}
	start := len(b.arena)
	r := row{
		Key:  keyset.Key{Timestamp: event.Micros(readInt64(raw[0])), ID: uuid.UUID(raw[1]), Seq: readInt64(raw[2])},
		kind: readInt32(raw[3]),
	}
	for _, value := range raw[4:] {
		r.wide = r.wide || value == nil
		b.arena = append(binary.BigEndian.AppendUint32(b.arena, uint32(len(value))), value...)
	}
	r.values = b.arena[start:]
	b.rows, b.size = append(b.rows, r), b.size+size
}

// The row of an erased event has its commitment, which is longer, in place of its salt, and this in place
// of each value that it had.
const erasedMark = "-"

// A decoder turns rows into events. Each event is valid until the next.
type decoder struct {
	shape   *shape
	dict    *dictionary
	event   event.Event
	scratch []byte
	context []byte
}

func (dec *decoder) decode(r *row) (*event.Event, error) {
	e := &dec.event
	e.ID, e.Timestamp, e.Seq, e.Labels, dec.scratch = r.ID, r.Timestamp, r.Seq, e.Labels[:0], dec.scratch[:0]

	number := r.kind >> outcomeBits
	parts := dec.dict.word(number, classKind)
	ok := len(parts) == len(kindFields) || number == noWord
	for i, f := range kindFields {
		if e.Values[f] = nil; i < len(parts) {
			e.Values[f] = parts[i]
		}
	}
	e.Erased = 0
	rest := r.values
	for _, c := range dec.shape.columns {
		end := 4 + binary.BigEndian.Uint32(rest)
		value := rest[4:end:end]
		if rest = rest[end:]; len(value) == 0 {
			value = nil
		}
		switch c.role {
		case roleLookup:
			e.Values[c.field] = pack.Unpack(&dec.scratch, value)
		case roleSession:
			e.Session = pack.Unpack(&dec.scratch, value)
		case roleLabels:
			ok = ok && dec.dict.readLabels(e, value, &dec.scratch)
		case roleBody:
			ok = ok && dec.readBody(e, value)
		case roleSalt:
			if e.Salt, e.Commitment = value, nil; len(value) == sha256.Size {
				e.Salt, e.Commitment = nil, value
			}
		case roleSealed:
			if e.Values[c.field] = value; value != nil && e.Commitment != nil {
				e.Values[c.field], e.Erased, ok = nil, e.Erased|c.field.Set(), ok && string(value) == erasedMark
			}
		}
	}
	if !ok {
		return nil, fmt.Errorf("the row of event %v (seq %d) is damaged", r.ID, r.Seq)
	}
	return e, nil
}

func readInt32(raw []byte) int32 { return int32(binary.BigEndian.Uint32(raw)) }

func readInt64(raw []byte) int64 { return int64(binary.BigEndian.Uint64(raw)) }
