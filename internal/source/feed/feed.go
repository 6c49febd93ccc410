// Package feed carries the events of an endless source to a server, and tells the source when it may record
// its position.
//
// A position is recorded only once every event before it is safe, and a record always becomes the same ids, so
// a crash of any party neither loses nor doubles an event. Safe means stored; or, if the server refuses the
// event, replaced by one that holds its record; or, if it refuses that too, on disk in a file. So no record is
// dropped, and none holds up the rest. A fault that is no record's own records nothing, and ends the session.
package feed

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/journal"
)

// A Feed takes the events of one session. It is not safe for concurrent use.
type Feed struct {
	Log *slog.Logger

	writer  *client.Writer
	stop    <-chan struct{}
	rejects string
	totals  *Totals
	err     error
	scratch []byte

	safe      int64     // how many events are known to be
	handlers  []Refused // of the events after those
	callbacks []callback
	aside     [][]byte // not yet in the file

	mu       sync.Mutex // guards refusals, which come from the writer's goroutines
	refusals []refusal
}

// Refused sees to an event that the server will not store. It may write others in its place.
type Refused func(event []byte, cause error) error

type refusal struct {
	number int64
	event  []byte
	cause  error
}

type callback struct {
	after int64 // this many events
	do    func()
}

// Stopping reports whether the session should flush, record its position and return.
func (f *Feed) Stopping() bool {
	select {
	case <-f.stop:
		return true
	default:
		return false
	}
}

// Write sends an event, which must be well-formed JSON, on its way. If the server refuses it, a later Settle or Flush calls refused.
func (f *Feed) Write(event []byte, refused Refused) error {
	origin := client.Origin{Line: f.written()}
	f.handlers = append(f.handlers, refused)
	return f.writer.Write(event, origin)
}

// Then has a later Settle or Flush call do, once all that has been written so far is safe.
func (f *Feed) Then(do func()) { f.callbacks = append(f.callbacks, callback{f.written(), do}) }

// Flush waits until all that has been written is safe.
func (f *Feed) Flush() error {
	if err := f.writer.Flush(); err != nil {
		return err
	}
	return f.Settle()
}

// Settle acts on the server's answers so far. It waits only if there is a refusal among them.
func (f *Feed) Settle() error {
	if f.err == nil { // After a failure there may be a refusal that nobody has seen to.
		f.err = f.settle()
	}
	return f.err
}

func (f *Feed) settle() error {
	settled, err := f.writer.Settled()
	if err != nil {
		return err
	}
	for refusals := f.takeRefusals(); len(refusals) > 0; refusals = f.takeRefusals() {
		for _, r := range refusals {
			if err := f.handlers[r.number-f.safe](r.event, r.cause); err != nil {
				return err
			}
		}
		if err := f.writer.Flush(); err != nil {
			return err
		}
		settled = f.written()
	}
	if err := f.saveAside(); err != nil {
		return fmt.Errorf("keep the events that the key may not store: %w; choose another file with --rejects", err)
	}
	clear(f.handlers[:settled-f.safe])
	f.handlers, f.safe = f.handlers[settled-f.safe:], settled
	for ; len(f.callbacks) > 0 && f.callbacks[0].after <= settled; f.callbacks = f.callbacks[1:] {
		f.callbacks[0].do()
	}
	return nil
}

// Skipped counts a record that stands for no event.
func (f *Feed) Skipped() { f.totals.Skipped++ }

// Rejected counts and reports a record that cannot be stored as an event.
func (f *Feed) Rejected(record string, cause error) {
	f.totals.Rejected++
	f.Log.Warn("a record cannot be stored as it is", "record", record, "error", cause)
}

// Made is the Refused for a valid event whose id says which record it came from. If that id is in use, the
// record is stored already. Any other refusal is for the key's pin or the like, so the event goes to the file.
func (f *Feed) Made(event []byte, cause error) error {
	if errors.Is(cause, client.ErrConflict) {
		f.totals.Duplicates++
		return nil
	}
	f.totals.SetAside++
	f.Log.Warn("an event is set aside, to import with another key", "file", f.rejects, "error", cause)
	f.aside = append(f.aside, event)
	return nil
}

func (f *Feed) saveAside() error {
	if len(f.aside) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.rejects), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.rejects + ".lock") // The members of a group on one machine share the file.
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	file, err := journal.Open(f.rejects)
	if err != nil {
		return err
	}
	err, f.aside = file.Append(f.aside...), nil
	return errors.Join(err, file.Close())
}

func (f *Feed) written() int64 { return f.safe + int64(len(f.handlers)) }

func (f *Feed) queueRefusal(event []byte, cause *client.RecordError) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusals = append(f.refusals, refusal{cause.Origin.Line, bytes.Clone(event), cause.Err})
	return nil
}

func (f *Feed) takeRefusals() (taken []refusal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken, f.refusals = f.refusals, nil
	return taken
}
