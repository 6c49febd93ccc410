package admit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Ticket is all that one request, or one step of a job, holds. [Ticket.Need] is safe for concurrent use; the other methods belong
// to the request's own goroutine.
type Ticket struct {
	seat, stream, body, turn claim
	patience                 time.Duration

	mu      sync.Mutex
	memory  claim
	loan    claim // on the gate's lender
	owed    int   // of that, before the work may go on
	needs   [parts]atomic.Int64
	wanted  int  // by work that has been told to stop
	metered bool // the work can still start again
}

// A Part is one use that a request makes of memory.
type Part uint8

// The parts.
const (
	Input  Part = iota // the body, unzipped and parsed
	Rows               // as they came from the database
	Answer             // the events that have been read, as JSON
	Fold               // groups and sums
	parts
)

// allowance is the memory that comes with a turn. Most queries need no more.
const allowance = 1 << 20

type ticketKey struct{}

// With returns a context that carries t.
func With(ctx context.Context, t *Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

// From returns the ticket in ctx. A command has none, and a nil Ticket grants every need.
func From(ctx context.Context) *Ticket {
	t, _ := ctx.Value(ticketKey{}).(*Ticket)
	return t
}

// Run does work for a holder, in some seats, and then gives back all that it held. It may call work again
// after a [Ticket.Need] has failed. Any error but work's is a 429 or 503 problem.
func (g *Gate) Run(ctx context.Context, t *Ticket, h Holder, seats int, work func() error) error {
	arrival := g.arrivals.Add(1)
	on := func(b *budget) claim { return claim{budget: b, holder: h, arrival: arrival} }
	t.seat, t.stream, t.body, t.turn, t.memory = on(g.seats), on(g.streams), on(g.bodies), on(g.turns), on(g.memory)
	t.loan, t.patience = on(g.lender), g.patience
	if err := t.seat.await(ctx, seats, 0); err != nil {
		return err
	}
	defer t.seat.shrink(0)
	defer t.stream.shrink(0)
	defer t.body.shrink(0)
	return t.run(ctx, 0, work)
}

// run starts work with so much memory, and again with more for as long as it is stopped for that.
func (t *Ticket) run(ctx context.Context, wanted int, work func() error) error {
	defer t.Keep(0)
	for {
		if err := t.start(ctx, wanted); err != nil {
			return err
		}
		err := work()
		if wanted = t.Keep(0); err == nil || wanted == 0 {
			return err
		}
	}
}

// start waits until the request may work, with so much memory. Ingest needs no turn, as each log has one writer.
func (t *Ticket) start(ctx context.Context, memory int) error {
	if t.memory.holder.Lane == Queries {
		if err := t.turn.await(ctx, 1, t.patience); err != nil {
			return err
		}
		memory = max(memory, allowance)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.needs, t.metered = [parts]atomic.Int64{}, true
	if err := t.memory.await(ctx, memory, t.patience); err != nil || t.owed == 0 {
		return err
	}
	return t.loan.await(ctx, t.owed, t.patience)
}

// Receive calls upload while the request holds no turn. upload may call [Ticket.ReserveStream] and then
// [Ticket.ReserveBody], each once, and returns how much of that room to keep.
func (t *Ticket) Receive(ctx context.Context, upload func() (int, error)) error {
	t.Keep(0)
	size, err := upload()
	t.stream.shrink(size)
	if t.body.shrink(size); err != nil {
		return err
	}
	return t.start(ctx, 0)
}

// ReserveStream waits for room for the start of a body of unknown length, which is usually all of it.
func (t *Ticket) ReserveStream(ctx context.Context, size int) error {
	return t.stream.await(ctx, size, t.patience)
}

// ReserveBody waits for room for a whole body.
func (t *Ticket) ReserveBody(ctx context.Context, size int) error {
	err := t.body.await(ctx, size, t.patience)
	t.stream.shrink(0)
	return err
}

// Prepay is for work that reads between its changes, and so must not start again. It asks for all the memory
// of that work first, as [Ticket.Need] does, and returns a context in which no need fails.
func Prepay(ctx context.Context, bytes int) (context.Context, error) {
	return With(ctx, nil), From(ctx).Need(Fold, bytes)
}

// Need says that a part of the request has grown to so many bytes, or is about to. If it fails, the work
// must stop and return an error.
func (t *Ticket) Need(part Part, bytes int) error {
	if t == nil || int64(bytes) <= t.needs[part].Load() {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	growing := part != Input
	if growing { // so that it seldom takes the budget's lock
		bytes += bytes / 8
	}
	t.needs[part].Store(int64(bytes))
	total := 0
	for i := range t.needs {
		total += int(t.needs[i].Load())
	}
	if !t.metered {
		return nil
	}
	// Input is estimated from well above, so only beyond this is it sure to outgrow what one claim counts for.
	if part == Input && t.loan.budget != nil && bytes > t.memory.size*3/2 {
		t.owed = bytes
	}
	if t.memory.grow(total) && (t.owed == 0 || t.loan.grow(t.owed)) {
		return nil
	}
	if t.wanted = total; growing {
		t.wanted *= 2
	}
	return ErrBusy
}

// Keep ends the request's turn, and gives back its memory but for so many bytes, with which it must finish.
// It returns what the work had wanted, if it was stopped for that.
func (t *Ticket) Keep(bytes int) (wanted int) {
	t.turn.shrink(0)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memory.shrink(bytes)
	t.loan.shrink(bytes - t.memory.amount)
	wanted, t.wanted, t.metered = t.wanted, 0, false
	return wanted
}

// Answer is [Ticket.Keep] for a request that has only to send an answer of at least so many bytes.
func (t *Ticket) Answer(bytes int) { t.Keep(allowance + bytes + bytes/4) }
