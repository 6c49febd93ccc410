package admit

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestALargeRequestIsNotStarvedBySmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(limits)
		var crowd sync.WaitGroup
		for i := range 40 {
			crowd.Go(func() {
				time.Sleep(time.Duration(i) * 7 * time.Millisecond)
				for range 200 {
					_ = occupy(t.Context(), g, Holder{"crowd", Ingest}, 4*mib, 100*time.Millisecond, nil)
				}
			})
		}
		time.Sleep(time.Second)
		if err := occupy(t.Context(), g, Holder{"large", Ingest}, 500*mib, time.Second, nil); err != nil {
			t.Error(err)
		}
		crowd.Wait()
	})
}

// besiege has callers ask again and again, for two minutes, and returns how often each was served.
func besiege(t *testing.T, callers int, request func(g *Gate, caller int) error) []int {
	g, served, end := NewGate(limits), make([]int, callers), time.Now().Add(2*time.Minute)
	var crowd sync.WaitGroup
	for i := range callers {
		crowd.Go(func() {
			for time.Sleep(time.Duration(i) * 97 * time.Millisecond); time.Now().Before(end); {
				if request(g, i) == nil {
					served[i]++
				}
			}
		})
	}
	crowd.Wait()
	t.Log(served)
	return served
}

// In a queue that is longer than anyone's patience, each reaches the front with almost none left.
func TestALargeRequestOutlastsALongQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var large atomic.Int64
		besiege(t, 100, func(g *Gate, caller int) error {
			if caller < 20 || caller%10 != 0 {
				return occupy(t.Context(), g, Holder{"acme", Ingest}, 10*mib, 2*time.Second, nil)
			}
			return occupy(t.Context(), g, Holder{"acme", Ingest}, 96*mib, time.Second, func() func() {
				large.Add(1)
				return func() {}
			})
		})
		if large.Load() < 15 {
			t.Errorf("%d large requests were served", large.Load())
		}
	})
}

func TestTheLargestRequestIsNotStarvedByTenantsWithOneEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		served := besiege(t, 4, func(g *Gate, caller int) error {
			memory := []int{30 * mib, 30 * mib, 30 * mib, 96 * mib}[caller]
			return occupy(t.Context(), g, Holder{fmt.Sprint(caller), Ingest}, memory, time.Second, nil)
		})
		if slices.Min(served) < 30 {
			t.Error("one of them is starved")
		}
	})
}

func TestSlowUploadsOfAnySizeLeaveRoomForTheLargest(t *testing.T) {
	for size := mib; size <= limits.Body; size += mib {
		synctest.Test(t, func(t *testing.T) {
			g := NewGate(limits)
			upload := func(tenant string, size int, lasts time.Duration) error {
				ticket := &Ticket{}
				return g.Run(t.Context(), ticket, Holder{tenant, Ingest}, 1, func() error {
					defer time.Sleep(lasts)
					return ticket.ReserveBody(t.Context(), size)
				})
			}
			var slow sync.WaitGroup
			for range 80 {
				slow.Go(func() { _ = upload("slow", size, time.Hour) })
			}
			synctest.Wait()
			if err := upload("other", limits.Body, 0); err != nil {
				t.Errorf("beside uploads of %d MiB: %v", size/mib, err)
			}
			slow.Wait()
		})
	}
}
