package files

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// headSize is how much of a file is searched for its header row.
const headSize = 64 << 10

// A table is the layout of a CSV or TSV file.
type table struct {
	separator   rune
	columns     []string
	header      []byte // the row as it was written
	offset      int    // of the first byte after the header
	line        int    // of the header
	bareReturns bool   // lines end in CR alone, as Excel for Mac writes them
}

// findTable returns the layout under which the earliest line of head is a header that passes the check. What
// is above that line is a title. The error is the check's for the first of the widest lines.
func findTable(head []byte, check func(columns []string) error) (t table, err error) {
	if t.bareReturns = !bytes.Contains(head, []byte("\n")); t.bareReturns {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	err = errors.New("it has no header row")
	widest := 0
	for line := range bytes.Lines(head) {
		t.line++
		t.offset += len(line)
		for _, t.separator = range ",;\t|" {
			columns, notRow := t.reader(bytes.NewReader(line), false).Read()
			if notRow != nil {
				continue
			}
			fault := check(trim(columns))
			if fault == nil {
				t.columns, t.header = columns, bytes.Clone(line)
				return t, nil
			}
			if len(columns) > widest {
				widest, err = len(columns), fmt.Errorf("with its header on line %d, %w", t.line, fault)
			}
		}
	}
	return t, err
}

func (t *table) reader(r io.Reader, lazy bool) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.LazyQuotes = t.separator, -1, true, lazy
	rows.TrimLeadingSpace = t.separator != '\t' // It would take a tab for a space.
	return rows
}

// split emits each row after the header, with the JSON object that its columns and cells make.
func (t *table) split(in *bufio.Reader, emit func(piece) error) error {
	if _, err := in.Discard(t.offset); err != nil {
		return err
	}
	text := &rowText{in: in, bareReturns: t.bareReturns}
	rows := t.reader(text, false)
	p := piece{header: t.header}
	for line := t.line + 1; ; line += bytes.Count(p.text, []byte("\n")) {
		cells, err := rows.Read()
		p.text = text.upTo(rows.InputOffset())
		p.line = line + bytes.Count(p.text[:len(p.text)-len(bytes.TrimLeft(p.text, "\r\n"))], []byte("\n"))
		if errors.Is(err, csv.ErrBareQuote) { // As in 5" disk. The row has still ended with its line.
			cells, err = t.reader(bytes.NewReader(p.text), true).Read()
		}
		syntax, isSyntax := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax:
			p.err = syntax.Err
		case err != nil:
			return fmt.Errorf("line %d: %w", p.line, err)
		case blank(trim(cells)) || slices.Equal(cells, t.columns): // Files joined end to end repeat the header.
			continue
		default:
			p.row, p.err = t.object(p.row[:0], cells)
		}
		if err := emit(p); err != nil {
			return err
		}
	}
}

// object appends the row as JSON. It leaves out the cells that have neither a value nor a name.
func (t *table) object(dst []byte, cells []string) ([]byte, error) {
	n := min(len(cells), len(t.columns))
	if !blank(cells[n:]) || !blank(t.columns[n:]) {
		return dst, fmt.Errorf("the row has %d cells and the header has %d", len(cells), len(t.columns))
	}
	dst = append(dst, '{')
	for i, cell := range cells[:n] {
		if cell == "" && t.columns[i] == "" {
			continue
		}
		if !utf8.ValidString(cell) || !utf8.ValidString(t.columns[i]) {
			return dst, errors.New("the text is not UTF-8: name its encoding, as in --encoding windows-1252")
		}
		if len(dst) > 1 {
			dst = append(dst, ',')
		}
		dst, _ = jsontext.AppendQuote(dst, t.columns[i]) // Only bad UTF-8 fails.
		dst, _ = jsontext.AppendQuote(append(dst, ':'), cell)
	}
	return append(dst, '}'), nil
}

func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

// A rowText keeps what the CSV reader has read of the present row, and bounds it.
type rowText struct {
	in     io.Reader
	kept   bytes.Buffer
	offset int64 // of the first byte kept

	bareReturns bool
}

func (r *rowText) Read(p []byte) (int, error) {
	if r.kept.Len() > maxRecord {
		return 0, fmt.Errorf("%w: is a quote not closed?", errTooLarge)
	}
	n, err := r.in.Read(p)
	if r.bareReturns {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	r.kept.Write(p[:n])
	return n, err
}

// upTo gives up the text before the offset. It is valid until the next Read.
func (r *rowText) upTo(offset int64) []byte {
	text := r.kept.Next(int(offset - r.offset))
	r.offset = offset
	return text
}
