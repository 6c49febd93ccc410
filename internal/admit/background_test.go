package admit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryJobGoesOnWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBackground(512 * mib)
		ctx, stop := context.WithTimeout(b.Bind(t.Context()), time.Hour)
		defer stop()
		var inUse atomic.Int64
		var workers sync.WaitGroup
		// start runs a worker whose steps find that they need up to most, and which must never wait longer than patience.
		start := func(seed int, job string, least, most int, lasts, patience time.Duration) {
			workers.Go(func() {
				for random := rand.New(rand.NewPCG(1, uint64(seed))); ctx.Err() == nil; {
					began, need := time.Now(), least+random.IntN(most-least)
					err := Step(ctx, job, least, func(ctx context.Context) error {
						if err := From(ctx).Need(Input, need); err != nil {
							return err
						}
						if inUse.Add(int64(need)) > int64(b.jobs.size) {
							t.Errorf("%d bytes are in use", inUse.Load())
						}
						time.Sleep(lasts)
						inUse.Add(-int64(need))
						return nil
					})
					if waited := time.Since(began) - lasts; waited > patience || err != nil && ctx.Err() == nil {
						t.Errorf("%s got %v after %v", job, err, waited)
					}
				}
			})
		}
		for i := range 64 {
			start(i, "reports", 24*mib, 60*mib, 10*time.Second, 64*45*time.Second)
		}
		start(64, "archive", 32*mib, 60*mib, 30*time.Second, time.Minute)
		start(65, "erasures", 12*mib, 40*mib, time.Second, 2*time.Minute) // it may queue twice
		start(66, "tallies", 0, 10*mib, time.Second, 0)
		workers.Wait()
		if u := b.Usage()[0]; u.Used != 0 || u.Waiting != 0 {
			t.Errorf("at rest: %+v", u)
		}
	})
}

func TestAnOutsizeRequestTakesTurnsWithJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, b := NewGate(limits), NewBackground(512*mib)
		g.BorrowFrom(b)
		var running, steps, served atomic.Int64
		alone := func(count *atomic.Int64) (done func()) {
			if count.Add(1); running.Add(1) > 1 {
				t.Error("a job and an outsize request ran together")
			}
			return func() { running.Add(-1) }
		}
		var both sync.WaitGroup
		end := time.Now().Add(time.Minute)
		both.Go(func() {
			for time.Now().Before(end) {
				_ = Step(b.Bind(t.Context()), "reports", 24*mib, func(context.Context) error {
					defer alone(&steps)()
					time.Sleep(2 * time.Second)
					return nil
				})
			}
		})
		for range 5 {
			both.Go(func() {
				for time.Now().Before(end) {
					_ = occupy(t.Context(), g, Holder{"acme", Ingest}, 270*mib, time.Second, func() func() { return alone(&served) })
				}
			})
		}
		both.Wait()
		if u := b.Usage()[0]; steps.Load() < 15 || served.Load() < 15 || u.Used != 0 {
			t.Errorf("after %d steps and %d requests: %+v", steps.Load(), served.Load(), u)
		}
	})
}

func TestReceiversThatHangKeepNoOtherPartyWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBackground(512 * mib)
		deliver := func(party string, lasts time.Duration) {
			err := Delivery(b.Bind(t.Context()), party, 5*mib/2, func(memory *Ticket) error {
				memory.Keep(mib)
				time.Sleep(lasts)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		}
		var hanging sync.WaitGroup
		for i := range 96 {
			hanging.Go(func() { deliver(fmt.Sprint(i%3), time.Hour) })
		}
		synctest.Wait()
		if u := b.Usage()[1]; u.Used > u.Size || u.Used < u.Size/2 || u.Used/mib+u.Waiting != 96 {
			t.Errorf("usage: %+v", u)
		}
		began := time.Now()
		if deliver("other", 0); time.Since(began) > 0 {
			t.Errorf("it waited %v", time.Since(began))
		}
		hanging.Wait()
	})
}
