package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

// A Batch is events to store together or not at all. The store does not change it.
type Batch struct {
	Events  []event.Event // with their salts and sessions
	Digests []proof.Hash
	Key     *keyring.TenantKey

	// Same reports whether an event was sent with the same values as another with its id: a stored one, or an earlier
	// copy in the same commit, which has no seq.
	Same func(sent, other *event.Event) bool
}

// A Receipt says that a batch is durable.
type Receipt struct {
	Accepted, Duplicates int
	AsOf                 int64
	Fingerprint          keyset.Fingerprint
}

// A request is a batch that waits for its commit.
type request struct {
	Batch
	size    int
	receipt Receipt
	err     error
	done    chan struct{}
}

// These bound a commit, unless one request alone has more. A larger one would save nothing, and would release its
// writers all at once, to leave the log idle until they are back.
const (
	maxGroupEvents = 4096
	maxGroupBytes  = segment.MaxWeight / 2
)

// A queue is the requests that wait for one log. It exists while a committer drains it.
type queue struct{ waiting []*request }

// Append stores the events of a batch that the log does not have yet, and returns once they are durable.
// Batches that wait for the same log share a commit. If ctx ends before that has begun, the batch is
// withdrawn; so the store never holds a batch for a caller who has gone, and its queues are as short as theirs.
func (s *Store) Append(ctx context.Context, log LogID, batch Batch) (Receipt, error) {
	r := &request{Batch: batch, done: make(chan struct{})}
	for i := range r.Events {
		r.size += r.Events[i].Size()
	}
	q := s.enqueue(log, r)
	select {
	case <-r.done:
	case <-ctx.Done():
		if s.withdraw(q, r) {
			return Receipt{}, pg.Unavailable(ctx.Err())
		}
		<-r.done
	}
	return r.receipt, r.err
}

func (s *Store) enqueue(log LogID, r *request) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[log]
	if q == nil {
		q = &queue{}
		s.queues[log] = q
		go s.drain(context.Background(), log, q)
	}
	q.waiting = append(q.waiting, r)
	return q
}

// withdraw takes a request out of its queue, and reports whether it was still there.
func (s *Store) withdraw(q *queue, r *request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(q.waiting, r)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	return at >= 0
}

// drain commits a log's requests until none waits.
func (s *Store) drain(ctx context.Context, log LogID, q *queue) {
	for group := s.nextGroup(log, q); len(group) > 0; group = s.nextGroup(log, q) {
		s.settle(ctx, log, group, s.commit(ctx, log, group))
		for _, r := range group {
			close(r.done)
		}
		s.pace(log)
	}
}

func (s *Store) nextGroup(log LogID, q *queue) []*request {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for events, size := 0, 0; n < len(q.waiting); n++ {
		if events, size = events+len(q.waiting[n].Events), size+q.waiting[n].size; n > 0 && (events > maxGroupEvents || size > maxGroupBytes) {
			break
		}
	}
	if n == 0 {
		delete(s.queues, log)
	}
	group := q.waiting[:n]
	q.waiting = slices.Clone(q.waiting[n:])
	return group
}

// settle passes the error of a group's commit, if any, to its requests. If the database refused the data, or an id
// led to a damaged segment, it commits the requests one by one instead, so that only the one at fault fails.
func (s *Store) settle(ctx context.Context, log LogID, group []*request, err error) {
	if err == nil {
		return
	}
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	alone := len(group) > 1 && (refusal != nil && slices.Contains(dataErrorClasses, refusal.Code[:2]) || errors.Is(err, tree.ErrTampered))
	for i, r := range group {
		if r.err = err; alone {
			s.settle(ctx, log, group[i:i+1], s.commit(ctx, log, group[i:i+1]))
		}
	}
}

// dataErrorClasses are the SQLSTATE classes for a bad value, a constraint, a limit and a trigger, and the one
// that Citus gives to any of them when a worker refuses rows.
var dataErrorClasses = []string{"22", "23", "54", "P0", "XX"}
