package admit

import (
	"sync/atomic"
	"time"
)

// Limits are the sizes of a gate's budgets.
type Limits struct {
	Seats    int           // requests that run or wait
	Bodies   int           // bytes of their bodies
	Turns    int           // queries that run, each of which may use a connection to the database
	Memory   int           // bytes for work and for answers
	Patience time.Duration // with which a request waits for any of them
}

// A Gate holds the budgets of one server.
type Gate struct {
	seats, bodies, turns, memory *budget
	patience                     time.Duration
	arrivals                     atomic.Uint64
}

// NewGate returns a gate through which nothing has passed.
func NewGate(l Limits) *Gate {
	return &Gate{seats: newBudget(l.Seats), bodies: newBudget(l.Bodies), turns: newBudget(l.Turns), memory: newBudget(l.Memory), patience: l.Patience}
}

// A Usage is the state of one budget.
type Usage struct {
	Name                string
	Size, Used, Waiting int
}

// Usage returns the state of each budget.
func (g *Gate) Usage() []Usage {
	return []Usage{g.seats.usage("seats"), g.bodies.usage("bodies"), g.turns.usage("turns"), g.memory.usage("memory")}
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
