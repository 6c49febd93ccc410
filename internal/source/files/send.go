package files

import (
	"bytes"
	"errors"

	"github.com/auditapi/auditapi/client"
)

// A sink is a client.Writer, or stands in for one. It knows an event by its number, which is its origin's Line.
type sink interface {
	Write(eventJSON []byte, origin client.Origin) error
	Settled() (int64, error)
	Flush() error
	Close() (client.Totals, error)
}

// A sent says how an event was made, which decides what its refusal means.
type sent struct {
	origin    client.Origin
	trusted   bool   // it is a record that nobody has checked
	derived   bool   // its id is a hash of its record
	asWritten []byte // what to send if it conflicts
}

// A returned event was refused, and has another try.
type returned struct {
	sent
	text []byte
}

func (im *importer) write(event []byte, s sent) error {
	if im.Sending != nil {
		im.Sending(event)
	}
	im.mu.Lock()
	if len(im.sent) == cap(im.sent) {
		settled, _ := im.sink.Settled() // Write returns the error.
		open := im.sent[settled-im.settled:]
		im.sent, im.settled = append(make([]sent, 0, 2*len(open)+64), open...), settled
	}
	number := im.settled + int64(len(im.sent))
	im.sent = append(im.sent, s)
	im.mu.Unlock()
	return im.sink.Write(event, client.Origin{Line: number})
}

// refused takes an event that cannot be stored off the sink's hands.
func (im *importer) refused(text []byte, cause *client.RecordError) error {
	im.mu.Lock()
	s := im.sent[cause.Origin.Line-im.settled]
	switch isConflict := errors.Is(cause, client.ErrConflict); {
	case isConflict && s.derived: // The id says that the same record is stored.
		im.summary.Respelled++
	case isConflict && s.asWritten != nil:
		im.again = append(im.again, returned{sent{origin: s.origin}, s.asWritten})
	case !isConflict && s.trusted:
		im.again = append(im.again, returned{s, bytes.Clone(text)})
	default:
		im.mu.Unlock()
		return im.reject(s.origin, piece{text: text}, cause.Err)
	}
	im.mu.Unlock()
	return nil
}

func (im *importer) acknowledged(a client.Appended) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.summary.NotCompared += int64(len(a.NotCompared))
}

func (im *importer) sendReturned() (err error) {
	for _, r := range im.takeReturned() {
		if r.trusted {
			im.summary.Records-- // It is counted again, as however many it holds.
			err = im.mapAndWrite(r.origin, piece{text: r.text})
		} else {
			err = im.write(r.text, r.sent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) takeReturned() (taken []returned) {
	im.mu.Lock()
	defer im.mu.Unlock()
	taken, im.again = im.again, nil
	return taken
}

// flush waits until every event has been stored or rejected.
func (im *importer) flush() error {
	for {
		if err := im.sink.Flush(); err != nil || len(im.again) == 0 {
			return err
		}
		if err := im.sendReturned(); err != nil {
			return err
		}
	}
}
