package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
)

// A tally is how many events of a segment have one interval, group and outcome.
type tally struct {
	at      event.Micros // in the interval
	group   []byte
	outcome int32
	events  int32
}

// eachTally calls use, one call at a time, with the tallies of each segment.
func (l *Log) eachTally(ctx context.Context, sel Selection, calendar insight.Calendar, grouping insight.Grouping, use func([]tally) error) error {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return err
	}
	names := append([]segment.Name{segment.NameOf(event.Outcome)}, namesOf(filter.Source(grouping))...)
	var mu sync.Mutex
	return l.scan(ctx, sel, targets, func(_ int, m *match) error {
		c, tallies := m.newCounter(0, names...), m.tallies[:0]
		add := func(from, to int, at event.Micros) {
			c.clear()
			m.from, m.to = from, to
			cells := m.count(c)
			for i := range cells {
				t := tally{at: at, outcome: int32(event.OutcomeIndex(m.value(c, &cells[i], 0))), events: cells[i].events}
				for column := 1; column < len(names) && len(t.group) == 0; column++ { // the first with a value names the group
					t.group = m.value(c, &cells[i], column)
				}
				tallies = append(tallies, t)
			}
		}
		if calendar.Interval == insight.NoInterval {
			add(m.from, m.to, 0)
		} else {
			m.Split(m.from, m.to, func(at event.Micros) event.Micros {
				_, end := calendar.Bucket(at)
				return end
			}, add)
		}
		if m.tallies = tallies; m.Missed() {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		return use(tallies)
	})
}

// Series counts the events of a selection in buckets.
func (l *Log) Series(ctx context.Context, sel Selection, b scope.Breakdown) ([]*insight.Bucket, error) {
	var top map[insight.Text]bool
	if b.Top > 0 {
		ranked, rest, err := l.rank(ctx, sel, b.Grouping, b.Top)
		if err != nil || b.Interval == insight.NoInterval {
			return bucketsOf(ranked, rest), err
		}
		top = map[insight.Text]bool{}
		for _, g := range ranked {
			top[insight.Text(g.name)] = true
		}
	}
	series := insight.NewSeries(b.Calendar, top)
	err := l.eachTally(ctx, sel, b.Calendar, b.Grouping, func(tallies []tally) error {
		for _, t := range tallies {
			if err := series.Add(t.at, t.group, int(t.outcome), int64(t.events)); err != nil {
				return err
			}
		}
		return l.need(series.Memory())
	})
	return series.Buckets(), err
}

// A rankedGroup is a group and its counts.
type rankedGroup struct {
	name     []byte
	outcomes insight.Outcomes
}

func byRank(a, b rankedGroup) int {
	return cmp.Or(cmp.Compare(b.outcomes.Total(), a.outcomes.Total()), bytes.Compare(a.name, b.name))
}

// rankedGroupBytes is what one takes besides its name, in its slice and in the table.
const rankedGroupBytes = 160

// rank returns the n largest groups, with ties in the order of their names, and the counts of all the others.
func (l *Log) rank(ctx context.Context, sel Selection, grouping insight.Grouping, n int) (best []rankedGroup, rest insight.Outcomes, err error) {
	var places table
	var groups []rankedGroup
	var digests []digest
	err = inShares(func(s share) error {
		places.clear()
		var names arena[byte]
		groups = groups[:0]
		memory := 0
		err := l.eachTally(ctx, sel, insight.Calendar{Interval: insight.NoInterval}, grouping, func(tallies []tally) error {
			digests = digests[:0]
			for i := range tallies {
				digests = append(digests, digestOf(tallies[i].group))
			}
			for _, d := range digests {
				places.touch(d)
			}
			for i, t := range tallies {
				if d := digests[i]; s.has(d) {
					if err := places.reserve(1, l.need); err != nil {
						return err
					}
					slot := places.add(d)
					if slot.value == 0 {
						groups = append(groups, rankedGroup{name: append(names.take(len(t.group))[:0], t.group...)})
						slot.value, memory = int64(len(groups)), memory+rankedGroupBytes+2*len(t.group)
					}
					groups[slot.value-1].outcomes.Add(int(t.outcome), int64(t.events))
				}
			}
			if memory > 2*foldMemory {
				return errFull
			}
			return l.need(memory)
		})
		for i := 0; err == nil && i < len(groups); i++ {
			best = keepBest(best, groups[i], n, &rest)
		}
		return err
	})
	return best, rest, err
}

// keepBest puts a group among the sorted best n, and adds the one that this leaves out to the rest.
func keepBest(best []rankedGroup, g rankedGroup, n int, rest *insight.Outcomes) []rankedGroup {
	if len(best) < n || byRank(g, best[n-1]) < 0 {
		i, _ := slices.BinarySearchFunc(best, g, byRank)
		if best = slices.Insert(best, i, rankedGroup{bytes.Clone(g.name), g.outcomes}); len(best) <= n {
			return best
		}
		g, best = best[n], best[:n]
	}
	rest.Merge(g.outcomes)
	return best
}

func bucketsOf(ranked []rankedGroup, rest insight.Outcomes) (buckets []*insight.Bucket) {
	for _, g := range ranked {
		buckets = append(buckets, &insight.Bucket{Group: insight.Text(g.name), Outcomes: g.outcomes})
	}
	if rest.Total() > 0 {
		buckets = append(buckets, &insight.Bucket{Rest: true, Outcomes: rest})
	}
	return buckets
}
