package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/google/uuid"
)

// manyRows is the number from which COPY, which is cheaper by the row, is worth its round trip.
const manyRows = 64

var insertedColumns = "events (log, month, loose, " + wholeShape.whole + ")"

var insertSQL = func() string {
	arrays := "$2::smallint[], $3::boolean[], $4::bigint[], $5::uuid[], $6::bigint[], $7::integer[]"
	for i := range columns {
		arrays += fmt.Sprintf(", $%d::bytea[]", 8+i)
	}
	return "INSERT INTO " + insertedColumns + " SELECT $1, * FROM unnest(" + arrays + ")"
}()

func (v *view) queueInsert(enc *encoder, events []newEvent) {
	n := len(events)
	months, loose, times, ids, seqs, kinds := make([]int16, n), make([]bool, n), make([]int64, n), make([]uuid.UUID, n), make([]int64, n), make([]term, n)
	values := make([][]byte, len(columns)*n)
	var r newRow
	for i, e := range events {
		enc.encode(e.Event, &r)
		months[i], loose[i], times[i], ids[i], seqs[i], kinds[i] = r.month, r.loose, int64(e.Timestamp), e.ID, e.Seq, r.kind
		for c, value := range r.values {
			values[c*n+i] = value
		}
	}
	args := []any{int32(v.log), months, loose, times, uuidArray(ids), seqs, kinds}
	for c := range columns {
		args = append(args, values[c*n:][:n])
	}
	v.batch.Queue(insertSQL, args...)
}

// copy stores events, and calls encoded as soon as enc has seen them all.
func (v *view) copy(ctx context.Context, enc *encoder, events []newEvent, encoded func()) error {
	stream := &copyStream{log: v.log, enc: enc, events: events, encoded: encoded, unread: []byte(copyHeader)}
	defer stream.stop()
	_, err := v.conn.PgConn().CopyFrom(ctx, stream, "COPY "+insertedColumns+" FROM STDIN (FORMAT binary)")
	return unavailable(err)
}

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

// A copyStream gives rows in the binary format of COPY. It encodes them as they are sent, so that the
// database works on some while we write the next.
type copyStream struct {
	mu          sync.Mutex
	log         LogID
	enc         *encoder
	events      []newEvent
	encoded     func()
	buf, unread []byte
}

// stop ends the stream. When its connection breaks, pgx returns while its goroutine may still be reading.
func (c *copyStream) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = nil
}

func (c *copyStream) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unread) == 0 && len(c.events) > 0 {
		for c.buf = c.buf[:0]; len(c.events) > 0 && len(c.buf) < len(p)/2; c.events = c.events[1:] {
			c.appendRow(c.events[0])
		}
		if len(c.events) == 0 {
			c.buf = append(c.buf, copyTrailer...)
			c.encoded()
		}
		c.unread = c.buf
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 && len(c.events) == 0 {
		return n, io.EOF
	}
	return n, nil
}

// appendRow writes the number of values, and then each behind its length.
func (c *copyStream) appendRow(e newEvent) {
	var r newRow
	c.enc.arena = c.enc.arena[:0]
	c.enc.encode(e.Event, &r)
	var loose byte
	if r.loose {
		loose = 1
	}
	be := binary.BigEndian
	dst := be.AppendUint16(c.buf, uint16(7+len(columns)))
	dst = be.AppendUint32(be.AppendUint32(dst, 4), uint32(c.log))
	dst = be.AppendUint16(be.AppendUint32(dst, 2), uint16(r.month))
	dst = append(be.AppendUint32(dst, 1), loose)
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(e.Timestamp))
	dst = append(be.AppendUint32(dst, 16), e.ID[:]...)
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(e.Seq))
	dst = be.AppendUint32(be.AppendUint32(dst, 4), uint32(r.kind))
	for _, value := range r.values {
		dst = append(be.AppendUint32(dst, uint32(len(value))), value...)
	}
	c.buf = dst
}
