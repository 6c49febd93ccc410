package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/transform"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/source"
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
	file     string

	extraObjects int64 // how many of the summary's extras had objects

	mu      sync.Mutex // guards what follows, Report and Rejects
	summary Summary
	sent    []sent // the events that the sink may yet refuse
	settled int64  // how many came before those
	again   []returned
	header  []byte // the last one written to Rejects
}

func (im *importer) run(ctx context.Context, inputs []Input) (Summary, error) {
	err := im.readAll(ctx, inputs)
	stopped := err != nil
	if err == nil || errors.Is(err, errStopped) {
		err = im.flush()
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
	b := newBuffers(inputs)
	for _, in := range inputs {
		if im.mustStop() {
			return errStopped
		}
		im.summary.Files++
		im.file = in.Name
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

// take decides the fate of one piece. Its error ends the import.
func (im *importer) take(p piece) error {
	origin := client.Origin{File: im.file, Line: int64(p.line)}
	if p.continued {
		return im.reject(origin, p, nil)
	}
	if err := im.sendReturned(); err != nil {
		return err
	}
	if im.mustStop() {
		return errStopped
	}
	switch skip, isSkip := errors.AsType[source.Skip](p.err); {
	case isSkip:
		im.summary.Records++
		im.summary.Skipped[string(skip)]++
		return nil
	case p.err != nil:
		im.summary.Records++
		return im.reject(origin, p, p.err)
	case im.mayTrust && im.clean >= source.TrustAfter && p.table == nil && !p.isRest && im.mapper.MayBeVerbatim(p.text):
		im.summary.Records++
		return im.write(p.text, sent{origin: origin, trusted: true})
	}
	return im.mapAndWrite(origin, p)
}

// mapAndWrite decides the fate of each record in a piece.
func (im *importer) mapAndWrite(origin client.Origin, p piece) error {
	var records []source.Record
	switch {
	case p.table != nil:
		records = p.table.Open(p.cells)
	case p.isRest:
		records = im.mapper.OpenRest(p.text)
	default:
		records = im.mapper.Open(p.text)
	}
	im.countExtras()
	for i, r := range records {
		if i > 0 && im.mustStop() {
			return errStopped
		}
		im.summary.Records++
		e, err := im.mapper.Map(r, source.Place{})
		if im.clean++; !e.Verbatim {
			im.clean = 0
		}
		switch skip, isSkip := errors.AsType[source.Skip](err); {
		case err == nil:
			err = im.write(e.JSON, sent{origin: origin, derived: e.Derived, asWritten: e.AsWritten})
		case isSkip:
			im.summary.Skipped[string(skip)]++
			continue
		case r.InList && p.table == nil:
			err = im.reject(origin, piece{text: r.JSON()}, fmt.Errorf("record %d of %d there: %w", i+1, len(records), err))
		default:
			err = im.reject(origin, p, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) countExtras() {
	for _, extra := range im.mapper.Extras() {
		if extra.HasObject {
			im.extraObjects++
		}
		name := "…"
		if counts := im.summary.Extras; counts[extra.Name] > 0 || len(counts) < maxExtras {
			name = strings.Clone(extra.Name) // lest it keep the whole envelope in memory
		}
		im.summary.Extras[name]++
	}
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
	if p.table == nil {
		im.header = nil
	} else if !bytes.Equal(p.table.header, im.header) {
		text, im.header = append(text, p.table.header...), p.table.header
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
