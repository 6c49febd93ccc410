package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Quotes says what a quote at the start of a cell means. With neither constant it opens a quoted cell, unless
// that would swallow rows or, between tabs, does not close.
type Quotes string

// The meanings.
const (
	CSVQuotes     Quotes = "csv"     // it opens a quoted cell, always
	LiteralQuotes Quotes = "literal" // it is a character like any other
)

// A dialect is how a table spells its rows.
type dialect struct {
	separator string
	lineEnd   byte
	quotes    Quotes
}

// A rowReader reads rows as RFC 4180 has them, and as people save them. Unlike encoding/csv it keeps the line
// breaks in a cell as they are, and after a stray quote it goes on at the next line.
type rowReader struct {
	dialect
	window  *window
	width   int // of the header, if that is known
	cells   []string
	scratch []byte
}

var errQuote = errors.New("a quote opens a cell and is not closed at the cell's end; if quotes in this file are plain characters, pass --quotes literal")

// read sets cells, trimmed, to the row at the start of the window, and returns where the row ends.
func (r *rowReader) read() (end int, fault error) {
	end, whole := r.endOfLine(0)
	if !whole {
		return end, errTooLarge
	}
	line := string(r.window.buffered()[:end])
	if r.quotes == LiteralQuotes || !strings.Contains(line, `"`) {
		r.splitPlain(line)
		return end, nil
	}
	rowEnd, closed := r.splitQuoted(line)
	switch isPlainRow := r.width > 0 && strings.Count(line, r.separator)+1 >= r.width; {
	case r.quotes == CSVQuotes && closed:
	case r.quotes == "" && r.separator == "\t" && isPlainRow && (!closed || rowEnd == end && len(r.cells) < r.width):
		r.splitPlain(line) // Most programs that write tabs never quote.
		return end, nil
	case !closed:
		return end, errQuote
	case r.width > 0 && rowEnd > end:
		return rowEnd, r.checkSwallowed(line, r.window.buffered()[end:rowEnd])
	}
	return rowEnd, nil
}

// endOfLine returns where the line ends that goes on at from, and whether all of it is in the window.
func (r *rowReader) endOfLine(from int) (int, bool) {
	end, found := r.window.index(from, string(r.lineEnd))
	if found {
		end++
	} else { // Log rotation may leave NULs after the last line.
		end = from + len(bytes.TrimRight(r.window.buffered()[from:end], "\x00"))
	}
	return end, found || r.window.err != nil
}

func (r *rowReader) splitPlain(line string) {
	r.cells = r.cells[:0]
	for cell := range strings.SplitSeq(line, r.separator) {
		r.cells = append(r.cells, strings.TrimSpace(cell))
	}
}

// splitQuoted reads the row that begins with line, and reports whether its quotes are in order.
func (r *rowReader) splitQuoted(line string) (end int, closed bool) {
	r.cells, end = r.cells[:0], len(line)
	for more := true; more; {
		start := line
		for r.separator != "\t" && start != "" && (start[0] == ' ' || start[0] == '\t') {
			start = start[1:]
		}
		var cell string
		if !strings.HasPrefix(start, `"`) { // A quote further on, as in 5" disk, is a character.
			cell, line, more = strings.Cut(line, r.separator)
			r.cells = append(r.cells, strings.TrimSpace(cell))
			continue
		}
		open := end - len(start) + 1
		closing, found := r.closingQuote(open)
		if !found {
			return end, false
		}
		if closing < end {
			cell, line = start[1:1+closing-open], start[2+closing-open:]
		} else if end, found = r.endOfLine(closing); found {
			text := r.window.buffered()
			cell, line = string(text[open:closing]), string(text[closing+1:end])
		} else {
			return end, false
		}
		var after string
		if after, line, more = strings.Cut(line, r.separator); strings.TrimSpace(after) != "" {
			return end, false
		}
		if r.lineEnd == '\r' {
			cell = strings.ReplaceAll(cell, "\r", "\n")
		}
		r.cells = append(r.cells, strings.TrimSpace(r.undouble(cell)))
	}
	return end, true
}

// closingQuote returns where the first quote past from is that is not doubled.
func (r *rowReader) closingQuote(from int) (int, bool) {
	for at := from; ; {
		text := r.window.buffered()
		for ; at+1 < len(text); at++ {
			if text[at] == '"' {
				if text[at+1] != '"' {
					return at, true
				}
				at++
			}
		}
		if endsInQuote := at < len(text) && text[at] == '"'; !r.window.fill() {
			return at, endsInQuote
		}
	}
}

// undouble returns the text of a quoted cell, in which every quote is doubled.
func (r *rowReader) undouble(cell string) string {
	if !strings.Contains(cell, `"`) {
		return cell
	}
	text := append(r.scratch[:0], cell...)
	n := 0
	for i := 0; i < len(text); i, n = i+1, n+1 {
		if text[n] = text[i]; text[i] == '"' {
			i++
		}
	}
	r.scratch = text
	return string(text[:n])
}

var startsAsTime = regexp.MustCompile(`^[" ]*(\d{1,4}[-/.:]\d\d?[-/.:]\d|\d\d?:\d\d|\d{8}|\d\d?[ -][A-Za-z]{3,9}[ -]\d|([A-Za-z]{3,9},? ){1,2}\d\d?,? \d)`)

// checkSwallowed returns an error if one of the lines that a quoted cell runs over looks like a row. After a first
// line with all of a row's cells, it has those and a time. Rows may also lack their last cells, and then it has as
// many as the first line, with a time in the same one.
func (r *rowReader) checkSwallowed(first string, lines []byte) error {
	above := strings.Split(first, r.separator)
	timeAt := slices.IndexFunc(above, startsAsTime.MatchString)
	for line := range bytes.SplitSeq(lines, []byte{r.lineEnd}) {
		cells := bytes.Split(line, []byte(r.separator))
		if min(len(above), len(cells)) >= r.width && slices.ContainsFunc(cells, startsAsTime.Match) ||
			timeAt >= 0 && len(cells) >= len(above) && startsAsTime.Match(cells[timeAt]) {
			last := r.window.line + bytes.Count(bytes.TrimRight(lines, "\r\n"), []byte{r.lineEnd}) + 1
			return fmt.Errorf("a quote opens a cell that runs on to line %d, over lines that look like rows: "+
				"pass --quotes literal if they are rows, or --quotes csv if they are one cell", last)
		}
	}
	return nil
}
