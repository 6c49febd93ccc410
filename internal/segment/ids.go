package segment

import (
	"encoding/binary"

	"github.com/google/uuid"
)

// Most ids are UUIDv7s whose times rise with seq. These "rising" ids need no index: their time ranges in successive
// segments do not overlap, and each page of keys records its own range. Any other id is "loose", and has an entry in
// the hash index. Segments record the ranges of loose ids too, so that most lookups can skip that index.

// Rank returns the number by which an id is sought: the time of a UUIDv7, in milliseconds. Other ids rank above
// all of those.
func Rank(id uuid.UUID) int64 {
	rank := int64(binary.BigEndian.Uint64(id[:]) >> 16)
	if id.Version() != 7 {
		rank |= 1 << 48
	}
	return rank
}

// IDRanges bound the ranks of some events' ids.
type IDRanges struct {
	Rising       Range
	Below, Above Range // the loose ones
}

var noIDs = IDRanges{Empty, Empty, Empty}

// MayBeLoose reports whether an id of that rank could be among the loose ones.
func (r *IDRanges) MayBeLoose(rank int64) bool { return r.Below.Has(rank) || r.Above.Has(rank) }

func (r IDRanges) join(other IDRanges) IDRanges {
	return IDRanges{r.Rising.Join(other.Rising), r.Below.Join(other.Below), r.Above.Join(other.Above)}
}

func (e *encoder) idRanges(r IDRanges) {
	e.span(r.Rising)
	e.span(r.Below)
	e.span(r.Above)
}

func (d *decoder) idRanges() IDRanges { return IDRanges{d.span(), d.span(), d.span()} }
