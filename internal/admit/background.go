package admit

import (
	"context"
	"math"
	"sync/atomic"
)

// A Background holds the budgets of a server's jobs. Jobs have no part in those of requests, and only an outsize
// request takes a turn in theirs, so neither starves the other. Webhooks have their own, since they hold it while
// a receiver answers.
type Background struct {
	jobs, webhooks *budget
	arrivals       atomic.Uint64
}

// NewBackground returns the budgets for a server that is to keep under so many bytes.
func NewBackground(memory int) *Background {
	return &Background{jobs: newBudget(memory / 32 * 5), webhooks: newBudget(memory / 16)}
}

// Usage returns the state of each budget.
func (b *Background) Usage() []Usage {
	return []Usage{b.jobs.usage("jobs"), b.webhooks.usage("webhooks")}
}

type backgroundKey struct{}

// Bind returns the context for jobs that draw on b. In any other, such as a command's or that of a request
// which has prepaid, a [Step] or a [Delivery] starts at once.
func (b *Background) Bind(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, b)
}

// Step does work for a job, once it can have so many bytes. Like a request, the work says if it needs more, and
// may be stopped and run again. The caller must hold no connection, and be in no other step.
func Step(ctx context.Context, job string, bytes int, work func(context.Context) error) error {
	b, _ := ctx.Value(backgroundKey{}).(*Background)
	if b == nil {
		return work(ctx)
	}
	t := b.ticket(b.jobs, job)
	return t.run(ctx, bytes, func() error { return work(With(ctx, t)) })
}

// Delivery does work for some party's webhook, once it can have so many bytes, which is all that it gets. The
// work may give back what it finds that it does not need, with [Ticket.Keep].
func Delivery(ctx context.Context, party string, bytes int, work func(*Ticket) error) error {
	b, _ := ctx.Value(backgroundKey{}).(*Background)
	if b == nil {
		return work(&Ticket{})
	}
	t := b.ticket(b.webhooks, party)
	return t.run(ctx, bytes, func() error { return work(t) })
}

// ticket returns a ticket that waits for as long as its context lasts.
func (b *Background) ticket(on *budget, name string) *Ticket {
	return &Ticket{memory: claim{budget: on, holder: Holder{name, unattended}, arrival: b.arrivals.Add(1)}, patience: math.MaxInt64}
}
