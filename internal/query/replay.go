package query

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// A replay goes through the changes of some entities in order of time, with hashes in place of their values. It takes
// a bounded number of them at a time, so it holds only those and one state for each entity.
type replay struct {
	*Log
	history, inScope Selection
	entities         *table
	hash             func(value []byte) uint64
}

// A valueHash stands for a before or an after value.
type valueHash uint64

// No value has one of these hashes.
const (
	noValue valueHash = iota
	erasedValue
)

type change struct {
	keyset.Key
	before, after valueHash
	place         int32 // of its entity in the table
	inScope       bool
}

// A state is the latest after value of an entity.
type state struct {
	value valueHash
	seq   int64
}

// maxReplayed is how many changes a replay takes at a time. It is a variable for tests.
var maxReplayed = 1 << 18

const replayOrder = keyset.OldestFirstBySeq

// run calls judge with each change in scope that has or had a before value and follows an after value, until it fails.
func (p *replay) run(ctx context.Context, judge func(c *change, previous state) error) error {
	held := len(p.entities.slots) * (slotBytes + int(unsafe.Sizeof(state{})))
	if err := p.need(held); err != nil {
		return err
	}
	states := make([]state, len(p.entities.slots))
	next := lowest[change]{limit: maxReplayed, compare: func(a, b change) int { return replayOrder.Compare(a.Key, b.Key) }}
	for rest := p.history; ; next.items = next.items[:0] {
		if err := p.gather(ctx, rest, &next, held); err != nil {
			return err
		}
		changes := next.sorted()
		for i := range changes {
			c := &changes[i]
			if previous := states[c.place]; c.inScope && c.before != noValue && previous.value != noValue {
				if err := judge(c, previous); err != nil {
					return err
				}
			}
			if c.after != noValue {
				states[c.place] = state{c.after, c.Seq}
			}
		}
		if !next.full() {
			return nil
		}
		rest = rest.After(replayOrder, &changes[len(changes)-1].Key)
	}
}

// gather finds the first changes of a selection. It takes the oldest segments first, and so seldom opens the others.
func (p *replay) gather(ctx context.Context, sel Selection, first *lowest[change], held int) error {
	targets, err := p.plan(ctx, sel)
	if err != nil {
		return err
	}
	slices.SortStableFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(b.Times.Min, a.Times.Min), cmp.Compare(b.Seqs.Min, a.Seqs.Min))
	})
	var mu sync.Mutex
	return p.each(ctx, len(targets), func(task int, r *segment.Reader, s *scratch) error {
		mu.Lock()
		wanted := sel
		mu.Unlock()
		if !wanted.reaches(targets[task].Segment) {
			return nil
		}
		changes := p.changesIn(r, s, wanted, targets[task])
		mu.Lock()
		defer mu.Unlock()
		for i := range changes {
			first.add(changes[i])
		}
		if first.full() {
			sel = sel.Through(replayOrder, first.last().Key)
		}
		return p.need(held + cap(first.items)*int(unsafe.Sizeof(change{})) + rowsMemory(len(changes)))
	})
}

// changesIn returns those of a selection in one segment, or nil if the reader has missed.
func (p *replay) changesIn(r *segment.Reader, s *scratch, sel Selection, t target) []change {
	m, ok := newMatch(r, s, sel, t)
	if !ok {
		return nil
	}
	rows := m.entityRows(true, true, func(k *entityKind) bool {
		k.place = p.entities.find(k.entity)
		return k.place >= 0
	})
	if m.readValues(rows); len(rows) == 0 {
		return nil
	}
	inScope := rowsOf(r, s, p.inScope, t.Segment)
	if r.Missed() {
		return nil
	}
	changes := make([]change, len(rows))
	for i := range rows {
		row := &rows[i]
		changes[i] = change{
			Key: row.Key, place: int32(row.place), inScope: inScope[row.row],
			before: p.hashOf(row.before, row.erased.Has(event.EntityBefore)), after: p.hashOf(row.after, row.erased.Has(event.EntityAfter)),
		}
	}
	return changes
}

func (p *replay) hashOf(value []byte, erased bool) valueHash {
	switch {
	case erased:
		return erasedValue
	case value == nil:
		return noValue
	}
	return max(valueHash(p.hash(value)), erasedValue+1)
}

// rowsOf says which rows of a segment are in a selection.
func rowsOf(r *segment.Reader, s *scratch, sel Selection, seg *segment.Segment) []bool {
	selected := make([]bool, seg.Rows)
	if !sel.reaches(seg) {
		return selected
	}
	if m, ok := newMatch(r, s, sel, target{Segment: seg}); ok {
		for n, end := m.pages(); n < end; n++ {
			for _, row := range m.page(n) {
				selected[row] = true
			}
		}
	}
	return selected
}
