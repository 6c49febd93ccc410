package query

import (
	"bytes"
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// percentileBins is how many the percentiles of one answer may have together. It is a variable for tests.
var percentileBins = 400_000

// measure gives the buckets of a series their measures. Those on one path share their passes over the events.
func (b *bucketing) measure(ctx context.Context, series *insight.Series) error {
	for _, bucket := range series.All() {
		bucket.Measures = make([]insight.Measured, len(b.Measures))
	}
	for i, m := range b.Measures {
		var err error
		if m.Function == insight.Distinct {
			err = b.countDistinct(ctx, series, i)
		} else if !slices.ContainsFunc(b.Measures[:i], m.SharesNumbers) {
			err = b.sumUp(ctx, series, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countDistinct sets the nth measure.
func (b *bucketing) countDistinct(ctx context.Context, series *insight.Series, n int) error {
	var seen table
	var digests []digest
	var buckets []int
	return inShares(func(s share) error {
		seen.clear()
		found := make([]insight.Measured, len(series.All()))
		prepare := func(t *tally) {
			if len(t.value) > 0 && !bytes.Contains(t.value, []byte(filter.Separator)) {
				t.digest = digestOf(t.value)
			}
		}
		add := func(d digest, bucket int) {
			if d = d.with(digest{uint64(bucket), uint64(2*bucket + 1)}); s.has(d) {
				digests, buckets = append(digests, d), append(buckets, bucket)
			}
		}
		err := b.eachTally(ctx, b.Calendar, &b.Measures[n].Path, prepare, func(tallies []tally) error {
			digests, buckets = digests[:0], buckets[:0]
			for j := range tallies {
				switch t, i := &tallies[j], series.Find(tallies[j].at, tallies[j].group); {
				case len(t.value) == 0:
					found[i].Unmeasured += int64(t.events)
				case t.digest != digest{}:
					add(t.digest, i)
				default:
					for value := range bytes.SplitSeq(t.value, []byte(filter.Separator)) {
						add(digestOf(value), i)
					}
				}
			}
			next := buckets
			for some := range slices.Chunk(digests, 1024) {
				if err := seen.reserve(len(some), b.need); err != nil {
					return err
				}
				for _, d := range some {
					seen.touch(d)
				}
				for _, d := range some {
					before := seen.len
					seen.add(d)
					found[next[0]].Distinct, next = found[next[0]].Distinct+int64(seen.len-before), next[1:]
				}
			}
			return nil
		})
		for i := 0; err == nil && i < len(found); i++ {
			m := &series.All()[i].Measures[n]
			m.Distinct, m.Unmeasured = m.Distinct+found[i].Distinct, found[i].Unmeasured
		}
		return err
	})
}

// sumUp sets a measure of numbers, and all that share them.
func (b *bucketing) sumUp(ctx context.Context, series *insight.Series, first insight.Measure) error {
	sums := make([]*insight.Numbers, len(series.All()))
	for i := range sums {
		sums[i] = insight.NewNumbers(slices.DeleteFunc(slices.Clone(b.Measures), func(m insight.Measure) bool { return !first.SharesNumbers(m) }),
			percentileBins/len(sums))
	}
	again := sums[0].HasPercentiles()
	if !again {
		if err := b.addUp(ctx, series, first.Path, sums); err != nil {
			return err
		}
	}
	for again {
		memory := series.Memory() + len(sums)*insight.NumbersBytes
		err := b.eachTally(ctx, b.Calendar, &first.Path, nil, func(tallies []tally) error {
			for _, t := range tallies {
				growth, err := sums[series.Find(t.at, t.group)].Add(t.value, int64(t.events))
				if memory += growth; err != nil {
					return err
				}
			}
			return b.need(memory)
		})
		if err != nil {
			return err
		}
		again = false
		for _, numbers := range sums {
			again = numbers.EndPass() || again
		}
	}
	for n, m := range b.Measures {
		for i := 0; i < len(sums) && first.SharesNumbers(m); i++ {
			series.All()[i].Measures[n] = sums[i].Measured(m.Function)
		}
	}
	return nil
}
