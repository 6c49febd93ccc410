package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"
)

// A window is the part of a text that has been read and not yet used. It is as large as a record may be.
type window struct {
	in      *bufio.Reader
	err     error // why nothing more can be buffered
	line    int   // at which it starts
	lineEnd byte
}

func (w *window) buffered() []byte {
	text, _ := w.in.Peek(w.in.Buffered())
	return text
}

// fill buffers at least one more byte if it can. It may move what is buffered.
func (w *window) fill() bool {
	if w.err != nil || w.in.Buffered() == w.in.Size() {
		return false
	}
	_, w.err = w.in.Peek(w.in.Buffered() + 1)
	return w.err == nil
}

// peek returns the next n bytes, or as many as there are.
func (w *window) peek(n int) []byte {
	for w.in.Buffered() < n && w.fill() {
	}
	return w.buffered()[:min(n, w.in.Buffered())]
}

// index returns where the first of the given bytes past from is, or else where the window ends.
func (w *window) index(from int, these string) (int, bool) {
	for {
		text := w.buffered()
		if i := bytes.IndexAny(text[from:], these); i >= 0 {
			return from + i, true
		}
		if from = len(text); !w.fill() {
			return from, false
		}
	}
}

// skip moves past the given characters and returns the next byte, if there is any.
func (w *window) skip(these string) (byte, bool) {
	for {
		text := w.buffered()
		rest := bytes.TrimLeft(text, these)
		w.discard(len(text) - len(rest))
		if len(rest) > 0 && utf8.FullRune(rest) {
			return rest[0], true
		}
		if !w.fill() {
			if rest = w.buffered(); len(rest) > 0 {
				return rest[0], true
			}
			return 0, false
		}
	}
}

var codeFence = regexp.MustCompile("^```[A-Za-z]*\\s*$")

// skipFence moves past the next line if it is Markdown's ```, as around text that was copied from a ticket.
func (w *window) skipFence() bool {
	if w.buffered()[0] != '`' {
		return false
	}
	end, _ := w.index(0, "\r\n")
	if !codeFence.Match(w.buffered()[:end]) {
		return false
	}
	w.discard(end)
	return true
}

func (w *window) discard(n int) {
	w.line += bytes.Count(w.buffered()[:n], []byte{w.lineEnd})
	_, _ = w.in.Discard(n) // It cannot fail within what is buffered.
}

// failure returns the error of reading, or else the given one.
func (w *window) failure(atEnd error) error {
	if w.err != nil && !errors.Is(w.err, io.EOF) {
		return w.err
	}
	return atEnd
}
