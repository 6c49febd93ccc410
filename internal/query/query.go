// Package query answers questions about the segments of one log. It does no I/O of its own.
//
// There is one scan. A [Selection] is first narrowed to the segments that may have its events, by their summaries
// and by the log's indexes. In each of those, a match turns the filters into sets of tuples and the times into a
// range of rows. Every question then takes the matching rows, or counts of their codes, and needs a value's text
// only once for each segment.
package query

import (
	"context"
	"runtime"
	"sort"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/segment"
)

// A Log is the segments and indexes of a log at one moment, and the means to read them.
type Log struct {
	Segments []*segment.Segment // in order of seq
	Indexes  []*segment.Index   // in order of their first seq
	Loader   *segment.Loader

	// Need is told to how many bytes a question's sums have grown, and may refuse them. It may be nil, and otherwise must
	// be safe for concurrent use.
	Need func(bytes int) error
}

func (l *Log) need(bytes int) error {
	if l.Need == nil {
		return nil
	}
	return l.Need(bytes)
}

// Overlapping returns the positions of the first segment that meets a range of seq, and of the one after the last.
func Overlapping(segments []*segment.Segment, seqs segment.Range) (from, to int) {
	from = sort.Search(len(segments), func(i int) bool { return segments[i].Seqs.Max >= seqs.Min })
	to = sort.Search(len(segments), func(i int) bool { return segments[i].Seqs.Min > seqs.Max })
	if seqs.Min > seqs.Max {
		return from, from
	}
	return from, to
}

// tasksPerWorker is the number of segments for which a further goroutine is worth starting.
const tasksPerWorker = 8

// each runs n steps concurrently, as [segment.Loader.Each] does, and gives each worker its own scratch. It starts
// with the last steps: those are the newest segments, which a merge may be about to replace.
//
// After an error the other workers finish their fetches. To cancel one would end the transaction that it is in, and
// the caller may want to go on there with less.
func (l *Log) each(ctx context.Context, n int, step func(task int, r *segment.Reader, s *scratch) error) error {
	var taken atomic.Int64
	var failed atomic.Bool
	next := func() (int, bool) {
		task := n - int(taken.Add(1))
		return task, task >= 0 && !failed.Load()
	}
	work := func() error {
		s := newScratch()
		defer s.release()
		err := l.Loader.Each(ctx, next, func(task int, r *segment.Reader) error {
			if failed.Load() {
				return nil
			}
			return step(task, r, s)
		})
		if err != nil {
			failed.Store(true)
		}
		return err
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, n/tasksPerWorker)
	if workers <= 1 {
		return work()
	}
	var group errgroup.Group
	for range workers {
		group.Go(work)
	}
	return group.Wait()
}

// maxWorkers bounds the scratch and the fetches of one question.
const maxWorkers = 8

// runsOf splits items into runs that have the same segment.
func runsOf[T any](items []T, segmentOf func(T) *segment.Segment) (runs [][]T) {
	for start, i := 0, 1; i <= len(items); i++ {
		if i == len(items) || segmentOf(items[i]) != segmentOf(items[start]) {
			runs, start = append(runs, items[start:i]), i
		}
	}
	return runs
}
