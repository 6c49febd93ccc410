package admit

import (
	"sync/atomic"
	"time"
)

// Limits are the sizes of a gate's budgets.
type Limits struct {
	Seats    int           // requests that run or wait
	Streams  int           // bytes of the starts of those bodies whose length is unknown
	Bodies   int           // bytes of their other bodies
	Body     int           // bytes of the largest, for which each holder leaves room however slowly its own arrive
	Turns    int           // queries that run, each of which may use a connection to the database
	Memory   int           // bytes for work and for answers
	Patience time.Duration // with which a request waits for any of them
}

// A Gate holds the budgets of one server.
type Gate struct {
	seats, streams, bodies, turns, memory *budget
	lender                                *budget // or nil
	patience                              time.Duration
	arrivals                              atomic.Uint64
}

// NewGate returns a gate through which nothing has passed.
func NewGate(l Limits) *Gate {
	g := &Gate{
		seats: newBudget(l.Seats), streams: newBudget(l.Streams), bodies: newBudget(l.Bodies),
		turns: newBudget(l.Turns), memory: newBudget(l.Memory), patience: l.Patience,
	}
	g.bodies.most -= l.Body + g.bodies.reserve()
	return g
}

// BorrowFrom makes a request whose input is far beyond the gate's memory take that of b's jobs as well, so that it
// does not come on top of them. Call it before any request.
func (g *Gate) BorrowFrom(b *Background) { g.lender = b.jobs }

// A Usage is the state of one budget.
type Usage struct {
	Name                string
	Size, Used, Waiting int
}

// Usage returns the state of each budget.
func (g *Gate) Usage() []Usage {
	return []Usage{g.seats.usage("seats"), g.bodies.usage("bodies"), g.turns.usage("turns"), g.memory.usage("memory"), g.streams.usage("streams")}
}

func (b *budget) usage(name string) Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	u := Usage{Name: name, Size: b.size, Used: b.used}
	for _, q := range b.line {
		u.Waiting += len(q.waiters)
	}
	return u
}
