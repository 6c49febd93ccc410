package tree

import (
	"encoding/binary"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// A PurgeDigest stands for a set of seqs in a fixed size, so that the pruned subtrees of a log can be compared with the records
// of its purges. Each range adds a keyed hash of its end to the sum, and takes away that of its start. So the digest
// of a set is the same however it is cut into ranges, and without the key no other set can be made to have it.
type PurgeDigest struct {
	Events int64  `json:"events"`
	Sum    uint64 `json:"sum,string"`
}

// Add makes t the digest of both sets.
func (t *PurgeDigest) Add(other PurgeDigest) {
	t.Events, t.Sum = t.Events+other.Events, t.Sum+other.Sum
}

// DigestOfRange returns the digest of the seqs in (after, last].
func DigestOfRange(key Signer, after, last int64) PurgeDigest {
	hash := func(seq int64) uint64 {
		mac := key.Sign(binary.BigEndian.AppendUint64([]byte("toll\x00"), uint64(seq)))
		return binary.BigEndian.Uint64(mac[:])
	}
	return PurgeDigest{last - after, hash(last) - hash(after)}
}

// DigestOf returns the digest of a set of seqs.
func DigestOf(key Signer, seqs *roaring64.Bitmap) (t PurgeDigest) {
	var after, last int64
	for n := range roaring64.Values(seqs) {
		if seq := int64(n); seq == last+1 {
			last = seq
		} else {
			t.Add(DigestOfRange(key, after, last))
			after, last = seq-1, seq
		}
	}
	t.Add(DigestOfRange(key, after, last))
	return t
}
