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

// Append stores the events of a batch that the log does not have yet, and returns once they are durable.
// Batches that wait for the same log share a commit. If ctx ends before that has begun, the batch is
// withdrawn; so the store never holds a batch for a caller who has gone, and its queues are as short as theirs.
func (s *Store) Append(ctx context.Context, log LogID, batch Batch) (Receipt, error) {
	r := &request{Batch: batch, done: make(chan struct{})}
	s.mu.Lock()
	queue, running := s.queues[log]
	s.queues[log], s.appended = append(queue, r), s.appended+len(batch.Events)
	s.mu.Unlock()
	if !running {
		go s.drain(context.Background(), log)
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		if s.withdraw(log, r) {
			return Receipt{}, Unavailable(ctx.Err())
		}
		<-r.done
	}
	return r.receipt, r.err
}

// withdraw takes a request out of its queue, and reports whether it was still there.
func (s *Store) withdraw(log LogID, r *request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.queues[log], r)
	if at >= 0 {
		s.queues[log] = slices.Delete(s.queues[log], at, at+1)
	}
	return at >= 0
}

// drain commits a log's requests until none is waiting.
func (s *Store) drain(ctx context.Context, log LogID) {
	for group := s.nextGroup(log); len(group) > 0; group = s.nextGroup(log) {
		s.commitGroup(ctx, log, group)
		for _, r := range group {
			close(r.done)
		}
	}
}

func (s *Store) nextGroup(log LogID) []*request {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, n := s.queues[log], 0
	for events := 0; n < len(queue); n++ {
		if events += len(queue[n].Events); n > 0 && events > maxGroupEvents {
			break
		}
	}
	if n == 0 {
		delete(s.queues, log)
		return nil
	}
	s.queues[log] = slices.Clone(queue[n:])
	return queue[:n]
}

// commitGroup gives each request its outcome. If the database refuses the group's data, the requests are
// tried one by one, so that only the one at fault fails.
func (s *Store) commitGroup(ctx context.Context, log LogID, group []*request) {
	err := s.commit(ctx, log, group)
	if err == nil {
		return
	}
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	alone := len(group) > 1 && refusal != nil && slices.Contains(dataErrorClasses, refusal.Code[:2])
	for i, r := range group {
		if r.err = err; alone {
			s.commitGroup(ctx, log, group[i:i+1])
		}
	}
}

// dataErrorClasses are the SQLSTATE classes for a bad value, a constraint, a limit and a trigger, and the one
// that Citus gives to any of them when a worker refuses rows.
var dataErrorClasses = []string{"22", "23", "54", "P0", "XX"}
