package admit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

var limits = Limits{Seats: 300, Streams: 16 * mib, Bodies: 80 * mib, Body: 32 * mib, Turns: 12, Memory: 128 * mib, Patience: 10 * time.Second}

// occupy runs a request that needs so much memory and then takes so long.
func occupy(ctx context.Context, g *Gate, h Holder, memory int, lasts time.Duration, working func() (done func())) error {
	t := &Ticket{}
	return g.Run(ctx, t, h, 1, func() error {
		if err := t.Need(Input, memory); err != nil {
			return err
		}
		if working != nil {
			defer working()()
		}
		time.Sleep(lasts)
		return nil
	})
}

func TestATenantTakesTwoThirdsAndIsThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, outcomes := NewGate(limits), make(chan error, 400)
		for range cap(outcomes) {
			go func() { outcomes <- occupy(t.Context(), g, Holder{Tenant: "busy"}, 0, time.Hour, nil) }()
		}
		synctest.Wait()
		if u := g.Usage(); u[0].Used != 200 || u[2].Used != 8 || u[2].Waiting != 192 {
			t.Errorf("usage: %+v", u)
		}
		began := time.Now()
		for _, h := range []Holder{{Tenant: "other"}, {Tenant: "busy", Lane: Ingest}} {
			if err := occupy(t.Context(), g, h, mib, 0, nil); err != nil || time.Since(began) > 0 {
				t.Errorf("%v got %v after %v", h, err, time.Since(began))
			}
		}
		counts := map[error]int{}
		for range cap(outcomes) {
			counts[<-outcomes]++
		}
		if counts[nil] != 8 || counts[ErrOverShare] != 392 {
			t.Errorf("outcomes: %v", counts)
		}
	})
}

func TestPrepaidWorkChangesThingsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ticket, changes := NewGate(limits), &Ticket{}, 0
		var other sync.WaitGroup
		defer other.Wait()
		other.Go(func() { _ = occupy(t.Context(), g, Holder{"other", Ingest}, 96*mib, time.Second, nil) })
		synctest.Wait()
		err := g.Run(t.Context(), ticket, Holder{Tenant: "acme"}, 1, func() error {
			ctx, err := Prepay(With(t.Context(), ticket), 8*mib)
			if err != nil {
				return err
			}
			changes++
			return From(ctx).Need(Rows, 32*mib)
		})
		if err != nil || changes != 1 {
			t.Errorf("it ended with %v after %d changes", err, changes)
		}
	})
}

func TestLargeRequestsLeaveRoomForSmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(limits)
		var large sync.WaitGroup
		for i := range 6 {
			large.Go(func() { _ = occupy(t.Context(), g, Holder{fmt.Sprint(i), Ingest}, 32*mib, time.Hour, nil) })
		}
		synctest.Wait()
		if err := occupy(t.Context(), g, Holder{"small", Ingest}, 16*mib, 0, nil); err != nil {
			t.Error(err)
		}
		large.Wait()
	})
}

func TestARequestKeepsItsPlaceThroughAnUpload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, h, ticket := NewGate(limits), Holder{"acme", Ingest}, &Ticket{}
		var later sync.WaitGroup
		defer later.Wait()
		upload := sync.OnceFunc(func() {
			for range 100 {
				later.Go(func() { _ = occupy(t.Context(), g, h, 96*mib, time.Second, nil) })
			}
			time.Sleep(time.Second / 2)
		})
		began := time.Now()
		err := g.Run(t.Context(), ticket, h, 1, func() error {
			upload()
			return ticket.Need(Input, 96*mib)
		})
		if err != nil || time.Since(began) != time.Second {
			t.Errorf("it ended with %v after %v", err, time.Since(began))
		}
	})
}

func TestNoMixOfRequestsExceedsOrLeaksABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(limits)
		var inUse, served atomic.Int64
		var callers sync.WaitGroup
		for i := range 500 {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			callers.Go(func() {
				for range 10 {
					memory, h := min(1<<random.IntN(28), 96*mib), Holder{fmt.Sprint(random.IntN(5)), Lane(random.IntN(2))}
					ctx, hangUp := context.WithTimeout(t.Context(), time.Duration(random.IntN(20_000))*time.Millisecond)
					err := occupy(ctx, g, h, memory, time.Duration(random.IntN(500))*time.Millisecond, func() func() {
						if served.Add(1); inUse.Add(int64(memory)) > int64(limits.Memory) {
							t.Errorf("%d bytes are in use", inUse.Load())
						}
						return func() { inUse.Add(-int64(memory)) }
					})
					if hangUp(); err != nil && !errors.Is(err, ErrBusy) && !errors.Is(err, ErrOverShare) {
						t.Error(err)
					}
					time.Sleep(time.Second)
				}
			})
		}
		callers.Wait()
		for _, u := range g.Usage() {
			if u.Used != 0 || u.Waiting != 0 {
				t.Errorf("at rest: %+v", u)
			}
		}
		if n := served.Load(); n < 200 || n == 5000 {
			t.Errorf("%d of 5000 were served; the test needs both outcomes", n)
		}
	})
}
