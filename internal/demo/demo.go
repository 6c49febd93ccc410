// Package demo makes up the audit log of a wholesaler, for a first look at the product and for benchmarks.
//
// It simulates the business: flows start at the pace of the working day, each step schedules the next,
// and events leave in the order in which they would reach a server. Memory is that of the open flows.
// The same options give the same bytes, ids included, so storing a log twice adds nothing.
package demo

import (
	"container/heap"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"
)

// Options chooses a log.
type Options struct {
	Seed  uint64
	Count int           // how many events
	End   time.Time     // no event is later
	Span  time.Duration // no event is earlier than End less this
}

// Events yields exactly o.Count events as JSON, in order of arrival: about one in a hundred is late.
// The caller may keep each slice.
func Events(o Options) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s := newSimulation(o)
		for range o.Count {
			if !yield(s.next()) {
				return
			}
		}
	}
}

// A simulation spaces its events by the daily rhythm, which makes both their count and their span exact.
// Each goes to the flow that has been due the longest or, when none is due, to a new one.
type simulation struct {
	*rand.Rand
	clock    *clock
	start    time.Time
	partners *rand.Zipf
	open     queue
	flows    int // how many have started
}

func newSimulation(o Options) *simulation {
	end := o.End.UTC()
	start := end.Add(-max(o.Span, 0))
	// The times are part of the seed so that two different logs share no id.
	random := rand.New(rand.NewPCG(o.Seed, uint64(end.UnixNano())^uint64(o.Span)*31^uint64(o.Count)))
	return &simulation{
		Rand:     random,
		clock:    newClock(start, end, o.Count),
		start:    start,
		partners: rand.NewZipf(random, 1.3, 2, 199),
	}
}

func (s *simulation) next() []byte {
	now := s.clock.tick(s.Float64())
	var f *flow
	if len(s.open) > 0 && !s.open[0].due.After(now) {
		f, _ = heap.Pop(&s.open).(*flow)
	} else {
		f = s.begin(s.chooseProcess(), nil)
	}
	// A late event began its flow a while ago and arrives only now.
	at := now
	if f.last.IsZero() && s.IntN(20) == 0 {
		at = now.Add(-time.Duration(s.Float64() * float64(min(6*time.Hour, now.Sub(s.start)))))
	}
	text, err := json.Marshal(s.advance(f, at))
	if err != nil {
		panic(err) // Every value is made in this package.
	}
	return text
}

func (s *simulation) chooseProcess() *process {
	total := 0
	for _, p := range processes {
		total += p.weight
	}
	roll := s.IntN(total)
	for _, p := range processes[1:] {
		if roll -= p.weight; roll < 0 {
			return p
		}
	}
	return processes[0]
}

func (s *simulation) schedule(f *flow, after time.Time, mean time.Duration) {
	f.last = after
	f.due = after.Add(time.Duration(s.ExpFloat64() * float64(mean)))
	heap.Push(&s.open, f)
}

// A queue is a heap of flows, the first due on top.
type queue []*flow

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].due.Before((*q)[j].due) }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *queue) Push(x any) {
	f, _ := x.(*flow)
	*q = append(*q, f)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	f := (*q)[last]
	*q = (*q)[:last]
	return f
}
