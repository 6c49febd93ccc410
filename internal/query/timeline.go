package query

import (
	"context"
	"sort"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/window"
)

// maxTimelineBytes bounds the answer of [Log.Timelines].
const maxTimelineBytes = 64 << 20

var errTooManyTallies = problem.New(problem.TooLarge, "its events fall in too many groups to count at once; narrow the scope, or group by something else")

// A groupTally is part of one group's timeline.
type groupTally struct {
	group []byte
	window.Tally
}

// Timelines counts the events of a selection by group, and by slices of time of some width. Its cost follows the events
// that match, however narrow the slices. If wanted is not nil, it leaves out the other groups.
func (l *Log) Timelines(ctx context.Context, sel Selection, groupBy []filter.Path, width event.Micros, wanted func(group []byte) bool) (window.Timelines, error) {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	timelines, memory := window.Timelines{}, 0
	return timelines, l.scan(ctx, sel, targets, func(_ int, m *match) error {
		tallies := m.bySlice(sel, groupBy, width)
		if m.Missed() {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for _, t := range tallies {
			if wanted != nil && !wanted(t.group) {
				continue
			}
			before := timelines[string(t.group)]
			if before == nil {
				memory += window.GroupBytes + len(t.group)
			}
			if after := before.Add(t.Tally, width); len(after) > len(before) {
				timelines[string(t.group)], memory = after, memory+window.TallyBytes
			}
		}
		if memory > maxTimelineBytes {
			return errTooManyTallies
		}
		return l.need(memory)
	})
}

// bySlice returns a tally for each group and slice that has matching rows.
func (m *match) bySlice(sel Selection, groupBy []filter.Path, width event.Micros) (tallies []groupTally) {
	c := m.newCounter(0)
	m.addGroups(c, sel, groupBy...)
	timeOf := func(row uint16) event.Micros {
		at, _ := m.TimeAndSeq(int(row))
		return at
	}
	var first, last, end event.Micros // of the rows in the counter, and of their slice
	flush := func() {
		for i := range c.cells {
			tallies = append(tallies, groupTally{m.groupOf(c, &c.cells[i], len(groupBy)), window.Tally{First: first, Last: last, Count: int64(c.cells[i].events)}})
		}
		c.clear()
	}
	for n, pages := m.pages(); n < pages; n++ {
		rows := m.page(n)
		if len(rows) == 0 {
			continue
		}
		keys, latest := m.keysOf(c, n, rows), timeOf(rows[len(rows)-1])
		for len(rows) > 0 {
			if at := timeOf(rows[0]); m.Missed() { // go on, to ask for the later pages in the same fetch
				break
			} else if len(c.cells) == 0 || at >= end {
				flush()
				first, end = at, window.SliceStart(at, width)+width
			}
			taken := len(rows)
			if latest >= end {
				taken = 1 + sort.Search(len(rows)-1, func(i int) bool { return timeOf(rows[i+1]) >= end })
			}
			if len(groupBy) == 0 {
				c.add(0, taken)
			} else {
				for _, key := range keys[:taken] {
					c.add(key, 1)
				}
			}
			last, rows, keys = timeOf(rows[taken-1]), rows[taken:], keys[taken:]
		}
	}
	flush()
	return tallies
}
