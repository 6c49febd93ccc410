package agent

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/google/uuid"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/auditapi/auditapi/internal/duplicate"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// maxGroupBytes ends a group of requests that share a commit.
const maxGroupBytes = 4 << 20

var errUncertain = problem.New(problem.Unavailable, "the agent's spool did not complete the request; try again. "+
	"Events may or may not have been stored, so send them again with the same ids")

// A request is events that wait for their commit.
type request struct {
	ids    []uuid.UUID
	sealed [][]byte
	bytes  int64
	check  *duplicate.Check

	accepted int
	err      error
	done     chan struct{}
}

// Append stores all of the events or none, and returns, once they are durable, how many the spool did not have,
// and the ids of the duplicates whose restricted values it did not compare. It cannot know what a caller may read,
// and so trusts none. Requests that wait share a commit. If ctx ends first, the events may still be stored.
func (s *Spool) Append(ctx context.Context, caller string, events []event.Event) (accepted int, notCompared []uuid.UUID, err error) {
	r, err := s.seal(events)
	if err != nil {
		return 0, nil, err
	}
	r.check = duplicate.NewCheck(events, false)
	notCompared, err = r.check.Run(
		func() (err error) { accepted, err = s.try(ctx, *r); return err },
		func(g duplicate.Guesses) (duplicate.Ruling, error) { return s.rule(ctx, caller, g) })
	return accepted, notCompared, err
}

func (s *Spool) try(ctx context.Context, r request) (accepted int, err error) {
	r.done = make(chan struct{})
	for queue := s.requests; ; queue = nil {
		select {
		case queue <- &r:
		case <-r.done:
			return r.accepted, r.err
		case <-ctx.Done():
			return 0, errUncertain
		case <-s.stopped:
			return 0, errUncertain
		}
	}
}

func (s *Spool) seal(events []event.Event) (*request, error) {
	r := &request{ids: make([]uuid.UUID, len(events)), sealed: make([][]byte, len(events))}
	var text []byte
	var overlong []problem.Item
	for i := range events {
		if text = events[i].AppendSent(text[:0]); !event.Fits(text) { // which no server would take
			overlong = append(overlong, problem.Item{Index: i, Detail: "the event, with its id and outcome, is larger than 1 MiB"})
		}
		r.ids[i], r.sealed[i] = events[i].ID, s.key.Seal(events[i].ID, text)
		r.bytes += int64(len(text))
	}
	if overlong == nil && r.bytes > s.maxBytes/2 {
		return nil, problem.New(problem.TooLarge, "the request would take more than half of the agent's spool; send less in each request")
	}
	return r, problem.OfItems(problem.TooLarge, overlong)
}

// commitRequests serves the queue until the spool is closed.
func (s *Spool) commitRequests() {
	defer close(s.stopped)
	for {
		select {
		case <-s.stop:
			return
		case first := <-s.requests:
			group := []*request{first}
			for size := first.bytes; size < maxGroupBytes && len(s.requests) > 0; size += group[len(group)-1].bytes {
				group = append(group, <-s.requests)
			}
			s.commit(group)
		}
	}
}

// commit gives each request of a group its outcome.
func (s *Spool) commit(group []*request) {
	err := s.write(context.Background(), func(tx *sql.Tx) error { return s.add(tx, group) })
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_FULL {
		err = errDiskFull
	} else if err != nil {
		err = errors.Join(errUncertain, err)
	}
	for _, r := range group {
		if err != nil {
			r.err = err
		}
		close(r.done)
	}
	select {
	case s.added <- struct{}{}:
	default:
	}
}

// add stores a group. A request that is refused has no effect on the others.
func (s *Spool) add(tx *sql.Tx, group []*request) error {
	var head, confirmed int64
	if err := tx.QueryRow(`SELECT head, confirmed FROM spool`).Scan(&head, &confirmed); err != nil {
		return err
	}
	limit, err := s.limit(tx)
	if err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT INTO events (n, id, received_at, sealed) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`)
	if err != nil {
		return err
	}
	overflowing := false
	for _, r := range group {
		if _, err := tx.Exec(`SAVEPOINT request`); err != nil {
			return err
		}
		if r.err = s.insert(tx, insert, head, r); r.err == nil && r.accepted > 0 {
			r.err = limit.makeRoom(tx, confirmed)
		}
		end := `RELEASE request`
		switch code := problem.CodeOf(r.err); {
		case r.err == nil:
			head += int64(r.accepted)
		case code == "":
			return r.err
		default:
			end, overflowing = `ROLLBACK TO request; RELEASE request`, overflowing || code == problem.StorageFull
		}
		if _, err := tx.Exec(end); err != nil {
			return err
		}
	}
	_, err = tx.Exec(`UPDATE spool SET overflowing = ? OR overflowing AND head = ?2, head = ?2`, overflowing, head)
	return err
}

// insert numbers a request's new events from head. It fails if one has the id of another.
func (s *Spool) insert(tx *sql.Tx, insert *sql.Stmt, head int64, r *request) error {
	var conflicts []problem.Item
	now := time.Now().UnixMicro()
	for i, id := range r.ids {
		result, err := insert.Exec(head+int64(r.accepted)+1, id[:], now, r.sealed[i])
		if err != nil {
			return err
		}
		if added, _ := result.RowsAffected(); added > 0 { // the driver's cannot fail
			r.accepted++
		} else if same, err := s.holds(tx, head, r, i); err != nil {
			return err
		} else if !same {
			conflicts = append(conflicts, duplicate.Conflict(i, id))
		}
	}
	return problem.OfItems(problem.IDConflict, conflicts)
}

// holds reports whether an event of a request is a duplicate of the spool's with its id. Those after head are the request's own.
func (s *Spool) holds(tx *sql.Tx, head int64, r *request, index int) (bool, error) {
	id, n, stored := r.ids[index], int64(0), []byte(nil)
	if err := tx.QueryRow(`SELECT n, sealed FROM events WHERE id = ?`, id[:]).Scan(&n, &stored); err != nil {
		return false, err
	}
	had, err := s.key.Open(id, stored)
	if err != nil {
		return false, problem.New(problem.Internal, "the spool's copy of event %v is damaged; see `auditapi agent verify`", id)
	}
	given, err := s.key.Open(id, r.sealed[index])
	if err != nil {
		return false, err
	}
	likeness, err := compare(given, had)
	return r.check.Same(id, likeness, n > head), err
}
