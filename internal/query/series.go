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

// A bucketing puts the events of a selection in buckets.
type bucketing struct {
	*Log
	scope.Breakdown
	sel Selection
}

// A tally is how many events of a segment have one interval, group and outcome, or one list of values to measure.
type tally struct {
	at           event.Micros // in the interval
	group, value []byte
	digest       digest // for whoever prepares it
	outcome      int32
	events       int32
}

// eachTally calls use, one call at a time, with some tallies of a segment. They have outcomes unless a path is
// measured. prepare, which may be nil, is given each first, side by side.
func (b *bucketing) eachTally(ctx context.Context, calendar insight.Calendar, measured *filter.Path,
	prepare func(*tally), use func([]tally) error,
) error {
	targets, err := b.plan(ctx, b.sel)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return b.scan(ctx, b.sel, targets, func(_ int, m *match) error {
		c, tallies, groups := m.newCounter(0), m.tallies[:0], len(b.GroupBy)
		var others [][]byte // each tally's groups after its first
		if m.addGroups(c, b.sel, b.GroupBy...); measured != nil {
			m.addValues(c, b.sel, *measured)
		} else {
			m.addColumn(c, m.Column(segment.NameOf(event.Outcome)))
		}
		m.eachInterval(calendar, func(at event.Micros) {
			c.clear()
			cells := m.count(c)
			for i := range cells {
				t := tally{at: at, group: m.groupOf(c, &cells[i], groups), value: m.value(c, &cells[i], groups), events: cells[i].events}
				if measured == nil {
					t.outcome = int32(event.OutcomeIndex(t.value))
				}
				for column := 1; column < groups; column++ {
					others = append(others, m.value(c, &cells[i], column))
				}
				tallies = append(tallies, t)
			}
		})
		if m.tallies = tallies; m.Missed() {
			return nil
		}
		for len(tallies) > 0 {
			n := len(tallies)
			if groups > 1 {
				n, others = m.joinGroups(tallies, others, groups-1)
			}
			for i := 0; prepare != nil && i < n; i++ {
				prepare(&tallies[i])
			}
			mu.Lock()
			err := cmp.Or(ctx.Err(), use(tallies[:n]))
			if mu.Unlock(); err != nil {
				return err
			}
			tallies = tallies[n:]
		}
		return nil
	})
}

// eachInterval narrows the match to each interval in which it has rows, and calls use with a time in that.
func (m *match) eachInterval(calendar insight.Calendar, use func(at event.Micros)) {
	if calendar.Interval == insight.NoInterval {
		use(0)
		return
	}
	m.Split(m.from, m.to, func(at event.Micros) event.Micros {
		_, end := calendar.Bucket(at)
		return end
	}, func(from, to int, at event.Micros) {
		m.from, m.to = from, to
		use(at)
	})
}

// joinedBytes bounds the lists of groups that are made at once. A value that is stored once may be in every tally's.
const joinedBytes = 1 << 20

// joinGroups handles grouping by several paths. others lists the further groups of all tallies, and each is how many
// one tally has. It joins them to the groups of the first n tallies, and returns the rest of others. The joined
// groups are valid until the next call.
func (m *match) joinGroups(tallies []tally, others [][]byte, each int) (n int, left [][]byte) {
	for m.texts = m.texts[:0]; n < len(tallies) && len(m.texts) < joinedBytes; n++ {
		start := len(m.texts)
		m.texts = append(m.texts, tallies[n].group...)
		for _, value := range others[n*each:][:each] {
			m.texts = append(append(m.texts, filter.Separator...), value...)
		}
		tallies[n].group = m.texts[start:]
	}
	return n, others[n*each:]
}

// Series counts and measures the events of a selection in buckets.
func (l *Log) Series(ctx context.Context, sel Selection, breakdown scope.Breakdown) ([]*insight.Bucket, error) {
	b := &bucketing{l, breakdown, sel}
	series, err := b.count(ctx)
	if err == nil && b.Measures != nil && len(series.All()) > 0 {
		err = b.measure(ctx, series)
	}
	return series.Buckets(b.Rank), err
}

// count returns the series with its buckets, but not their measures.
func (b *bucketing) count(ctx context.Context) (*insight.Series, error) {
	series := insight.NewSeries(b.Calendar)
	if b.Top > 0 {
		ranked, rest, err := b.rank(ctx)
		for _, g := range ranked {
			series.Keep(insight.Text(g.name))
		}
		if err != nil || b.Interval == insight.NoInterval { // the ranking has counted them
			for _, g := range ranked {
				i := series.Find(0, g.name)
				series.All()[i].Outcomes = g.outcomes
			}
			series.SetRest(rest)
			return series, err
		}
	}
	return series, b.eachTally(ctx, b.Calendar, nil, nil, func(tallies []tally) error {
		for i := range tallies {
			if err := series.Add(tallies[i].at, tallies[i].group, int(tallies[i].outcome), int64(tallies[i].events)); err != nil {
				return err
			}
		}
		return b.need(series.Memory())
	})
}

// A rankedGroup is a group and its counts.
type rankedGroup struct {
	name     []byte
	outcomes insight.Outcomes
}

func (b *bucketing) byRank(g, other rankedGroup) int {
	if order := b.Rank.Compare(&g.outcomes, &other.outcomes); order != 0 {
		return order
	}
	return bytes.Compare(g.name, other.name)
}

// rankedGroupBytes is what one takes besides its name, in its slice and in the table.
const rankedGroupBytes = 160

// rank returns the top groups, with ties in the order of their names, and the counts of all the others.
func (b *bucketing) rank(ctx context.Context) (best []rankedGroup, rest insight.Outcomes, err error) {
	var places table
	var groups []rankedGroup
	kept := 0 // the bytes of best, with its answer
	err = inShares(func(s share) error {
		places.clear()
		var names arena[byte]
		groups = groups[:0]
		memory := 0
		prepare := func(t *tally) { t.digest = digestOf(t.group) }
		err := b.eachTally(ctx, insight.Calendar{Interval: insight.NoInterval}, nil, prepare, func(tallies []tally) error {
			for i := range tallies {
				places.touch(tallies[i].digest)
			}
			for i := range tallies {
				if t, d := &tallies[i], tallies[i].digest; s.has(d) {
					if err := places.reserve(1, b.need); err != nil {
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
			return b.need(memory + kept)
		})
		for i := 0; err == nil && i < len(groups); i++ {
			best = b.keepBest(best, groups[i], &rest)
		}
		kept = 0
		for _, g := range best {
			kept += 3 * len(g.name)
		}
		return cmp.Or(err, b.need(kept))
	})
	return best, rest, err
}

// keepBest puts a group among the sorted best, and adds the one that this leaves out to the rest.
func (b *bucketing) keepBest(best []rankedGroup, g rankedGroup, rest *insight.Outcomes) []rankedGroup {
	if n := b.Top; len(best) < n || b.byRank(g, best[n-1]) < 0 {
		i, _ := slices.BinarySearchFunc(best, g, b.byRank)
		if best = slices.Insert(best, i, rankedGroup{bytes.Clone(g.name), g.outcomes}); len(best) <= n {
			return best
		}
		g, best = best[n], best[:n]
	}
	rest.Merge(g.outcomes)
	return best
}
