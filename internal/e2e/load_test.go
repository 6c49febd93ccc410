package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A write is one request of a load, and its answer. The status is 0 if none came.
type write struct {
	events []event
	harness.Response
}

// A load is a set of writers that append small batches until they are stopped.
type load struct {
	t            *testing.T
	acknowledged atomic.Int64
	stop         func() []write
}

// startLoad starts one writer for each caller.
func startLoad(t *testing.T, callers ...caller) *load {
	var (
		l        = &load{t: t}
		stopping atomic.Bool
		writers  sync.WaitGroup
		writes   = make([][]write, len(callers))
	)
	for i, c := range callers {
		g := seeded(fmt.Sprint(t.Name(), i, c.count("")))
		writers.Go(func() {
			for !stopping.Load() {
				w := write{events: g.events(1 + g.IntN(4))}
				w.Response, _ = c.Try(appending(w.events...))
				writes[i] = append(writes[i], w)
				if w.Status == http.StatusOK {
					l.acknowledged.Add(1)
				}
				time.Sleep(time.Duration(g.IntN(10)) * time.Millisecond)
			}
		})
	}
	l.stop = func() []write {
		stopping.Store(true)
		writers.Wait()
		return slices.Concat(writes...)
	}
	t.Cleanup(func() { l.stop() })
	return l
}

// awaitMore returns once n more requests have been acknowledged.
func (l *load) awaitMore(n int64) {
	l.t.Helper()
	goal := l.acknowledged.Load() + n
	harness.Eventually(l.t, "more writes are acknowledged", func() bool { return l.acknowledged.Load() >= goal })
}

// absorb adds concurrent writes to the model in the order that the server gave them. It fails the test unless
// the log grew by whole requests, each once and with no gap in seq, and every acknowledged one is among them.
func (f *fixture) absorb(writes []write) {
	f.t.Helper()
	unseen := map[string]write{}
	for _, w := range writes {
		unseen[w.events[0]["id"]] = w
	}
	stored := f.all("sort=seq&fields=" + everyField)
	for len(f.log) < len(stored) {
		id := stored[len(f.log)]["id"]
		w, ok := unseen[id]
		if !ok {
			f.t.Fatalf("event %s at seq %d is not the start of a request that is still to come", id, len(f.log)+1)
		}
		delete(unseen, id)
		f.log.add(w.events...)
		if w.Status == http.StatusOK && decode[receipt](f.t, w.Body).AsOf < len(f.log) {
			f.t.Errorf("a request that ends at seq %d was acknowledged with %v", len(f.log), w.Response)
		}
	}
	sameEvents(f.t, "the log", stored, f.log)

	for id, w := range unseen {
		if !slices.Contains([]int{0, http.StatusServiceUnavailable}, w.Status) {
			f.t.Errorf("event %s is not in the log, and its request got %v", id, w.Response)
		}
	}
}
