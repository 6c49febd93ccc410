package export

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/auditapi/auditapi/internal/event"
)

// textPieceBytes is the size at which a piece of CSV or NDJSON is cut.
const textPieceBytes = 4 << 20

// plain is what the formats of text have in common: their pieces are simply joined.
type plain struct{ buf []byte }

// open returns the piece so far, to be appended to.
func (p *plain) open() []byte {
	if len(p.buf) > 32<<10 && cap(p.buf) < textPieceBytes { // it is no small file, so grow only once
		p.buf = append(make([]byte, 0, textPieceBytes+64<<10), p.buf...)
	}
	return p.buf
}

func (p *plain) room() int { return textPieceBytes - len(p.buf) }

func (p *plain) cut(int64) (Piece, error) {
	piece := Piece{Data: p.buf}
	p.buf = nil
	return piece, nil
}

func (p *plain) tail([][]byte) ([]byte, error) { return nil, nil }

// lines is NDJSON.
type lines struct{ plain }

func (*lines) head() []byte { return nil }

// csv is RFC 4180 for a spreadsheet. Each cell is followed by a comma, which endRow takes back.
type csv struct {
	plain
	columns []Column
}

// head starts with a byte order mark, without which Excel does not read UTF-8.
func (c *csv) head() []byte {
	header := csv{plain: plain{buf: []byte("\ufeff")}}
	for _, column := range c.columns {
		header.text([]byte(column.Name))
	}
	header.endRow()
	return header.buf
}

func (c *csv) absent() { c.buf = append(c.buf, ',') }

func (c *csv) integer(n int64) {
	if n <= -1e15 || n >= 1e15 {
		c.buf = append(c.buf, '\'')
	}
	c.buf = append(strconv.AppendInt(c.buf, n, 10), ',')
}

func (c *csv) time(t event.Micros) { c.buf = append(t.Append(c.buf), ',') }

func (c *csv) endRow() {
	c.buf = append(c.buf[:len(c.buf)-1], "\r\n"...)
	c.open()
}

// quoted marks the bytes that put a cell in quotes. Some spreadsheets also split on tabs and semicolons.
var quoted = [256]bool{'"': true, ',': true, '\r': true, '\n': true, '\t': true, ';': true}

func (c *csv) text(text []byte) {
	quote, buf := len(text) == 0, c.buf // which tells the empty string from an absent value
	for _, b := range text {
		if quoted[b] {
			quote = true
			break
		}
	}
	if quote {
		buf = append(buf, '"')
	}
	if misread(text) {
		buf = append(buf, '\'')
	}
	if !quote {
		c.buf = append(append(buf, text...), ',')
		return
	}
	for {
		i := bytes.IndexByte(text, '"')
		if i < 0 {
			break
		}
		buf, text = append(append(buf, text[:i+1]...), '"'), text[i+1:]
	}
	c.buf = append(append(buf, text...), '"', ',')
}

// A spreadsheet turns a numeral into a number, and shows it as it was only if it is plain and has at most 15 digits.
var (
	numeral      = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	plainNumeral = regexp.MustCompile(`^(-?[1-9]\d*|0|-?(0|[1-9]\d*)\.\d*[1-9])$`)
)

// misread reports whether a spreadsheet would run text as a formula, or change it as a number. Text that
// starts with an apostrophe counts too, so that taking one off every cell gives back each value.
func misread(text []byte) bool {
	if len(text) == 0 || text[0] >= 'A' && text[0] <= '{' {
		return false
	}
	digits, others := 0, 0
	for i := 0; i < len(text) && others <= 3; i++ { // as many as -1.5e-3 has after its sign
		if text[i]-'0' <= 9 {
			digits++
		} else {
			others++
		}
	}
	switch {
	case others == 0:
		return digits > 15 || digits > 1 && text[0] == '0'
	case others > 3:
	case digits <= 15 && plainNumeral.Match(text):
		return false
	case numeral.Match(text):
		return true
	}
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }))
	return text[0] < ' ' || text[0] == '\'' || strings.ContainsRune("=+-@＝＋－＠", first)
}
