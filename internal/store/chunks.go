package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/segment"
)

// chunkSize is the most that a row of chunks can have and still fit in one of PostgreSQL's pages. It is part of the format.
const chunkSize = 8108

// queueBlob queues the storing of a blob's bytes.
func (v *view) queueBlob(b *segment.Blob, data []byte) {
	v.Queue(`INSERT INTO chunks (log, blob, number, data)
		SELECT $1, $2, n, substring($3::bytea FROM n * $4 + 1 FOR $4) FROM generate_series(0, $5::integer) n`,
		[16]byte(b.ID), data, int32(chunkSize), int32((len(data)-1)/chunkSize))
}

// fetch is the view's [segment.Source].
func (v *view) fetch(ctx context.Context, slices []segment.Slice, weight int) error {
	if err := v.ticket.Need(admit.Rows, 2*weight); err != nil {
		return err
	}
	query := func(ctx context.Context, conn pg.Conn) error { return fetchSlices(ctx, conn, v.Log, slices) }
	if v.stable {
		v.connMu.Lock()
		defer v.connMu.Unlock()
		return query(ctx, v.Conn)
	}
	if v.store.TryReplica(ctx, query) {
		return nil
	}
	err := query(ctx, v.Conn)
	if errors.Is(err, segment.ErrDamaged) { // a rewrite may have replaced the blob
		return errUnstable
	}
	return err
}

// readBlob returns all the bytes of a blob, from a stable view.
func (v *view) readBlob(ctx context.Context, b *segment.Blob) ([]byte, error) {
	data := make([]byte, b.Size)
	return data, v.fetch(ctx, []segment.Slice{{Blob: b, Data: data}}, b.Size)
}

// readWhole calls use with a view of each of some segments as the database has it.
func (v *view) readWhole(ctx context.Context, segments []*segment.Segment, use func(segment.View) error) error {
	for len(segments) > 0 {
		var all []segment.Slice
		for size := 0; len(all) < len(segments) && size < segment.FetchBytes; {
			s := segments[len(all)]
			all, size = append(all, segment.Slice{Blob: &s.Blob, Data: make([]byte, s.Size)}), size+s.Size
		}
		if err := v.fetch(ctx, all, 0); err != nil {
			return err
		}
		for i, fetched := range all {
			if err := segments[i].Check(fetched.Data); err != nil { // even in the parts that use does not read
				return err
			}
			if err := segments[i].ReadWhole(fetched.Data, use); err != nil {
				return err
			}
		}
		segments = segments[len(all):]
	}
	return nil
}

func fetchSlices(ctx context.Context, conn pg.Conn, log int32, slices []segment.Slice) error {
	// A piece is the part of a slice that lies in one chunk.
	var blobs pgtype.FlatArray[pgtype.UUID]
	var numbers, offsets, lengths []int32
	var pieces []segment.Slice
	for _, s := range slices {
		for len(s.Data) > 0 {
			n := min(len(s.Data), chunkSize-s.Offset%chunkSize)
			blobs, pieces = append(blobs, pgtype.UUID{Bytes: s.Blob.ID, Valid: true}), append(pieces, segment.Slice{Blob: s.Blob, Data: s.Data[:n]})
			numbers, offsets, lengths = append(numbers, int32(s.Offset/chunkSize)), append(offsets, int32(s.Offset%chunkSize)), append(lengths, int32(n))
			s.Offset, s.Data = s.Offset+n, s.Data[n:]
		}
	}
	// The subquery keeps the rows in the order of the arrays, with a null for a chunk that is missing.
	rows, _ := conn.Query(ctx, `SELECT (SELECT substring(data FROM start + 1 FOR length) FROM chunks WHERE log = $1 AND blob = b AND number = n LIMIT 1)
		FROM unnest($2::uuid[], $3::integer[], $4::integer[], $5::integer[]) w (b, n, start, length)`,
		pgx.QueryResultFormats{pgx.BinaryFormatCode}, log, blobs, numbers, offsets, lengths)
	defer rows.Close()
	for ; len(pieces) > 0 && rows.Next(); pieces = pieces[1:] {
		if copy(pieces[0].Data, rows.RawValues()[0]) < len(pieces[0].Data) {
			return &segment.DamageError{Blob: pieces[0].Blob}
		}
	}
	if rows.Close(); rows.Err() == nil && len(pieces) > 0 {
		return &segment.DamageError{Blob: pieces[0].Blob}
	}
	return pg.Unavailable(rows.Err())
}
