package segment

import (
	"math"

	"github.com/google/uuid"
)

// A Segment is the events that a log retains of a range of seq. It may have none. These fields are its summary,
// which a catalog holds for every segment.
type Segment struct {
	Blob
	Seqs   Range
	Rows   int
	Weight int   // about the bytes of its distinct values and its restricted ones; see [Builder.Weight]
	Times  Range // of the timestamps
	IDs    IDRanges

	Received Range // the times of receipt

	// Unverified says that its events came from an earlier format, in which they did not agree with the log's tree.
	Unverified bool
}

// Stored is a segment or an index as it goes into the database.
type Stored struct {
	Summary, Data []byte
}

func (s *Segment) store(w *writer) Stored {
	data := w.finish()
	var e encoder
	e.span(s.Seqs)
	e.count(s.Rows)
	e.count(s.Weight)
	e.span(s.Times)
	e.span(s.Received)
	e.idRanges(s.IDs)
	e.flag(s.Unverified)
	return Stored{s.sealSummary(w.sealer, e), data}
}

// Parse returns the segment that has a summary.
func Parse(key Key, id uuid.UUID, summary []byte) (*Segment, error) {
	s := new(Segment)
	d, err := s.openSummary(key, id, summary)
	if err != nil {
		return nil, err
	}
	s.Seqs, s.Rows, s.Weight, s.Times, s.Received = d.span(), d.count(MaxRows), d.count(math.MaxInt32), d.span(), d.span()
	if s.IDs, s.Unverified = d.idRanges(), d.flag(); d.failed || s.Seqs.Min < 1 {
		return nil, ErrDamaged
	}
	return s, nil
}
