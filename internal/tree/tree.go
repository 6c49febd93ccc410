// Package tree keeps each log's Merkle tree in the database.
//
// The tree grows in the log's commits. The log's row holds the frontier, and the blocks table the hashes from 256
// leaves upwards; smaller subtrees are computed from the events when they are needed. A purge leaves pruned subtrees.
//
// Anyone can compute those hashes, so the frontier is sealed with the tenant's key. Each commit replaces the
// seal, and no earlier one is kept: without the key, a log can be neither changed nor cut short.
package tree

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// BlockSize is the number of leaves in a row of the blocks table.
const BlockSize = 1 << BlockLevel

// BlockLevel is the level of the smallest subtree whose hash is stored.
const BlockLevel = 8

const tagSize = 2

// BlockOf returns the block that has the leaf of seq.
func BlockOf(seq int64) int64 { return (seq - 1) >> BlockLevel }

// A Signer makes message authentication codes under a tenant's key.
type Signer interface {
	Sign(message []byte) [16]byte
}

// ErrTampered means that a log is no longer what was stored.
var ErrTampered = problem.New(problem.Internal, "the log has been changed in the database; the operator's `auditapi verify` says where")

func tamperedAt(seq int64) error { return fmt.Errorf("seq %d: %w", seq, ErrTampered) }

// A Tree is that of one log, in one transaction.
type Tree struct {
	*pg.Pipeline
	Key Signer

	// Leaves returns, in order, those of the events that the log retains after one seq and up to another.
	Leaves func(ctx context.Context, after, through int64) ([]proof.Node, error)

	Tip
	pieces map[int64][]proof.Node // the leaves and pruned subtrees of the blocks that have been read
	tagger *tagger
}

// A Tip is the part of a log's row from which its tree grows.
type Tip struct {
	Size                 int64
	Frontier, Tags, Seal []byte
}

// QueueTip has the next flush read the tip, under a locking clause or none.
func (t *Tree) QueueTip(locking string) {
	t.Queue(`SELECT head, frontier, marks, seal FROM logs WHERE id = $1` + locking).
		QueryRow(func(row pgx.Row) error { return row.Scan(&t.Size, &t.Frontier, &t.Tags, &t.Seal) })
}

// SealOf returns the seal of a log's head and frontier.
func SealOf(key Signer, log int32, head int64, frontier []byte) []byte {
	message := append(make([]byte, 0, 32+len(frontier)), "seal\x00"...)
	message = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(message, uint32(log)), uint64(head))
	seal := key.Sign(append(message, frontier...))
	return seal[:]
}

// Sealed reports whether the tip was written by a holder of the key.
func (t *Tree) Sealed() bool { return hmac.Equal(t.Seal, SealOf(t.Key, t.Log, t.Size, t.Frontier)) }

// Whole reports whether the tip has a tag for each leaf after the last full block.
func (t *Tip) Whole() bool { return len(t.Tags) == int(t.Size%BlockSize)*tagSize }

// A tagger makes the tags of leaves (the columns marks), which tell which event of a changed block is the changed one. They
// are keyed, so that a change cannot be chosen to keep its tag.
type tagger struct {
	cipher cipher.Block
	buf    [aes.BlockSize]byte
}

// Tag returns the tag of a leaf, in memory that the next call uses again.
func (t *Tree) Tag(leaf proof.Hash) []byte {
	if t.tagger == nil {
		secret := t.Key.Sign([]byte("marks\x00"))
		block, _ := aes.NewCipher(secret[:]) // the size is right
		t.tagger = &tagger{cipher: block}
	}
	m := t.tagger
	copy(m.buf[:], leaf[:])
	m.cipher.Encrypt(m.buf[:], m.buf[:])
	return m.buf[:tagSize]
}

// Grow adds leaves, and returns the new root. It queues the blocks that they fill, and leaves the log's row to its
// caller. A broken seal stays broken, so that writing on does not hide a change.
func (t *Tree) Grow(leaves iter.Seq[proof.Hash]) proof.Hash {
	sealed, frontier := t.Sealed(), proof.FrontierOf(t.Size, t.Frontier)
	var blocks []int64
	var hashes, tags [][]byte
	completed := func(n proof.Node) {
		if n.Level == BlockLevel {
			blocks, hashes, tags = append(blocks, BlockOf(n.Last)), append(hashes, nil), append(tags, t.Tags)
			t.Tags = make([]byte, 0, BlockSize*tagSize)
		}
		if last := len(hashes) - 1; n.Level >= BlockLevel {
			hashes[last] = append(hashes[last], n.Hash[:]...)
		}
	}
	for leaf := range leaves {
		t.Size++
		t.Tags = append(t.Tags, t.Tag(leaf)...)
		frontier.Add(proof.Node{Last: t.Size, Hash: leaf}, completed)
	}
	if t.Frontier = frontier.Bytes(); sealed {
		t.Seal = SealOf(t.Key, t.Log, t.Size, t.Frontier)
	}
	if len(blocks) > 0 {
		t.Queue(`INSERT INTO blocks (log, block, hashes, marks) SELECT $1, * FROM unnest($2::bigint[], $3::bytea[], $4::bytea[])`, blocks, hashes, tags)
	}
	return frontier.Root()
}

// A Block is a row of the blocks table.
type Block struct{ hashes, tags []byte }

// Hash returns the hash of the subtree of the given level that ends with the block.
func (b Block) Hash(level int) (h proof.Hash, ok bool) {
	start := (level - BlockLevel) * len(h)
	return h, start < len(b.hashes) && copy(h[:], b.hashes[start:]) == len(h)
}

// Tag returns the stored tag of a seq, or nil if the block lacks it.
func (b Block) Tag(seq int64) []byte {
	if end := int((seq-1)%BlockSize+1) * tagSize; end <= len(b.tags) {
		return b.tags[end-tagSize : end]
	}
	return nil
}

// QueueBlocks returns a map that has those of the blocks that exist, after the next flush. The block that is not
// yet full has its tags alone.
func (t *Tree) QueueBlocks(numbers []int64) map[int64]Block {
	return t.queueBlocks(`= ANY($2)`, numbers)
}

// QueueBlocksBetween is [Tree.QueueBlocks] for those from one number to another.
func (t *Tree) QueueBlocksBetween(first, last int64) map[int64]Block {
	return t.queueBlocks(`BETWEEN $2 AND $3`, first, last)
}

func (t *Tree) queueBlocks(condition string, args ...any) map[int64]Block {
	found := map[int64]Block{t.Size >> BlockLevel: {tags: t.Tags}}
	var number int64
	var b Block
	pg.ForEach(t.Queue(`SELECT block, hashes, marks FROM blocks WHERE log = $1 AND block `+condition, args...),
		[]any{&number, &b.hashes, &b.tags}, func() { found[number] = b })
	return found
}
