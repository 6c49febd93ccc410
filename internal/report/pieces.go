package report

import (
	"context"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// A pieceStore keeps one run's result. Every piece is encrypted, restricted or not, and opens only at its own
// offset in its own run, so a result that has been changed in the database is never served.
type pieceStore struct {
	log  store.LogID
	run  uuid.UUID
	aead cipher.AEAD

	packed []byte // reused from row to row
}

func resultOf(p *auth.Principal, run uuid.UUID) *pieceStore {
	return &pieceStore{log: p.EventsLog(), run: run, aead: p.TenantKey.Cipher("report " + run.String())}
}

func offsetBytes(start int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(start)) }

// maxRow is the most of a piece that one row holds. Only a row group that has hardly compressed takes two.
const maxRow = 5<<20 + 512<<10

// put stores a piece. S2 takes less time than it saves PostgreSQL.
func (r *pieceStore) put(ctx context.Context, tx pgx.Tx, p piece) error {
	start, index, rows := p.start, p.Index, len(p.Data)/maxRow+1
	for data := range slices.Chunk(p.Data, len(p.Data)/rows+1) {
		r.packed = s2.Encode(r.packed[:cap(r.packed)], data)
		r.packed = r.aead.Seal(r.packed[:0], nil, r.packed, offsetBytes(start))
		if err := admit.From(ctx).Need(admit.Input, cap(r.packed)+3*len(r.packed)); err != nil { // the driver makes copies
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO report_pieces (log, run, start, entry, data) VALUES ($1, $2, $3, $4, $5)`,
			r.log, r.run, start, index, r.packed)
		if err != nil {
			return err
		}
		start, index = start+int64(len(data)), nil
	}
	return nil
}

// get returns the data of the row that holds an offset, and where it starts. It may use buf.
func (r *pieceStore) get(ctx context.Context, st *store.Store, offset int64, buf []byte) (start int64, data []byte, err error) {
	err = st.Pool().QueryRow(ctx, `SELECT start, data FROM report_pieces WHERE log = $1 AND run = $2 AND start <= $3 ORDER BY start DESC LIMIT 1`,
		r.log, r.run, offset).Scan(&start, &r.packed)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil, problem.New(problem.Expired, "the result is no longer kept; start a new run")
	} else if err != nil {
		return 0, nil, err
	}
	if r.packed, err = r.aead.Open(r.packed[:0], nil, r.packed, offsetBytes(start)); err == nil {
		data, err = s2.Decode(buf[:cap(buf)], r.packed)
	}
	if err != nil || offset-start >= int64(len(data)) {
		return 0, nil, fmt.Errorf("the result of report run %v has been changed in the database, at byte %d", r.run, offset)
	}
	return start, data, nil
}

func (r *pieceStore) indexes(ctx context.Context, tx pgx.Tx) ([][]byte, error) {
	rows, _ := tx.Query(ctx, `SELECT entry FROM report_pieces WHERE log = $1 AND run = $2 AND entry IS NOT NULL ORDER BY start`, r.log, r.run)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}

func deletePieces(ctx context.Context, tx pgx.Tx, log store.LogID, run uuid.UUID) error {
	_, err := tx.Exec(ctx, `DELETE FROM report_pieces WHERE log = $1 AND run = $2`, log, run)
	return err
}
