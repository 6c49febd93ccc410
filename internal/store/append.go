package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/proof"
)

// A Batch is events to store together or not at all. The store takes it over.
type Batch struct {
	Events  []event.Event // sealed
	Digests []proof.Hash
	Key     Signer // seals the log
	// Same reports whether two sealed events with one id were sent with the same values.
	Same func(a, b event.Event) bool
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
	receipt Receipt
	err     error
	done    chan struct{}
}

// maxGroupEvents bounds a commit, unless one request alone has more. A larger one would save nothing, and
// would release its writers all at once, to leave the log idle until they are back.
const maxGroupEvents = 2000

// A queue is the requests that wait for one log.
type queue struct {
	waiting    []*request
	committers int    // the goroutines that drain it
	latest     *draft // of the commit that began last
}

// wants reports whether there is work for an nth committer. Small requests gain more by sharing the next
// commit than by starting it early.
func (q *queue) wants(nth int) bool {
	return len(q.waiting) > 0 && (nth == 1 || nth == 2 && len(q.waiting[0].Events) >= manyIDs)
}

// Append stores the events of a batch that the log does not have yet, and returns once they are durable.
// Batches that wait for the same log share a commit. If ctx ends before that has begun, the batch is
// withdrawn; so the store never holds a batch for a caller who has gone, and its queues are as short as theirs.
func (s *Store) Append(ctx context.Context, log LogID, batch Batch) (Receipt, error) {
	r := &request{Batch: batch, done: make(chan struct{})}
	q := s.enqueue(log, r)
	select {
	case <-r.done:
	case <-ctx.Done():
		if s.withdraw(q, r) {
			return Receipt{}, unavailable(ctx.Err())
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
	}
	q.waiting, s.appended = append(q.waiting, r), s.appended+len(r.Events)
	if q.wants(q.committers + 1) {
		q.committers++
		go s.drain(context.Background(), log, q)
	}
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

// drain commits a log's requests for as long as its queue wants this committer.
func (s *Store) drain(ctx context.Context, log LogID, q *queue) {
	for group, d := s.nextGroup(log, q); len(group) > 0; group, d = s.nextGroup(log, q) {
		s.settle(ctx, log, group, s.commitInTurn(ctx, log, group, d))
		for _, r := range group {
			close(r.done)
		}
	}
}

func (s *Store) nextGroup(log LogID, q *queue) ([]*request, *draft) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !q.wants(q.committers) {
		if q.committers--; q.committers == 0 {
			delete(s.queues, log)
		}
		return nil, nil
	}
	n := 0
	for events := 0; n < len(q.waiting); n++ {
		if events += len(q.waiting[n].Events); n > 0 && events > maxGroupEvents {
			break
		}
	}
	group := q.waiting[:n]
	q.waiting, q.latest = slices.Clone(q.waiting[n:]), newDraft(q.latest)
	return group, q.latest
}

// settle gives each request the failure of its group's commit, if there was one. If the database refused the
// group's data, the requests are tried one by one, so that only the one at fault fails.
func (s *Store) settle(ctx context.Context, log LogID, group []*request, err error) {
	if err == nil {
		return
	}
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	alone := len(group) > 1 && refusal != nil && slices.Contains(dataErrorClasses, refusal.Code[:2])
	for i, r := range group {
		if r.err = err; alone {
			s.settle(ctx, log, group[i:i+1], s.commit(ctx, log, group[i:i+1], newDraft(nil)))
		}
	}
}

// dataErrorClasses are the SQLSTATE classes for a bad value, a constraint, a limit and a trigger, and the one
// that Citus gives to any of them when a worker refuses rows.
var dataErrorClasses = []string{"22", "23", "54", "P0", "XX"}
