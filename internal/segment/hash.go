package segment

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"
)

// A Hash stands for one value of one column, or for an id. Indexes keep its first bits.
type Hash uint64

// HashOf returns the hash of a column's value.
func HashOf(name Name, value []byte) Hash {
	const odd = 0x9e3779b97f4a7c15 // so that a name and a value cannot trade places
	return Hash(xxhash.Sum64String(string(name))*odd ^ xxhash.Sum64(value))
}

// HashID returns the hash of an id.
func HashID(id uuid.UUID) Hash { return Hash(xxhash.Sum64(id[:])) }

// A hashTable is a sorted vector. Each number is the first bits of a hash, and then a place where it occurs.
type hashTable struct {
	hashBits, placeBits int
	entries             vector
}

func (t *hashTable) entry(h Hash, place int) int64 {
	return int64(h>>(64-t.hashBits))<<t.placeBits | int64(place)
}

func (t *hashTable) place(entry int64) int { return int(entry & (1<<t.placeBits - 1)) }

// write adds entries, which it sorts.
func (t *hashTable) write(w *writer, entries []int64) {
	radixSort(entries, t.hashBits+t.placeBits)
	entries = slices.Compact(entries)
	w.layout.count(t.hashBits)
	w.layout.count(t.placeBits)
	w.layout.count(len(entries))
	writeVector(w, entries)
}

func (d *decoder) hashTable(dir *directory) (t hashTable) {
	t.hashBits, t.placeBits = d.count(40), d.count(23)
	t.entries = d.vector(dir, d.count(math.MaxInt32), math.MaxInt64)
	return t
}

// probe calls yield with each place below a limit where a hash may occur.
func (r *Reader) probe(dir *directory, t *hashTable, h Hash, limit int, yield func(place int)) {
	r.search(dir, &t.entries, Range{t.entry(h, 0), t.entry(h, 1<<t.placeBits-1)}, func(entry int64) {
		if place := t.place(entry); place < limit {
			yield(place)
		}
	})
}

// A hashIndex builds the hash table inside one segment. Its places are page numbers, in a dictionary or among the
// keys.
type hashIndex struct {
	hashes []Hash
	pages  []int64
}

func (x *hashIndex) add(h Hash, page int) {
	x.hashes, x.pages = append(x.hashes, h), append(x.pages, int64(page))
}

// spareBits of each hash make a probe for an absent value find a page once in 128 times at most.
const spareBits = 7

func (x *hashIndex) write(w *writer) {
	t := hashTable{hashBits: bits.Len(uint(len(x.hashes))) + spareBits}
	if len(x.pages) > 0 {
		t.placeBits = bits.Len64(uint64(slices.Max(x.pages)))
	}
	for i, h := range x.hashes {
		x.pages[i] = t.entry(h, int(x.pages[i]))
	}
	t.write(w, x.pages)
}

func (v View) lookUp(h Hash, pages int, yield func(page int)) {
	v.probe(&v.directory, &v.index, h, pages, yield)
}
