package main

import (
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/tidwall/gjson"
)

const (
	// blockRows is how many rows are aligned with each other, and so the most that a table holds in memory.
	blockRows = 1000
	// narrowest is the width below which no column is cut, even if the rows then wrap.
	narrowest = 12
	// fairWidth is as much as a column of text may have at the cost of a spare one.
	fairWidth = 24
	gutter    = "  "
)

// A table prints JSON objects as aligned rows, for people.
type table struct {
	out     io.Writer
	columns []column
	width   int // to fit, or 0 for any
	rows    [][]string
	cut     bool // a cell has been shortened, or a column left out
}

func (t *table) add(object []byte) error {
	row := make([]string, len(t.columns))
	for i, c := range t.columns {
		row[i] = visible(c.show(gjson.GetBytes(object, c.path)))
	}
	if t.rows = append(t.rows, row); len(t.rows) < blockRows {
		return nil
	}
	return t.flush()
}

// flush prints the rows so far under a header. It leaves out the columns that are empty in all of them.
func (t *table) flush() error {
	if len(t.rows) == 0 {
		return nil
	}
	header, widths := make([]string, len(t.columns)), make([]int, len(t.columns))
	for i, c := range t.columns {
		for _, row := range t.rows {
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
		if header[i] = visible(c.header); widths[i] > 0 || c.always {
			widths[i] = max(widths[i], uniseg.StringWidth(header[i]))
		}
	}
	t.fit(widths)
	var text strings.Builder
	for _, row := range slices.Insert(t.rows, 0, header) {
		text.WriteString(t.line(row, widths))
	}
	t.rows = t.rows[:0]
	_, err := io.WriteString(t.out, text.String())
	return err
}

// fit makes a row no wider than the table. It drops spare columns, from the right, until the others can keep a
// fair width, and then narrows the widest.
func (t *table) fit(widths []int) {
	if t.width == 0 {
		return
	}
	limited := func(most int) (sum int) {
		for i, width := range widths {
			if t.columns[i].shrinks {
				width = min(width, most)
			}
			if width > 0 {
				sum += width + len(gutter)
			}
		}
		return sum - len(gutter)
	}
	for i := len(widths) - 1; i >= 0 && limited(fairWidth) > t.width; i-- {
		if t.columns[i].spare && widths[i] > 0 {
			widths[i], t.cut = 0, true
		}
	}
	most := t.width
	for most > narrowest && limited(most) > t.width {
		most--
	}
	for i := range widths {
		if t.columns[i].shrinks {
			widths[i] = min(widths[i], most)
		}
	}
}

func (t *table) line(cells []string, widths []int) string {
	var line []string
	for i, cell := range cells {
		if widths[i] == 0 {
			continue
		}
		if cell == "" {
			cell = "-"
		} else if uniseg.StringWidth(cell) > widths[i] {
			cell, t.cut = shorten(cell, widths[i]), true
		}
		padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
		if t.columns[i].right {
			line = append(line, padding+cell)
		} else {
			line = append(line, cell+padding)
		}
	}
	return strings.TrimRight(strings.Join(line, gutter), " ") + "\n"
}

// shorten takes the middle out of text, since ids tend to differ at their ends.
func shorten(text string, width int) string {
	var out strings.Builder
	head := (width - 1) / 2
	tail := uniseg.StringWidth(text) - (width - 1 - head)
	at, marked := 0, false
	for g := uniseg.NewGraphemes(text); g.Next(); at += g.Width() {
		if at+g.Width() <= head || at >= tail {
			out.WriteString(g.Str())
		} else if !marked {
			out.WriteString("…")
			marked = true
		}
	}
	return out.String()
}
