package admit

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A claim is one request's part of a budget.
type claim struct {
	*budget
	holder  Holder
	arrival uint64 // of the request, which keeps its place in every queue that it joins
	amount  int
}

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

// await raises an empty claim to amount. It waits up to patience to reach the front of its queue, and as long
// again there: in a long queue it arrives with no time left, and a large claim needs some for room to be made.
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

	w.wait(ctx, patience)
	c.mu.Lock()
	defer c.mu.Unlock()
	if firstAt := w.firstAt; !firstAt.IsZero() && slices.Contains(q.waiters, w) {
		c.mu.Unlock()
		w.wait(ctx, patience-time.Since(firstAt))
		c.mu.Lock()
	}
	switch at := slices.Index(q.waiters, w); at {
	case -1:
		c.amount = w.amount
		return nil
	case 0:
		c.endTurn(c.queueOf(c.holder))
	default:
		q.waiters = slices.Delete(q.waiters, at, at+1)
	}
	c.serve()
	return c.refusal(c.holder)
}

func (w *waiter) wait(ctx context.Context, patience time.Duration) {
	select {
	case <-w.granted:
	case <-time.After(patience):
	case <-ctx.Done():
	}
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
