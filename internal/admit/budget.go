// Package admit decides which requests run, which wait and which are refused, so that a server keeps within
// its memory and its connections whatever it is sent, and no tenant can take either from another.
//
// Each scarce thing is a budget, and all are shared by one rule: a holder gets more only while it would then
// hold at most twice what is left. So one busy tenant takes two thirds, two take two fifths each, and there
// is some for a newcomer. A holder's only request may take more, but a large one leaves an eighth for small ones.
// Those alone may pass a holder that waits with nothing, so the largest request gets its turn too.
//
// No request waits for a budget while it holds any of that one or of a later one, in the order streams,
// bodies, turns, memory, jobs. So there is no deadlock. Work that finds that it needs more memory, and cannot have it
// at once, gives everything back and starts again when it can have that much.
//
// Jobs share the budgets of the [Background] by the same rule. They are never refused, and wait instead.
package admit

import (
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
	unattended // work of the [Background], whose holders need not be tenants
)

// The refusals.
var (
	ErrOverShare = problem.New(problem.TooManyRequests, "this tenant has more in progress than its share of the server; nothing was done, so try again")
	ErrBusy      = problem.New(problem.Unavailable, "the server is too busy; nothing was done, so try again")
)

// A budget is an amount of something, of which claims hold parts.
type budget struct {
	size int
	most int // that a holder's claims may come to, unless it has only one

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
	firstAt time.Time // when it reached the front of its queue
}

func newBudget(size int) *budget { return &budget{size: size, most: size, held: map[Holder]int{}} }

// reserve is the part that large claims leave to small ones.
func (b *budget) reserve() int { return b.size / 8 }

// capped returns the most that one claim counts for. A larger request runs with no other of its size.
func (b *budget) capped(amount int) int { return min(amount, b.size-b.size/4) }

// allows is the rule, for a claim that has some of the budget and wants more. The caller holds the lock, as
// for all that follows.
func (b *budget) allows(h Holder, has, more int) bool {
	held, left := b.held[h], b.size-b.used-more
	if held == has {
		if has+more <= b.reserve() {
			return left >= 0
		}
		ahead := b.line
		if at := b.queueOf(h); at >= 0 {
			ahead = ahead[:at]
		}
		return left >= b.reserve() && !b.anyEmptyHanded(ahead)
	}
	// A large claim would never find room if others kept filling it, so they make do with little meanwhile.
	if held+more > b.size/16 && b.anyEmptyHanded(b.line) {
		return false
	}
	return held+more <= min(2*left, b.most)
}

func (b *budget) anyEmptyHanded(queues []*queue) bool {
	return slices.ContainsFunc(queues, func(q *queue) bool { return b.held[q.Holder] == 0 })
}

// serve grants what it can, to each holder in turn.
func (b *budget) serve() {
	for i := 0; i < len(b.line); i++ {
		q := b.line[i]
		if w := q.waiters[0]; b.allows(q.Holder, 0, w.amount) {
			b.add(q.Holder, w.amount)
			close(w.granted)
			b.endTurn(i)
			i = -1
		} else if w.firstAt.IsZero() {
			w.firstAt = time.Now()
		}
	}
}

// endTurn takes the first waiter from a queue of the line, and sends any others to the back.
func (b *budget) endTurn(at int) {
	q := b.line[at]
	if b.line, q.waiters = slices.Delete(b.line, at, at+1), q.waiters[1:]; len(q.waiters) > 0 {
		b.line = append(b.line, q)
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
