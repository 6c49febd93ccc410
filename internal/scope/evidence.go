package scope

import "errors"

// An Evidence is a request for a checkpoint, or for a proof that leads to one.
type Evidence struct {
	Log        string
	AsOf       *int64 // the size of the checkpoint, unless it is to be the head
	OldSize    int64
	Restricted bool
}

func (q *query) evidence() Evidence {
	e := Evidence{Log: q.log()}
	if asOf, ok := q.integer("as_of", maxSeq); ok {
		e.AsOf = &asOf
	}
	return e
}

// ParseCheckpoint reads the query of a checkpoint.
func ParseCheckpoint(rawQuery string) (Evidence, error) {
	q := newQuery(rawQuery)
	return q.evidence(), q.finish()
}

// ParseInclusion reads the query of an event's proof.
func ParseInclusion(rawQuery string) (Evidence, error) {
	q := newQuery(rawQuery)
	e := q.evidence()
	e.Restricted = q.boolean("restricted", false)
	return e, q.finish()
}

// ParseConsistency reads the query of a consistency proof.
func ParseConsistency(rawQuery string) (Evidence, error) {
	q := newQuery(rawQuery)
	e := q.evidence()
	var given bool
	if e.OldSize, given = q.integer("old_size", maxSeq); !given {
		q.fail(errors.New("old_size is required; it is the second line of the earlier checkpoint"))
	} else if e.AsOf != nil && e.OldSize > *e.AsOf {
		q.fail(errors.New("old_size is above as_of"))
	}
	return e, q.finish()
}
