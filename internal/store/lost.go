package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/tree"
)

// The figures of a flow cover all its events, whenever they come. So each purge leaves a keyed hash of each flow that
// it takes from, and a read of such figures looks for its own flows among them. A hash stays for as long again as the
// policy and a week at least, and after that for as long as its flow has an event in the log.

const minLostTime = 7 * 24 * time.Hour

type flowHasher struct {
	cipher cipher.Block
	buf    [aes.BlockSize]byte
}

func newFlowHasher(key tree.Signer) *flowHasher {
	secret := key.Sign([]byte("flows\x00"))
	block, _ := aes.NewCipher(secret[:]) // the size is right
	return &flowHasher{cipher: block}
}

func (h *flowHasher) hash(id []byte) uint64 {
	clear(h.buf[:])
	binary.BigEndian.PutUint64(h.buf[:], xxhash.Sum64(id))
	h.cipher.Encrypt(h.buf[:], h.buf[:])
	return binary.BigEndian.Uint64(h.buf[:])
}

func (r *Rewrite) queueLostFlows(purge int32, head int64, keep time.Duration, hashes []uint64) {
	if len(hashes) == 0 {
		return
	}
	slices.Sort(hashes)
	var stored []byte
	for _, hash := range slices.Compact(hashes) {
		stored = binary.BigEndian.AppendUint64(stored, hash)
	}
	r.Queue(`INSERT INTO purged_flows (log, purge, head, expires_at, hashes) VALUES ($1, $2, $3, $4, $5)`,
		purge, head, time.Now().Add(max(keep, minLostTime)), stored)
}

// flowsAtOnce bounds the flows of a selection whose hashes are held while the lost ones are read.
const flowsAtOnce = 2 << 20

// someFlows is an iterator over flow ids.
type someFlows func(yield func(id []byte) error) error

func (v *view) flowsOf(ctx context.Context, sel query.Selection) someFlows {
	return func(yield func(id []byte) error) error { return v.query().EachFlow(ctx, sel, yield) }
}

// findLostFlows calls yield for each flow of each that lost events to a purge. condition is SQL that selects the
// purges to consider, and its arguments begin at $2.
func (v *view) findLostFlows(ctx context.Context, each someFlows, yield func(purge int32, head int64, hash uint64), condition string, args ...any) error {
	var exists bool
	v.Queue(`SELECT EXISTS (SELECT FROM purged_flows WHERE log = $1 AND `+condition+`)`, args...).
		QueryRow(func(row pgx.Row) error { return row.Scan(&exists) })
	if err := v.Flush(ctx); err != nil || !exists {
		return err
	}
	var hashes []uint64
	compare := func() error {
		v.connMu.Lock()
		defer v.connMu.Unlock()
		slices.Sort(hashes)
		var purge int32
		var head int64
		var stored []byte
		pg.ForEach(v.Queue(`SELECT purge, head, hashes FROM purged_flows WHERE log = $1 AND `+condition, args...), []any{&purge, &head, &stored}, func() {
			for lost := range slices.Chunk(stored[:len(stored)&^7], 8) {
				if i, found := slices.BinarySearch(hashes, binary.BigEndian.Uint64(lost)); found {
					yield(purge, head, hashes[i])
				}
			}
		})
		defer func() { hashes = hashes[:0] }()
		return v.Flush(ctx)
	}
	hasher := newFlowHasher(v.key)
	err := each(func(id []byte) error {
		if hashes = append(hashes, hasher.hash(id)); len(hashes) == flowsAtOnce {
			return compare()
		}
		return v.ticket.Need(admit.Fold, 8*cap(hashes))
	})
	if err != nil || len(hashes) == 0 {
		return err
	}
	return compare()
}

// addLostFlows adds to o each purge numbered above after that removed events from a flow in sel.
func (v *view) addLostFlows(ctx context.Context, o *purged.Overlap, sel query.Selection, after uint32) error {
	if after >= uint32(v.purges) {
		return nil
	}
	return v.findLostFlows(ctx, v.flowsOf(ctx, sel), func(purge int32, head int64, _ uint64) {
		o.Add(&purged.Extent{Kind: purged.Severed, Purge: uint32(purge), Head: head})
	}, `purge > $2 AND purge <= $3`, int32(after), v.purges)
}

// expireLostFlows queues the deletion of expired hashes, except those of flows that still have events in the log. It
// does nothing until a hash is a day overdue, so that it scans the log's flows at most once a day.
func (r *Rewrite) expireLostFlows(ctx context.Context, keep time.Duration) error {
	now, overdue := time.Now(), false
	r.Queue(`SELECT EXISTS (SELECT FROM purged_flows WHERE log = $1 AND expires_at < $2)`, now.Add(-24*time.Hour)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&overdue) })
	if err := r.Flush(ctx); err != nil || !overdue {
		return err
	}
	kept, heads := map[int32][]uint64{}, map[int32]int64{}
	err := r.findLostFlows(ctx, r.flowsOf(ctx, query.Everything), func(purge int32, head int64, hash uint64) {
		kept[purge], heads[purge] = append(kept[purge], hash), head
	}, `expires_at < $2`, now)
	r.Queue(`DELETE FROM purged_flows WHERE log = $1 AND expires_at < $2`, now)
	for purge, hashes := range kept {
		r.queueLostFlows(purge, heads[purge], keep, hashes)
	}
	return err
}
