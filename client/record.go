package client

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// Origin says where an event came from, so that an error can name it.
type Origin struct {
	// File is a path, or any other name of a source.
	File string
	// Line counts from 1, and 0 is none.
	Line int64
}

// String returns "file:line", or as much of it as is known.
func (o Origin) String() string {
	switch {
	case o.Line == 0:
		return o.File
	case o.File == "":
		return fmt.Sprintf("line %d", o.Line)
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// RecordError says that one event given to a [Writer] cannot be stored. It
// matches [ErrInvalid], [ErrConflict], [ErrTooLarge] or [ErrForbidden].
type RecordError struct {
	Origin Origin
	Err    error
}

// Error gives the origin and the cause.
func (e *RecordError) Error() string {
	if e.Origin == (Origin{}) {
		return e.Err.Error()
	}
	return e.Origin.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *RecordError) Unwrap() error { return e.Err }

// originBatch is a batch that knows where each event came from.
type originBatch struct {
	batch

	origins []Origin
}

func (b *originBatch) add(id uuid.UUID, data []byte, origin Origin) {
	b.batch.add(id, data)
	b.origins = append(b.origins, origin)
}

// only returns a batch of the events that keep accepts.
func (b *originBatch) only(keep func(i int) bool) *originBatch {
	kept := new(originBatch)
	for i, id := range b.ids {
		if keep(i) {
			kept.add(id, b.event(i), b.origins[i])
		}
	}
	return kept
}

// apart divides b so that no batch has two copies of an id whose first copy is at fault. The server gives all
// copies of a stored id one verdict, so only a request of its own tells a true duplicate from a conflict.
func (b *originBatch) apart(faults map[int]*Error) (rounds []*originBatch) {
	next := map[uuid.UUID]int{} // the round of an id's next copy
	for i, id := range b.ids {
		round, seen := next[id]
		if round == len(rounds) {
			rounds = append(rounds, new(originBatch))
		}
		rounds[round].add(id, b.event(i), b.origins[i])
		if next[id] = round; round > 0 || !seen && faults[i] != nil {
			next[id]++
		}
	}
	return rounds
}

func (w *Writer) identify(eventJSON []byte) (uuid.UUID, error) {
	if w.options.Framed && len(eventJSON) <= event.MaxBytes {
		if id, err := uuid.Parse(gjson.GetBytes(eventJSON, "id").Str); err == nil {
			return id, nil
		}
	}
	return identify(eventJSON)
}

// identify returns the id of an event. It requires one well-formed object, so
// that a bad record cannot run into its neighbours in the array.
func identify(eventJSON []byte) (uuid.UUID, error) {
	if !event.Fits(eventJSON) {
		return uuid.Nil, fmt.Errorf("%w: the event has %d bytes, and the limit is %d", ErrTooLarge, len(eventJSON), event.MaxBytes)
	}
	var id uuid.UUID
	var found bool
	err := decodeAll(eventJSON, func(d *decoder) {
		for name := range d.members() {
			if string(name) == "id" {
				found = true
				d.uuid(&id)
			} else {
				d.value()
			}
		}
	})
	switch {
	case err != nil:
		return uuid.Nil, invalid("the event is malformed: %w", err)
	case !found:
		return uuid.Nil, invalid("the event has no id, so it could not be resent safely")
	}
	return id, nil
}

// deliver stores b, less the events that the server names and Reject takes.
func (w *Writer) deliver(b *originBatch) error {
	for {
		ack, err := w.post(&b.batch)
		refused, ok := errors.AsType[*Error](err)
		if !ok {
			w.count(Totals{Accepted: int64(ack.Accepted), Duplicates: int64(ack.Duplicates)})
			return err
		}
		faults := faultsByItem(refused, len(b.ids))
		if len(faults) == 0 {
			if refused.Status != http.StatusRequestEntityTooLarge || len(b.ids) == 1 {
				return err
			}
			// A proxy may have a lower limit than the server.
			half := len(b.ids) / 2
			return w.deliverEach(b.only(func(i int) bool { return i < half }), b.only(func(i int) bool { return i >= half }))
		}
		if refused.Status == http.StatusConflict {
			if rounds := b.apart(faults); len(rounds) > 1 {
				return w.deliverEach(rounds...)
			}
		}
		rest := new(originBatch)
		for i, origin := range b.origins {
			var fault error
			if faults[i] != nil {
				fault = faults[i]
			} else if w.options.Framed && errors.Is(refused, ErrInvalid) { // The server names only the first that is malformed.
				_, fault = identify(b.event(i))
			}
			if fault == nil {
				rest.add(b.ids[i], b.event(i), origin)
			} else if err := w.reject(b.event(i), &RecordError{origin, fault}); err != nil {
				return err
			}
		}
		b = rest
	}
}

func (w *Writer) deliverEach(batches ...*originBatch) error {
	for _, b := range batches {
		if err := w.deliver(b); err != nil {
			return err
		}
	}
	return nil
}

// faultsByItem splits the refusal of n events into one for each event at fault.
func faultsByItem(refused *Error, n int) map[int]*Error {
	ofItems := []int{http.StatusForbidden, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	if !slices.Contains(ofItems, refused.Status) {
		return nil
	}
	if n == 1 && len(refused.Items) == 0 && refused.Status != http.StatusForbidden {
		return map[int]*Error{0: refused}
	}
	faults := map[int]*Error{}
	for _, item := range refused.Items {
		if item.Index < 0 || item.Index >= n {
			return nil
		}
		fault := faults[item.Index]
		if fault == nil {
			fault = &Error{Status: refused.Status, Code: refused.Code}
			faults[item.Index] = fault
		}
		fault.Detail = strings.TrimPrefix(fault.Detail+"; "+item.cause(), "; ")
		fault.Items = append(fault.Items, item)
	}
	return faults
}

// reject returns nil if the caller has taken the event off the Writer's hands.
func (w *Writer) reject(eventJSON []byte, cause *RecordError) error {
	if w.options.Reject == nil {
		return cause
	}
	w.rejecting.Lock()
	defer w.rejecting.Unlock()
	if err := w.options.Reject(eventJSON, cause); err != nil {
		return err
	}
	w.count(Totals{Rejected: 1})
	return nil
}
