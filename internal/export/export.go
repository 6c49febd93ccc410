// Package export writes events, and other items, as CSV, NDJSON or Parquet.
//
// A file is a head, any number of pieces, and a tail. A piece depends only on its own rows, and the tail only
// on a short index of each piece. So a file of any size is written in constant memory, and one process can
// go on where another stopped.
//
//completeness:required
package export

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// A Format is a kind of file. It is also the extension of the file's name.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	NDJSON  Format = "ndjson"
	Parquet Format = "parquet"
)

// MediaType returns the type of a file, or "" if f is no format.
func (f Format) MediaType() string {
	return map[Format]string{
		CSV: "text/csv; charset=utf-8", NDJSON: "application/x-ndjson", Parquet: "application/vnd.apache.parquet",
	}[f]
}

// FormatOf returns the format that the name of a file asks for.
func FormatOf(path string) (Format, error) {
	switch f := Format(strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")); f {
	case CSV, NDJSON, Parquet:
		return f, nil
	case "jsonl":
		return NDJSON, nil
	}
	return "", fmt.Errorf("%q does not end in .csv, .ndjson, .jsonl or .parquet", path)
}

// A Piece is a part of a file.
type Piece struct {
	Data  []byte
	Index []byte // what the tail needs to know of it, if anything; it holds no text of any row
}

// A layout is one format's way to make a file of pieces.
type layout interface {
	head() []byte
	room() int
	cut(offset int64) (Piece, error)
	tail(indexes [][]byte) ([]byte, error)
}

// cells takes the rows of a table. Each has a cell for every column, in order.
type cells interface {
	absent()
	text(text []byte)
	integer(n int64)
	time(t event.Micros)
	endRow()
}

// An Encoder gathers rows into pieces.
type Encoder struct {
	layout
	cells
	lines      *lines // set for NDJSON, in place of cells
	columns    []Column
	projection event.Projection
	scratch    []byte
}

// ForItems returns an encoder of JSON objects. NDJSON has them whole, and the other formats have these columns.
func ForItems(f Format, columns []Column) *Encoder {
	switch f {
	case CSV:
		table := &csv{columns: columns}
		return &Encoder{layout: table, cells: table, columns: columns}
	case Parquet:
		table := newRowGroups(columns)
		return &Encoder{layout: table, cells: table, columns: columns}
	default:
		text := &lines{}
		return &Encoder{layout: text, lines: text}
	}
}

// Head returns the start of the file.
func (enc *Encoder) Head() []byte { return enc.head() }

// Room returns how many more bytes of rows make a piece of a good size. At 0 or below it is time to cut.
func (enc *Encoder) Room() int { return enc.room() }

// Cut returns the rows since the last cut, as the piece that starts at an offset in the file.
func (enc *Encoder) Cut(offset int64) (Piece, error) { return enc.cut(offset) }

// Tail returns the end of the file, given the indexes of those of its pieces that have one.
func (enc *Encoder) Tail(indexes [][]byte) ([]byte, error) { return enc.tail(indexes) }
