package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"encoding/binary"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
)

// A log's Merkle tree grows in its commits. The log's row holds the frontier, and the blocks table the
// hashes from 256 leaves upwards; smaller subtrees are computed from the rows when they are needed.
//
// Anyone can compute those hashes, so the frontier is sealed with the tenant's key. Each commit replaces the
// seal, and no earlier one is kept: without the key, a log can be neither changed nor cut short.

const (
	blockLevel = 8
	blockSize  = 1 << blockLevel
	markSize   = 2
)

// blockOf returns the block that has the leaf of seq.
func blockOf(seq int64) int64 { return (seq - 1) >> blockLevel }

// A Signer makes message authentication codes under a tenant's key.
type Signer interface {
	Sign(message []byte) [16]byte
}

// A tip is the part of a log's row from which its tree grows.
type tip struct{ frontier, marks, seal []byte }

// queueTip queues the reading of the log's state together with its tip, under a locking clause or none.
func (v *view) queueTip(locking string) {
	v.batch.Queue(`SELECT `+stateColumns+`, frontier, marks, seal FROM logs WHERE id = $1`+locking, int32(v.log)).
		QueryRow(func(row pgx.Row) error { return v.scan(tipRow{row, &v.tip}, 0) })
}

// A tipRow has a tip after the columns that its reader knows of.
type tipRow struct {
	pgx.Row
	tip *tip
}

func (r tipRow) Scan(into ...any) error {
	return r.Row.Scan(append(into, &r.tip.frontier, &r.tip.marks, &r.tip.seal)...)
}

func sealOf(key Signer, log LogID, head int64, frontier []byte) []byte {
	message := append(make([]byte, 0, 32+len(frontier)), "seal\x00"...)
	message = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(message, uint32(log)), uint64(head))
	seal := key.Sign(append(message, frontier...))
	return seal[:]
}

// sealed reports whether the view's head and frontier were written by a holder of the key.
func (v *view) sealed(key Signer) bool {
	return hmac.Equal(v.seal, sealOf(key, v.log, v.head, v.frontier))
}

// SealLogs seals the empty logs of a new tenant.
func SealLogs(ctx context.Context, tx pgx.Tx, tenant int32, key Signer) error {
	for _, log := range [...]LogID{LogOf(tenant, scope.EventsLog), LogOf(tenant, scope.SystemLog)} {
		if _, err := tx.Exec(ctx, `UPDATE logs SET seal = $2 WHERE id = $1`, int32(log), sealOf(key, log, 0, nil)); err != nil {
			return err
		}
	}
	return nil
}

// A marker makes the marks of leaves, which tell which event of a changed block is the changed one. They
// are keyed, so that a change cannot be chosen to keep its mark.
type marker struct {
	cipher cipher.Block
	buf    [aes.BlockSize]byte
}

func newMarker(key Signer) *marker {
	secret := key.Sign([]byte("marks\x00"))
	block, _ := aes.NewCipher(secret[:]) // the size is right
	return &marker{cipher: block}
}

// mark returns memory that the next call uses again.
func (m *marker) mark(leaf proof.Hash) []byte {
	copy(m.buf[:], leaf[:])
	m.cipher.Encrypt(m.buf[:], m.buf[:])
	return m.buf[:markSize]
}

// grow numbers events and adds them to the view's tree. It queues the blocks that they fill, and leaves the
// log's row to its caller. A broken seal stays broken, so that writing on does not hide a change.
func (v *view) grow(key Signer, events []newEvent) {
	sealed, marker, frontier := v.sealed(key), newMarker(key), proof.FrontierOf(v.head, v.frontier)
	var blocks []int64
	var hashes, marks [][]byte
	completed := func(n proof.Node) {
		if n.Level == blockLevel {
			blocks, hashes, marks, v.marks = append(blocks, blockOf(n.Last)), append(hashes, nil), append(marks, v.marks), []byte{}
		}
		if last := len(hashes) - 1; n.Level >= blockLevel {
			hashes[last] = append(hashes[last], n.Hash[:]...)
		}
	}
	for _, e := range events {
		v.head++
		e.Seq, e.ReceivedAt = v.head, event.Micros(v.receivedAt)
		leaf := proof.Leaf(*e.digest, e.Seq, e.ReceivedAt)
		v.marks = append(v.marks, marker.mark(leaf)...)
		frontier.Add(proof.Node{Last: e.Seq, Hash: leaf}, completed)
	}
	root := frontier.Root()
	if v.root, v.frontier = root[:], frontier.Bytes(); sealed {
		v.seal = sealOf(key, v.log, v.head, v.frontier)
	}
	if len(blocks) > 0 {
		v.batch.Queue(`INSERT INTO blocks (log, block, hashes, marks) SELECT $1, * FROM unnest($2::bigint[], $3::bytea[], $4::bytea[])`,
			int32(v.log), blocks, hashes, marks)
	}
}
