package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/auditapi/auditapi/internal/source"
)

// headSize is how much of a file is searched for its header row.
const headSize = 256 << 10

var separators = []string{",", ";", "\t", "|"}

// A table is the layout of a CSV or TSV file.
type table struct {
	*source.Table
	dialect
	header []byte        // the row as it was written, if there is one
	offset int           // of the first row after it
	sample *bufio.Reader // for firstRow
}

// findTable returns the layout under which the earliest line of head is a header that the mapper can use, or
// a row of a table that has none. What is above a header is a title. The error is about the first of the
// widest lines.
func (im *importer) findTable(head []byte) (*table, error) {
	t := &table{dialect: dialect{lineEnd: '\n', quotes: im.Quotes}, sample: bufio.NewReaderSize(nil, len(head)+1)}
	if !bytes.Contains(head, []byte("\n")) { // As Excel for Mac writes it.
		t.lineEnd = '\r'
	}
	if im.Columns != nil {
		return t, t.useColumns(im.mapper, im.Columns, head)
	}
	err, number := errors.New("it has no header row"), 0
	widest, filled := 0, 0 // the most cells in a line so far, and the most that have a value
	for line := range bytes.SplitAfterSeq(head, []byte{t.lineEnd}) {
		const mostTitleLines = 200
		if number++; number > mostTitleLines {
			break
		}
		rest, filledAbove := head[t.offset+len(line):], filled
		for _, t.separator = range separators {
			// A title has few cells. A fuller line is a row at fault, which must not be passed over.
			if row := t.firstRow(head[t.offset:]); len(row) > 2*filledAbove {
				if t.Table = im.mapper.Headerless(row); t.Table != nil {
					return t, nil
				}
			}
			columns := t.firstRow(line)
			if source.Blank(columns) || len(columns) == 1 && t.separator != separators[0] {
				continue
			}
			var fault error
			if t.Table, fault = im.mapper.Table(columns, t.rowAfterHeader(rest)); fault == nil {
				t.header, t.offset = bytes.Clone(line), t.offset+len(line)
				return t, nil
			}
			filled = max(filled, len(slices.DeleteFunc(slices.Clone(columns), func(cell string) bool { return cell == "" })))
			if len(columns) > widest {
				widest, err = len(columns), fmt.Errorf("with its header on line %d, %w; if it has no header, name its columns with --columns", number, fault)
			}
		}
		t.offset += len(line)
	}
	return nil, err
}

// useColumns finds the separator under which the first row has the given columns.
func (t *table) useColumns(m *source.Mapper, columns []string, head []byte) (err error) {
	widest := 0
	for _, t.separator = range separators {
		first := t.firstRow(head)
		if len(first) >= len(columns) && source.Blank(first[len(columns):]) {
			t.Table, err = m.Table(columns, first)
			return err
		}
		widest = max(widest, len(first))
	}
	return fmt.Errorf("its first row has %d cells, and --columns names %d", widest, len(columns))
}

// rowAfterHeader returns the first row of text, unless that is a line of JSON.
func (t *table) rowAfterHeader(text []byte) []string {
	if text = bytes.TrimLeft(text, space); bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	return t.firstRow(text)
}

// firstRow returns the cells of the first row of text, or nil if it is at fault.
func (t *table) firstRow(text []byte) []string {
	t.sample.Reset(bytes.NewReader(text))
	r := rowReader{dialect: t.dialect, window: &window{in: t.sample}}
	if _, err := r.read(); err != nil {
		return nil
	}
	return r.cells
}

// survey shows the table its first rows, for as long as it has something to learn from them.
func (t *table) survey(text []byte) {
	t.sample.Reset(bytes.NewReader(text))
	r := rowReader{dialect: t.dialect, window: &window{in: t.sample}}
	for {
		if _, ok := r.window.skip("\r\n\x00"); !ok {
			return
		}
		end, err := r.read()
		if err != nil || !t.Survey(r.cells) {
			return
		}
		r.window.discard(end)
	}
}

// split emits each row after the header.
func (t *table) split(w *window, emit func(piece) error) error {
	w.lineEnd = t.lineEnd
	w.discard(t.offset)
	r := rowReader{dialect: t.dialect, window: w, width: len(t.Columns())}
	for {
		if _, ok := w.skip("\r\n\x00\ufeff"); !ok {
			return w.failure(nil)
		} else if w.skipFence() {
			continue
		}
		end, fault := r.read()
		if err := w.failure(nil); err != nil && end == len(w.buffered()) {
			return fmt.Errorf("line %d: %w", w.line, err)
		} else if errors.Is(fault, errTooLarge) {
			return fmt.Errorf("line %d: %w", w.line, fault)
		}
		// Files that are joined end to end repeat the header.
		if fault != nil || !source.Blank(r.cells) && !slices.Equal(r.cells, t.Columns()) {
			if err := emit(piece{line: w.line, text: w.buffered()[:end], table: t, cells: r.cells, err: fault}); err != nil {
				return err
			}
		}
		w.discard(end)
	}
}
