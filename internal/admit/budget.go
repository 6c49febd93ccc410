// Package admit decides which requests run, which wait and which are refused, so that a server keeps within
// its memory and its connections whatever it is sent, and no tenant can take either from another.
//
// Each scarce thing is a budget, and all are shared by one rule: a holder gets more only while it would then
// hold at most twice what is left. So one busy tenant takes two thirds, two take two fifths each, and there
// is some for a newcomer. A holder's only request may take more, but a large one leaves an eighth for small ones.
//
// No request waits for a budget while it holds any of that one or of a later one, in the order bodies,
// turns, memory. So there is no deadlock. Work that finds that it needs more memory, and cannot have it at
// once, gives everything back and starts again when it can have that much.
package admit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/auditapi/auditapi/internal/problem"
)

// A Holder is who a share belongs to.
type Holder struct {
	Tenant string
	Lane   Lane
}

// A Lane keeps a tenant's ingest apart from all else that it does.
type Lane uint8

// The lanes.
const (
	Queries Lane = iota
	Ingest
)

// The refusals.
var (
	ErrOverShare = problem.New(problem.TooManyRequests, "this tenant has more in progress than its share of the server; nothing was done, so try again")
	ErrBusy      = problem.New(problem.Unavailable, "the server is too busy; nothing was done, so try again")
)

// A budget is an amount of something, of which claims hold parts.
type budget struct {
	size int

	mu   sync.Mutex
	used int
	held map[Holder]int
	line []*queue // of the holders that wait, the one that was served last at the back
}

// A queue is one holder's claims that wait, oldest first.
type queue struct {
	Holder
	waiters []*waiter
}

type waiter struct {
	arrival uint64
	amount  int
	granted chan struct{}
}

func newBudget(size int) *budget { return &budget{size: size, held: map[Holder]int{}} }

// A claim is one request's part of a budget.
type claim struct {
	*budget
	holder  Holder
	arrival uint64 // of the request, which keeps its place in every queue that it joins
	amount  int
}

// capped returns the most that one claim counts for. A larger request runs with no other of its size.
func (b *budget) capped(amount int) int { return min(amount, b.size-b.size/4) }

// grow raises the claim to amount, unless that would mean waiting, or starting before one who waits.
func (c *claim) grow(amount int) bool {
	if amount = c.capped(amount); amount <= c.amount {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.amount == 0 && c.queueOf(c.holder) >= 0 || !c.allows(c.holder, c.amount, amount-c.amount) {
		return false
	}
	c.add(c.holder, amount-c.amount)
	c.amount = amount
	return true
}

// await raises an empty claim to amount, and waits up to patience for that.
func (c *claim) await(ctx context.Context, amount int, patience time.Duration) error {
	if c.grow(amount) {
		return nil
	}
	w := &waiter{arrival: c.arrival, amount: c.capped(amount), granted: make(chan struct{})}
	c.mu.Lock()
	if c.queueOf(c.holder) < 0 {
		c.line = append(c.line, &queue{Holder: c.holder})
	}
	q := c.line[c.queueOf(c.holder)]
	place, _ := slices.BinarySearchFunc(q.waiters, w, func(a, b *waiter) int { return cmp.Compare(a.arrival, b.arrival) })
	q.waiters = slices.Insert(q.waiters, place, w)
	c.serve()
	c.mu.Unlock()

	select {
	case <-w.granted:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(q.waiters, w)
	if at < 0 {
		c.amount = w.amount
		return nil
	}
	if q.waiters = slices.Delete(q.waiters, at, at+1); len(q.waiters) == 0 {
		c.line = slices.DeleteFunc(c.line, func(other *queue) bool { return other == q })
	}
	c.serve()
	return c.refusal(c.holder)
}

// shrink lowers the claim to at most amount.
func (c *claim) shrink(amount int) {
	if amount >= c.amount {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(c.holder, amount-c.amount)
	c.amount = amount
	c.serve()
}

// allows is the rule, for a claim that has some of the budget and wants more. The caller holds the lock, as
// for all that follows.
func (b *budget) allows(h Holder, has, more int) bool {
	held, left := b.held[h], b.size-b.used-more
	if reserve := b.size / 8; held == has {
		return left >= reserve || left >= 0 && has+more <= reserve
	}
	// A large claim would never find room if others kept filling it, so they make do with little meanwhile.
	if held+more > b.size/16 && slices.ContainsFunc(b.line, func(q *queue) bool { return b.held[q.Holder] == 0 }) {
		return false
	}
	return held+more <= 2*left
}

// serve grants what it can, to each holder in turn.
func (b *budget) serve() {
	for i := 0; i < len(b.line); i++ {
		q := b.line[i]
		if w := q.waiters[0]; b.allows(q.Holder, 0, w.amount) {
			b.add(q.Holder, w.amount)
			close(w.granted)
			if b.line, q.waiters = slices.Delete(b.line, i, i+1), q.waiters[1:]; len(q.waiters) > 0 {
				b.line = append(b.line, q)
			}
			i = -1
		}
	}
}

func (b *budget) add(h Holder, amount int) {
	b.used += amount
	if held := b.held[h] + amount; held == 0 {
		delete(b.held, h)
	} else {
		b.held[h] = held
	}
}

func (b *budget) queueOf(h Holder) int {
	return slices.IndexFunc(b.line, func(q *queue) bool { return q.Holder == h })
}

// refusal blames the holder if it has some of the budget already.
func (b *budget) refusal(h Holder) error {
	if b.held[h] > 0 {
		return ErrOverShare
	}
	return ErrBusy
}
