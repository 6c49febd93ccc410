package segment

import (
	"math"
	"math/bits"

	"github.com/google/uuid"
)

// An Index says in which zones of a range of seq a value or a loose id may be. A zone is the range that one
// segment had. No rewrite adds an event to a range, so an index stays true whatever becomes of the segments.
//
// A first-tier index covers [IndexFanIn] segments. IndexFanIn adjacent indexes are merged into IndexFanIn new ones,
// each of which spans their whole range of seq but has only a share of the hashes. So indexes and merges stay the
// same size as the log grows, and the number of indexes that a lookup asks grows with its logarithm.
type Index struct {
	Blob
	Seqs Range
	IDs  IDRanges

	// It has the hashes whose first Depth bits are Prefix.
	Depth  int
	Prefix uint64
}

// The shape of the tiers of indexes.
const (
	IndexFanIn    = 1 << fanInBits
	MaxIndexDepth = 4 * fanInBits

	fanInBits     = 3
	indexHashBits = 36
)

// Hashes returns the first and the last hash of x's share.
func (x *Index) Hashes() (first, last Hash) {
	first = Hash(x.Prefix << (64 - x.Depth))
	return first, first | math.MaxUint64>>x.Depth
}

type indexLayout struct {
	directory
	zones []Range
	table hashTable
}

func (r *Reader) openIndex(x *Index) *indexLayout {
	l, _ := r.header(&x.Blob, func(d *decoder, dir directory) any {
		l := &indexLayout{directory: dir, zones: make([]Range, d.length())}
		for i := range l.zones {
			l.zones[i] = d.span()
		}
		l.table = d.hashTable(&l.directory)
		return l
	}).(*indexLayout)
	return l
}

// Probe calls yield with each zone in which a hash may occur.
func (r *Reader) Probe(x *Index, h Hash, yield func(zone Range)) {
	if l := r.openIndex(x); l != nil {
		r.probe(&l.directory, &l.table, h, len(l.zones), func(zone int) { yield(l.zones[zone]) })
	}
}

func (x *Index) write(key Key, zones []Range, table hashTable, entries []int64) Stored {
	w := newWriter(&x.Blob, key, 4*len(entries))
	w.layout.count(len(zones))
	for _, zone := range zones {
		w.layout.span(zone)
	}
	table.write(w, entries)
	data := w.finish()
	var e encoder
	e.span(x.Seqs)
	e.idRanges(x.IDs)
	e.count(x.Depth)
	e.count(int(x.Prefix))
	return Stored{x.sealSummary(w.sealer, append(encoder{indexPrefix}, e...)), data}
}

// indexPrefix begins the details of an index. Those of a segment begin with a positive seq, and never with this.
const indexPrefix = 1

// ParseIndex returns the index that has a summary.
func ParseIndex(key Key, id uuid.UUID, summary []byte) (*Index, error) {
	x := new(Index)
	d, err := x.openSummary(key, id, summary)
	if err != nil {
		return nil, err
	}
	d.require(d.count(indexPrefix) == indexPrefix)
	x.Seqs, x.IDs, x.Depth = d.span(), d.idRanges(), d.count(MaxIndexDepth)
	if x.Prefix = uint64(d.count(1<<x.Depth - 1)); d.failed {
		return nil, ErrDamaged
	}
	return x, nil
}

func tableFor(zones int) hashTable {
	return hashTable{hashBits: indexHashBits, placeBits: bits.Len(uint(max(zones, 1) - 1))}
}

// BuildIndex makes the index of some neighbouring segments, given a way to get all the bytes of each.
func BuildIndex(key Key, segments []*Segment, read func(*Blob) ([]byte, error)) (*Index, Stored, error) {
	x, table := &Index{Seqs: Empty, IDs: noIDs}, tableFor(len(segments))
	var zones []Range
	var entries []int64
	for zone, s := range segments {
		x.Seqs, x.IDs, zones = x.Seqs.Join(s.Seqs), x.IDs.join(s.IDs), append(zones, s.Seqs)
		data, err := read(&s.Blob)
		if err == nil {
			err = s.ReadWhole(data, func(v View) error {
				v.eachHash(s.IDs, func(h Hash) { entries = append(entries, table.entry(h, zone)) })
				return nil
			})
		}
		if err != nil {
			return nil, Stored{}, err
		}
	}
	return x, x.write(key, zones, table, entries), nil
}

// eachHash yields the hashes of the loose ids, and of every value that a filter can name. Sessions are left out,
// because an erasure does not rewrite indexes.
func (v View) eachHash(ids IDRanges, yield func(Hash)) {
	for i := range v.columns {
		if c := &v.columns[i]; c.name.Hashed() && c.name != Sessions {
			for code := range c.Codes {
				eachHash(c.name, v.Value(c, code), yield)
			}
		}
	}
	for row := range v.rows {
		if id := v.Key(row).ID; !ids.Rising.Has(Rank(id)) {
			yield(HashID(id))
		}
	}
}

// MergeIndexes gives yield the [IndexFanIn] indexes that replace some neighbours with one depth and prefix.
func MergeIndexes(key Key, inputs []*Index, read func(*Blob) ([]byte, error), yield func(*Index, Stored) error) error {
	type input struct {
		*Reader
		*indexLayout
		firstZone int
	}
	seqs, ids, opened := Empty, noIDs, make([]input, len(inputs))
	var zones []Range
	for i, x := range inputs {
		data, err := read(&x.Blob)
		if err != nil {
			return err
		}
		r := &Reader{whole: data}
		l := r.openIndex(&Index{Blob: x.private()})
		if l == nil {
			return &DamageError{&x.Blob}
		}
		opened[i], zones = input{r, l, len(zones)}, append(zones, l.zones...)
		seqs, ids = seqs.Join(x.Seqs), ids.join(x.IDs)
	}
	table := tableFor(len(zones))
	var entries []int64
	for share := range uint64(IndexFanIn) {
		x := &Index{Seqs: seqs, IDs: ids, Depth: inputs[0].Depth + fanInBits, Prefix: inputs[0].Prefix<<fanInBits | share}
		first, last := x.Hashes()
		entries = entries[:0]
		for i, in := range opened {
			t := &in.table
			in.search(&in.directory, &t.entries, Range{t.entry(first, 0), t.entry(last, 1<<t.placeBits-1)}, func(entry int64) {
				entries = append(entries, entry>>t.placeBits<<table.placeBits|int64(in.firstZone+t.place(entry)))
			})
			if in.err != nil {
				return &DamageError{&inputs[i].Blob}
			}
			for part := range in.parts { // the next share has other pages
				in.parts[part].Store(nil)
			}
		}
		if err := yield(x, x.write(key, zones, table, entries)); err != nil {
			return err
		}
	}
	return nil
}
