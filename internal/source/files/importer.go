package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/transform"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/source"
)

// A sink is a client.Writer, or stands in for one.
type sink interface {
	Write(eventJSON []byte, origin client.Origin) error
	Flush() error
	Close() (client.Totals, error)
}

// How an event was made decides what its refusal means. It travels as the first byte of its origin's File.
const (
	checked = "c"
	trusted = "t"
	derived = "d" // checked, and its id is a hash of its record
)

var errStopped = errors.New("stopped at a bad record")

// An importer takes records from one goroutine, and refusals from the sink's.
type importer struct {
	Options
	mapper   *source.Mapper
	decoder  transform.Transformer
	sink     sink
	mayTrust bool
	clean    int // how many records in a row were valid events
	file     struct{ name, trusted string }

	mu      sync.Mutex // guards what follows, Report and Rejects
	summary Summary
	again   []returned
	header  []byte // the last one written to Rejects
}

// A returned record was trusted, and was not a valid event after all.
type returned struct {
	origin client.Origin
	text   []byte
}

func (im *importer) run(ctx context.Context, inputs []Input) (Summary, error) {
	err := im.readAll(ctx, inputs)
	stopped := err != nil
	if err == nil || errors.Is(err, errStopped) {
		if err = im.sink.Flush(); err == nil {
			err = im.mapReturned()
		}
	}
	totals, closeErr := im.sink.Close()

	s := im.summary
	s.Stopped, s.Stored, s.Duplicates = stopped, totals.Accepted, totals.Duplicates+s.Respelled
	s.Unconfirmed = s.Records - s.Stored - s.Duplicates - s.Rejected
	for _, n := range s.Skipped {
		s.Unconfirmed -= n
	}
	s.UnusedRules = im.mapper.Unused()
	return s, cmp.Or(err, closeErr)
}

func (im *importer) readAll(ctx context.Context, inputs []Input) error {
	b := newBuffers()
	for _, in := range inputs {
		if im.mustStop() {
			return errStopped
		}
		im.summary.Files++
		im.file.name, im.file.trusted = in.Name, trusted+in.Name
		im.mapper.Restart()
		var fatal error
		err := im.read(ctx, in, b, func(p piece) error {
			fatal = im.take(p)
			return fatal
		})
		if fatal = cmp.Or(fatal, ctx.Err()); fatal != nil {
			return fatal
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file stops short of its end, so it is not whole")
		}
		if err != nil {
			im.mu.Lock()
			im.summary.BadFiles++
			im.Report(fmt.Errorf("%s: %w", in.Name, err))
			im.mu.Unlock()
		}
	}
	return nil
}

// take decides the fate of one record. Its error ends the import.
func (im *importer) take(p piece) error {
	origin := client.Origin{File: im.file.name, Line: int64(p.line)}
	if p.continued {
		return im.reject(origin, p, nil)
	}
	if err := im.mapReturned(); err != nil {
		return err
	}
	if im.mustStop() {
		return errStopped
	}
	im.summary.Records++
	switch {
	case p.err != nil:
		return im.reject(origin, p, p.err)
	case im.mayTrust && im.clean >= source.TrustAfter && p.row == nil && im.mapper.MayBeVerbatim(p.text):
		origin.File = im.file.trusted
		return im.write(p.text, origin)
	}
	return im.mapAndWrite(origin, p)
}

func (im *importer) mapAndWrite(origin client.Origin, p piece) error {
	var e source.Event
	var err error
	if p.row != nil {
		e, err = im.mapper.MapRow(p.row)
	} else {
		e, err = im.mapper.Map(p.text)
	}
	if im.clean++; !e.Verbatim {
		im.clean = 0
	}
	if skip, ok := errors.AsType[source.Skip](err); ok {
		im.summary.Skipped[string(skip)]++
		return nil
	}
	switch {
	case err != nil:
		return im.reject(origin, p, err)
	case e.Derived:
		origin.File = derived + origin.File
	default:
		origin.File = checked + origin.File
	}
	return im.write(e.JSON, origin)
}

func (im *importer) write(event []byte, origin client.Origin) error {
	if im.Sending != nil {
		im.Sending(event)
	}
	return im.sink.Write(event, origin)
}

func (im *importer) mapReturned() error {
	im.mu.Lock()
	records := im.again
	im.again = nil
	im.mu.Unlock()
	for _, r := range records {
		if err := im.mapAndWrite(r.origin, piece{text: r.text}); err != nil {
			return err
		}
	}
	return nil
}

// refused takes an event that cannot be stored off the sink's hands.
func (im *importer) refused(text []byte, cause *client.RecordError) error {
	made, origin := cause.Origin.File[:1], client.Origin{File: cause.Origin.File[1:], Line: cause.Origin.Line}
	isConflict := errors.Is(cause, client.ErrConflict)
	switch {
	case made == derived && isConflict: // The id says that the same record is stored.
		im.mu.Lock()
		defer im.mu.Unlock()
		im.summary.Respelled++
	case made == trusted && !isConflict:
		im.mu.Lock()
		defer im.mu.Unlock()
		im.again = append(im.again, returned{origin, bytes.Clone(text)})
	default:
		return im.reject(origin, piece{text: text}, cause.Err)
	}
	return nil
}

// reject counts and reports a bad record, and sets it aside as it was written, below its header if it has one.
func (im *importer) reject(origin client.Origin, p piece, cause error) (err error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if !p.continued {
		im.summary.Rejected++
		im.Report(&client.RecordError{Origin: origin, Err: cause})
	}
	if im.Rejects == nil {
		return nil
	}
	var text []byte
	if !bytes.Equal(p.header, im.header) {
		text, im.header = append(text, p.header...), p.header
	}
	if text = append(text, p.text...); !p.partial && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	_, err = im.Rejects.Write(text)
	return err
}

func (im *importer) mustStop() bool {
	im.mu.Lock()
	defer im.mu.Unlock()
	return im.Rejects == nil && (im.summary.Rejected > 0 || im.summary.BadFiles > 0)
}
