package query

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// Rows are in order of timestamp and id. So a range in the order of timestamp and seq is a range of rows, less some
// of those that have its first or last timestamp.

// ties are the first and the last place of such a range, both included.
type ties struct{ first, last tie }

// A tie is a place in the order of timestamp and seq. The zero tie bounds nothing.
type tie struct {
	at  event.Micros
	seq int64
	set bool
}

func (t tie) compare(at event.Micros, seq int64) int {
	return cmp.Or(cmp.Compare(t.at, at), cmp.Compare(t.seq, seq))
}

// since narrows s to the events with a later timestamp, and those with that one and at least a seq.
func (s Selection) since(at event.Micros, seq int64) Selection {
	if !s.ties.first.set || s.ties.first.compare(at, seq) < 0 {
		s.ties.first = tie{at, seq, true}
	}
	return s.During(at, event.MaxTime)
}

// until is [Selection.since] for the other end.
func (s Selection) until(at event.Micros, seq int64) Selection {
	if !s.ties.last.set || s.ties.last.compare(at, seq) > 0 {
		s.ties.last = tie{at, seq, true}
	}
	return s.During(event.MinTime, at+1)
}

func (t *ties) have(at event.Micros, seq int64) bool {
	return (!t.first.set || t.first.compare(at, seq) <= 0) && (!t.last.set || t.last.compare(at, seq) >= 0)
}

// meet reports whether the range may have an event of a segment.
func (t *ties) meet(seg *segment.Segment) bool {
	return (!t.first.set || t.first.compare(event.Micros(seg.Times.Max), seg.Seqs.Max) <= 0) &&
		(!t.last.set || t.last.compare(event.Micros(seg.Times.Min), seg.Seqs.Min) >= 0)
}

// cut reports whether a segment may have rows with the timestamp of an end, but beyond it.
func (t *ties) cut(seg *segment.Segment) bool {
	return t.first.set && seg.Times.Has(int64(t.first.at)) && t.first.seq > seg.Seqs.Min ||
		t.last.set && seg.Times.Has(int64(t.last.at)) && t.last.seq < seg.Seqs.Max
}

// keepTies returns those of some rows that are within the match's ties, if it has any. It overwrites rows.
func (m *match) keepTies(rows []uint16) []uint16 {
	if m.ties == nil {
		return rows
	}
	return slices.DeleteFunc(rows, func(row uint16) bool { return !m.ties.have(m.TimeAndSeq(int(row))) })
}

// firstByTimeAndSeq reads on to the end of the rows that share the timestamp of the last hit, since any of them may
// come before it.
func (m *match) firstByTimeAndSeq(hits []Hit, s *segment.Segment, sort keyset.Sort, limit int) []Hit {
	var last *keyset.Key // once there are enough hits
	trim := func() {
		slices.SortFunc(hits, func(a, b Hit) int { return sort.Compare(a.Key, b.Key) })
		if len(hits) >= limit {
			hits, last = hits[:limit], new(hits[limit-1].Key)
		}
	}
	for row := range m.inOrder(sort) {
		var key keyset.Key
		if key.Timestamp, key.Seq = m.TimeAndSeq(row); last != nil && (key.Timestamp != last.Timestamp || m.Missed()) {
			break
		}
		if last == nil || sort.Compare(key, *last) < 0 {
			if hits = append(hits, Hit{key, s, row}); len(hits)%limit == 0 {
				trim()
			}
		}
	}
	trim()
	return m.withIDs(hits)
}
