// Package segment defines how events are stored: in immutable, sealed runs of a log's seq, column by column.
//
// A [Segment] holds up to [MaxRows] events, sorted by timestamp and id. It is a blob of small parts, each with its
// own authentication tag, so a reader fetches and checks only the parts that it needs:
//
//   - Keys: timestamp, seq, time of receipt and id, bit-packed in pages.
//   - A dictionary for each standard field and each metadata key: its distinct values, in order of appearance.
//   - Groups. Columns whose values go together, as a flow's id and its entity do, share one number a row, which
//     names a tuple of their dictionary codes. Each group also counts the rows of each tuple.
//   - A hash index, which says on which page of a long dictionary a value is, and where to find the ids that
//     cannot be found by their time.
//   - Each restricted field, and the salts, compressed and then encrypted.
//   - The header, which says where the parts are and what range of numbers each page holds.
//
// An [Index] spans many segments, and says which of them may have a value.
//
// The package does no I/O. A [Reader] notes the parts that it lacks and carries on with zero values; a [Loader]
// then fetches them all at once and runs the step again. Nothing that a step computes counts until it has run
// without a miss.
package segment

import "errors"

// version is the first byte of every summary. A reader refuses any other.
const version = 2

// The limits on a segment that is made by merging others. One commit may weigh more.
const (
	MaxRows   = 1<<16 - 1 // so that a row, a code and a count each fit in 16 bits
	MaxWeight = 16 << 20
)

// The sizes of pages. They are part of the format.
const (
	PageRows = 1024 // numbers in a page of a vector
	keyRows  = 512
)

// The writer's choices, which a reader need not know.
const (
	dictionaryPageBytes = 4 << 10
	secretPageBytes     = 48 << 10
	maxInlinePart       = 384     // a part this small is kept in the header
	maxInlineBytes      = 8 << 10 // while they come to no more than this
	maxLabelColumns     = 64      // further metadata keys share one column
)

// ErrDamaged means that stored bytes are not those that a holder of the key wrote.
var ErrDamaged = errors.New("the stored bytes have been changed")
