// Package files imports files of records: JSON in any of its usual arrangements, CSV and TSV, plain or gzipped.
//
// Every record that is read ends as exactly one of stored, duplicate, skipped and rejected, and the summary
// says how many of each. Ids come from the records, so whatever stops an import, running it again finishes it.
// No more than one record is buffered here, and the batches on their way.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source"
)

// maxRecord leaves room for the indentation of a record that is within the limit on events.
const maxRecord = 4 * event.MaxBytes

const maxExtras = 20

var errTooLarge = fmt.Errorf("the record is larger than %d MiB", maxRecord>>20)

// A piece is a record as it stands in a file. Its slices are valid until the next one is read.
type piece struct {
	line  int
	text  []byte
	table *table // if it is a row
	cells []string
	err   error // why the text is no record
	// isRest means that it is an envelope less its list, whose records came before.
	isRest bool
	// A record that is too large comes in several pieces. All but the last are partial.
	partial, continued bool
}

// Options says how to import.
type Options struct {
	source.Options        // Format may be any of Formats.
	Encoding       string // of text without a byte-order mark; "" is UTF-8
	// Columns names the columns of tables that have no header.
	Columns []string
	Quotes  Quotes

	// Rejects, if not nil, gets each bad record, and the import goes on. Otherwise the first one stops it.
	Rejects io.Writer
	// Report is told of each bad record and file, one at a time.
	Report func(error)
	// Progress, if not nil, is told how many more bytes of the inputs have been read.
	Progress func(bytes int)
	// Sending, if not nil, is shown the JSON of each event on its way to the server.
	Sending func(event []byte)
	// Parallel is how many requests may be open at once. With 1, events get their seq in the order of the input.
	Parallel int
}

var tableFormats = []string{"csv", "tsv"}

// Formats returns the names of the formats.
func Formats() []string { return append(source.Formats(), tableFormats...) }

// A Summary accounts for the records that were read.
type Summary struct {
	Files      int   `json:"files"`
	Records    int64 `json:"records"`
	Stored     int64 `json:"stored"` // or, in a preview, fit to be
	Duplicates int64 `json:"duplicates"`
	// Respelled counts the duplicates whose stored event is not quite what the record would become now.
	Respelled int64 `json:"respelled,omitzero"`
	// NotCompared counts the duplicates of which the server would not say whether their restricted values differ.
	NotCompared int64            `json:"not_compared,omitzero"`
	Rejected    int64            `json:"rejected"`
	Skipped     map[string]int64 `json:"skipped,omitempty"` // by what they are
	// Extras counts, by name, the members of envelopes that held no record and are not stored. Past maxExtras
	// names, the others are counted under "…".
	Extras map[string]int64 `json:"extras,omitempty"`
	// Unconfirmed counts the records that the server had not acknowledged when an error ended the import.
	Unconfirmed int64 `json:"unconfirmed,omitzero"`
	// BadFiles counts the files that could not be read to their end.
	BadFiles int `json:"bad_files,omitzero"`
	// Stopped says that the rest of the input was not read.
	Stopped     bool     `json:"stopped,omitzero"`
	UnusedRules []string `json:"unused_rules,omitempty"`
}

// Import stores the records of the inputs. Bad records and files are reported and counted, and are no error.
// The summary is right even beside an error.
func Import(ctx context.Context, c *client.Client, inputs []Input, o Options) (Summary, error) {
	im, err := newImporter(o)
	if err != nil {
		return Summary{}, err
	}
	im.mayTrust = true
	if im.sink, err = c.NewWriter(ctx, client.WriterOptions{InFlight: o.Parallel, Framed: true, Reject: im.refused, Acknowledged: im.acknowledged}); err != nil {
		return Summary{}, err
	}
	return im.run(ctx, inputs)
}

// Preview is Import with the events written to w as NDJSON, and no server.
func Preview(ctx context.Context, w io.Writer, inputs []Input, o Options) (Summary, error) {
	im, err := newImporter(o)
	if err != nil {
		return Summary{}, err
	}
	im.sink = newPrinter(w)
	return im.run(ctx, inputs)
}

func newImporter(o Options) (im *importer, err error) {
	im = &importer{Options: o, decoder: transform.Nop, summary: Summary{Skipped: map[string]int64{}, Extras: map[string]int64{}}}
	if o.Quotes != "" && o.Quotes != CSVQuotes && o.Quotes != LiteralQuotes {
		return nil, fmt.Errorf("--quotes must be %s or %s", CSVQuotes, LiteralQuotes)
	}
	if o.Format != "" && o.Mapping == nil && !slices.Contains(Formats(), o.Format) {
		return nil, fmt.Errorf("--format must be one of %s", strings.Join(Formats(), ", "))
	}
	if slices.Contains(tableFormats, o.Format) {
		o.Format = ""
	}
	if o.Encoding != "" {
		encoding, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, errors.New("--encoding must be a name such as windows-1252, shift_jis or utf-16le")
		}
		im.decoder = encoding.NewDecoder()
	}
	im.mapper, err = source.NewMapper(o.Options)
	return im, err
}
