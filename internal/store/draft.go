package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Most of a large commit is PostgreSQL's work on its rows, which should not pause while the commit before it waits
// for the disk. So a second commit starts on the draft of the first: it numbers and stores its rows as if the first
// had succeeded, where no one can see them. Only then does it lock the log, and it commits only if the log has
// become what that draft said.
//
// The rows themselves go in one commit at a time. An index fills its pages only while it grows at its end.

// A draft is what a commit in progress will make of its log.
type draft struct {
	basis *draft // the commit before it, until that is of no more use

	ready, stored, ended milestone // the fields below are set; its rows are in; its transaction is over

	// These stay unset if the commit is small or fails.
	ids  map[uuid.UUID]bool
	dict *dictionary
	state
	tip
}

// A milestone is closed once it has been passed.
type milestone chan struct{}

func (m milestone) passed() bool {
	select {
	case <-m:
		return true
	default:
		return false
	}
}

func newDraft(basis *draft) *draft {
	return &draft{basis: basis, ready: make(milestone), stored: make(milestone), ended: make(milestone)}
}

// publish lets the next commit start, given a view whose tree has grown by events.
func (d *draft) publish(v *view, dict *dictionary, events []newEvent) {
	d.ids, d.dict, d.state, d.tip = make(map[uuid.UUID]bool, len(events)), dict, v.state, v.tip
	d.words, d.marks = dict.version(), slices.Clone(v.marks)
	for _, e := range events {
		d.ids[e.ID] = true
	}
	close(d.ready)
}

// copy stores a commit's rows once those of its basis are in.
func (d *draft) copy(ctx context.Context, v *view, enc *encoder, events []newEvent) error {
	defer close(d.stored)
	if d.basis != nil {
		<-d.basis.stored
	}
	return v.copy(ctx, enc, events, func() { d.publish(v, enc.dict, events) })
}

// end says that the commit's transaction is over, whatever came of it.
func (d *draft) end() {
	d.basis = nil
	for _, m := range [...]milestone{d.ended, d.stored, d.ready} {
		if !m.passed() {
			close(m)
		}
	}
}

// bears waits for the draft, and reports whether a group should start on it: its commit is still in progress,
// and is not storing any of the group's ids, which no query could find yet.
func (d *draft) bears(group []*request) bool {
	if <-d.ready; d.ended.passed() {
		return false
	}
	for _, r := range group {
		for i := range r.Events {
			if d.ids[r.Events[i].ID] {
				return false
			}
		}
	}
	return d.ids != nil
}

// overtakenRest is how long commits to a log do not overlap after one has been wasted, as it is when another
// server writes there too.
const overtakenRest = time.Minute

var errOvertaken = errors.New("the log is not what the commit had expected")

// commitInTurn is [Store.commit] beside the commit before it if that is possible, and otherwise after it.
func (s *Store) commitInTurn(ctx context.Context, log LogID, group []*request, d *draft) error {
	if d.basis != nil && (s.resting(log) || !d.basis.bears(group)) {
		<-d.basis.ended
		d.basis = nil
	}
	err := s.commit(ctx, log, group, d)
	if !errors.Is(err, errOvertaken) {
		return err
	}
	s.overtaken.Store(log, time.Now())
	return s.commit(ctx, log, group, newDraft(nil))
}

func (s *Store) resting(log LogID) bool {
	entry, _ := s.overtaken.Load(log)
	at, ok := entry.(time.Time)
	return ok && time.Since(at) < overtakenRest
}

// aheadOf runs add on the log as a draft has it, and then locks the log. It fails with errOvertaken unless the
// log is then that of the draft.
func (v *view) aheadOf(ctx context.Context, basis *draft, add func() error) error {
	v.enter("")
	if err := v.flush(ctx); err != nil {
		return err
	}
	// To find duplicates, queries must see every event but the draft's own. A commit that seemed to fail may yet come.
	if v.head < basis.head-int64(len(basis.ids)) {
		return errOvertaken
	}
	v.state, v.tip, v.dict = basis.state, basis.tip, basis.dict
	failure := add()

	<-basis.ended
	if IsUnavailable(failure) {
		return failure
	}
	locked := v.store.viewOn(v.conn, v.log) // so that what add has queued waits for the answer
	locked.lock()
	if err := locked.flush(ctx); err != nil {
		return err
	}
	if locked.head != basis.head || locked.words != basis.words || !bytes.Equal(locked.root, basis.root) || !bytes.Equal(locked.seal, basis.seal) {
		return errOvertaken
	}
	v.purges = locked.purges
	return failure
}
