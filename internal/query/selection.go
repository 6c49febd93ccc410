package query

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
)

// A Selection is a set of a log's events.
type Selection struct {
	Seqs   segment.Range
	Filter filter.Filter

	from, to position // from is included
	ties     ties
}

// A position is a place in the order of a segment's rows.
type position struct {
	at event.Micros
	id uuid.UUID
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.at, other.at), bytes.Compare(p.id[:], other.id[:]))
}

// next returns the first position after p.
func (p position) next() position {
	for i := len(p.id) - 1; i >= 0; i-- {
		if p.id[i]++; p.id[i] != 0 {
			return p
		}
	}
	return position{at: p.at + 1}
}

// Everything selects every event.
var Everything = Selection{Seqs: segment.Range{Min: 1, Max: math.MaxInt64}, from: position{at: event.MinTime}, to: position{at: event.MaxTime}}

// Select returns the events of a scope up to a seq.
func Select(sc *scope.Scope, asOf int64) Selection {
	return Everything.During(sc.From, sc.To).Between(sc.AfterSeq, asOf).Where(sc.Filter)
}

// During narrows s to the times from one, included, to another.
func (s Selection) During(from, to event.Micros) Selection {
	return s.within(position{at: from}, position{at: to})
}

func (s Selection) within(from, to position) Selection {
	if from.compare(s.from) > 0 {
		s.from = from
	}
	if to.compare(s.to) < 0 {
		s.to = to
	}
	return s
}

// Between narrows s to the events after one seq and up to another.
func (s Selection) Between(after, through int64) Selection {
	s.Seqs = segment.Range{Min: max(s.Seqs.Min, after+1), Max: min(s.Seqs.Max, through)}
	return s
}

// Where narrows s by another filter.
func (s Selection) Where(f filter.Filter) Selection {
	f, from, to := f.WithoutTimes()
	s.Filter = s.Filter.And(f)
	return s.During(from, to)
}

// After narrows s to the events that come after a key in an order. A nil key comes before all.
func (s Selection) After(sort keyset.Sort, key *keyset.Key) Selection {
	switch {
	case key == nil:
		return s
	case sort == keyset.BySeq:
		return s.Between(key.Seq, math.MaxInt64)
	case sort == keyset.NewestFirstBySeq:
		return s.until(key.Timestamp, key.Seq-1)
	case sort == keyset.OldestFirstBySeq:
		return s.since(key.Timestamp, key.Seq+1)
	case sort == keyset.NewestFirst:
		return s.within(s.from, position{key.Timestamp, key.ID})
	}
	return s.within(position{key.Timestamp, key.ID}.next(), s.to)
}

// Through narrows s to the events that [Selection.After] leaves out.
func (s Selection) Through(sort keyset.Sort, key keyset.Key) Selection {
	switch sort {
	case keyset.BySeq:
		return s.Between(0, key.Seq)
	case keyset.NewestFirstBySeq:
		return s.since(key.Timestamp, key.Seq)
	case keyset.OldestFirstBySeq:
		return s.until(key.Timestamp, key.Seq)
	case keyset.NewestFirst:
		return s.within(position{key.Timestamp, key.ID}, s.to)
	}
	return s.within(s.from, position{key.Timestamp, key.ID}.next())
}

// Times returns the timestamps that an event of s can have.
func (s Selection) Times() segment.Range {
	if s.to.id == uuid.Nil {
		return segment.Range{Min: int64(s.from.at), Max: int64(s.to.at) - 1}
	}
	return segment.Range{Min: int64(s.from.at), Max: int64(s.to.at)}
}

// startsBefore and endsAfter report whether that end of s leaves all of a segment's rows in.
func (s Selection) startsBefore(seg *segment.Segment) bool {
	return s.from.compare(position{at: event.Micros(seg.Times.Min)}) <= 0
}

func (s Selection) endsAfter(seg *segment.Segment) bool { return int64(s.to.at) > seg.Times.Max }

func (s Selection) takesAll(seg *segment.Segment) bool {
	return s.Filter.SelectsAll() && s.Seqs.Covers(seg.Seqs) && s.startsBefore(seg) && s.endsAfter(seg) && !s.ties.cut(seg)
}

// ofSubjects narrows s to the events with the ids of some subjects. Entities of several types may share one.
func (s Selection) ofSubjects(c insight.Class, subjects []insight.Subject) Selection {
	ids := make([]string, len(subjects))
	for i, subject := range subjects {
		ids[i] = string(subject.ID)
	}
	slices.Sort(ids)
	return s.Where(filter.In(c.ID().Set(), slices.Compact(ids)...))
}

func (s Selection) withOutcome(outcome int) Selection {
	return s.Where(filter.In(event.Outcome.Set(), event.Outcomes[outcome]))
}

// namesOf returns the names of the columns of a source's fields, or of its metadata key.
func namesOf(s filter.Source) (names []segment.Name) {
	if s.Key != nil {
		return []segment.Name{segment.Name(s.Key)}
	}
	for f := range s.Fields.Fields() {
		names = append(names, segment.NameOf(f))
	}
	return names
}
