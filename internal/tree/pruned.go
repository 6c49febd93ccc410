package tree

import (
	"encoding/binary"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
)

// A Pruned is the hash of a subtree whose events have all been purged. The table stumps has them. Two become their parent unless
// a checkpoint has been signed between them. No proof about a checkpoint or a retained event needs a hash
// from inside a pruned subtree, so the blocks inside one go too.
//
// A pruned subtree is sealed with the tenant's key, so only a purge can make one. That tells purged events from removed
// ones, seq by seq, with no list of them that would grow for ever.
type Pruned struct {
	proof.Node
	seal [sealSize]byte
}

// A pruned subtree is stored as its last leaf's place in the block, its level, its hash and its seal.
const (
	sealSize   = 8
	prunedSize = 2 + tlog.HashSize + sealSize
)

// prunedSeal leaves out the hash, for which the tree vouches.
func prunedSeal(key Signer, log int32, n proof.Node) [sealSize]byte {
	message := binary.BigEndian.AppendUint32(append(make([]byte, 0, 32), "stump\x00"...), uint32(log))
	seal := key.Sign(append(binary.BigEndian.AppendUint64(message, uint64(n.Last)), byte(n.Level)))
	return [sealSize]byte(seal[:])
}

// Made reports whether a purge made a pruned subtree.
func (t *Tree) Made(s Pruned) bool { return s.seal == prunedSeal(t.Key, t.Log, s.Node) }

// QueuePruned has the next flush call yield with the pruned subtrees of the rows that a condition selects. Its arguments begin at $2.
func (t *Tree) QueuePruned(yield func(Pruned), condition string, args ...any) {
	var block int64
	var nodes []byte
	pg.ForEach(t.Queue(`SELECT block, nodes FROM stumps WHERE log = $1 AND `+condition, args...),
		[]any{&block, &nodes}, func() { decodePruned(block, nodes, yield) })
}

func encodePruned(key Signer, log int32, nodes []proof.Node) (stored []byte) {
	for _, n := range nodes {
		seal := prunedSeal(key, log, n)
		stored = append(append(append(stored, byte(n.Last-1), byte(n.Level)), n.Hash[:]...), seal[:]...)
	}
	return stored
}

// decodePruned leaves out what is no subtree.
func decodePruned(block int64, stored []byte, yield func(Pruned)) {
	for ; len(stored) >= prunedSize; stored = stored[prunedSize:] {
		n := proof.Node{Last: block<<BlockLevel + int64(stored[0]) + 1, Level: int(stored[1]), Hash: proof.Hash(stored[2:])}
		if n.Last > 0 && n.Level <= bits.TrailingZeros64(uint64(n.Last)) {
			yield(Pruned{n, [sealSize]byte(stored[2+tlog.HashSize:])})
		}
	}
}
