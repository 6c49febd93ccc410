package tree

import (
	"encoding/binary"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// A Toll stands for a set of seqs in a fixed size, so that the stumps of a log can be compared with the records
// of its purges. Each range adds a keyed hash of its end to the sum, and takes away that of its start. So the toll
// of a set is the same however it is cut into ranges, and without the key no other set can be made to have it.
type Toll struct {
	Events int64  `json:"events"`
	Sum    uint64 `json:"sum,string"`
}

// Add makes t the toll of both sets.
func (t *Toll) Add(other Toll) { t.Events, t.Sum = t.Events+other.Events, t.Sum+other.Sum }

// TollOfRange returns that of the seqs after one and up to another.
func TollOfRange(key Signer, after, last int64) Toll {
	hash := func(seq int64) uint64 {
		mac := key.Sign(binary.BigEndian.AppendUint64([]byte("toll\x00"), uint64(seq)))
		return binary.BigEndian.Uint64(mac[:])
	}
	return Toll{last - after, hash(last) - hash(after)}
}

// TollOf returns that of a set.
func TollOf(key Signer, seqs *roaring64.Bitmap) (t Toll) {
	var after, last int64
	for n := range roaring64.Values(seqs) {
		if seq := int64(n); seq == last+1 {
			last = seq
		} else {
			t.Add(TollOfRange(key, after, last))
			after, last = seq-1, seq
		}
	}
	t.Add(TollOfRange(key, after, last))
	return t
}
