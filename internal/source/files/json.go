package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

var (
	errCut     = errors.New("the record stops short: a quote or a bracket is not closed")
	errListCut = errors.New("the file ends inside its list of records, so it is not whole")
)

// A splitter cuts JSON text into records: one a line, one after another, in an array, or in the Records or
// items of an object. It holds at most maxRecord bytes, however long the list.
type splitter struct {
	in       *bufio.Reader
	err      error // why nothing more can be buffered
	line     int
	isRecord func([]byte) bool // tells a record that has items of its own from an envelope
	emit     func(piece) error
}

// split emits every record of the text.
func (s *splitter) split() error {
	for {
		c, ok := s.skip(space + ",")
		var err error
		switch {
		case !ok:
			return s.failure(nil)
		case c == '[':
			s.discard(1)
			err = s.list()
		case c == '{':
			err = s.object(true)
		default:
			err = s.other("\n")
		}
		if err != nil {
			return err
		}
	}
}

// list emits the elements of an array whose [ has been read.
func (s *splitter) list() error {
	for {
		c, ok := s.skip(space + ",")
		var err error
		switch {
		case !ok:
			return s.failure(errListCut)
		case c == ']':
			s.discard(1)
			return nil
		case c == '{' || c == '[':
			err = s.object(false)
		default:
			err = s.other("\n,]")
		}
		if err != nil {
			return err
		}
	}
}

// object emits the value that comes next or, if it may be an envelope and is one, the records in it.
func (s *splitter) object(outermost bool) error {
	var f frame
	text, ended := s.measure(&f)
	if outermost && f.list > 0 && !f.broken && (!ended || !s.isRecord(text)) {
		return s.envelope(f.list)
	}
	p := piece{line: s.line, text: text}
	switch {
	case !ended && s.err == nil:
		return s.oversize(&f, text)
	case !ended && !errors.Is(s.err, io.EOF):
		return s.err
	case !ended:
		f.stop(len(text))
		fallthrough
	case f.broken:
		p.text, p.err = text[:f.at], errCut
	}
	return s.take(p)
}

// envelope emits the list that starts after the given number of bytes, and passes over the rest of its object.
func (s *splitter) envelope(list int) error {
	for list > 0 {
		s.discard(list)
		if err := s.list(); err != nil {
			return err
		}
		rest := frame{depth: 1}
		text, ended := s.measure(&rest)
		if list = rest.list; list == 0 {
			if !ended || rest.broken {
				return s.failure(errListCut)
			}
			s.discard(len(text))
		}
	}
	return nil
}

// measure buffers text until f ends, the input ends or the buffer is full, and returns what f has scanned.
func (s *splitter) measure(f *frame) (text []byte, ended bool) {
	for {
		text = s.buffered()
		if f.scan(text) {
			return text[:f.at], true
		}
		if !s.fill() {
			return s.buffered(), false
		}
	}
}

// oversize emits, a buffer at a time, a record that is larger than the buffer.
func (s *splitter) oversize(f *frame, text []byte) error {
	p := piece{line: s.line, err: errTooLarge}
	for ended := false; ; p.continued = true {
		// What comes just before a quote or a brace gives it its meaning, so the end is kept for the next round.
		keep := 0
		if p.partial = !ended && s.err == nil; p.partial {
			keep = len(text) / 16
		}
		p.text = text[:len(text)-keep]
		if err := s.take(p); err != nil || !p.partial {
			return err
		}
		f.at, f.restart = keep, 0
		text, ended = s.measure(f)
	}
}

// other emits, as one record, what is no object or array: the text up to the first of the given bytes.
func (s *splitter) other(ends string) error {
	for scanned := 0; ; {
		text := s.buffered()
		if i := bytes.IndexAny(text[scanned:], ends); i >= 0 {
			return s.take(piece{line: s.line, text: text[:scanned+i]})
		}
		if scanned = len(text); !s.fill() {
			return s.take(piece{line: s.line, text: s.buffered()})
		}
	}
}

// take emits p, whose text is what comes next, and moves past it.
func (s *splitter) take(p piece) error {
	err := s.emit(p)
	s.discard(len(p.text))
	return err
}

// skip moves past the given bytes and returns the next one, if there is any.
func (s *splitter) skip(these string) (byte, bool) {
	for {
		text := s.buffered()
		rest := bytes.TrimLeft(text, these)
		s.discard(len(text) - len(rest))
		if len(rest) > 0 {
			return rest[0], true
		}
		if !s.fill() {
			return 0, false
		}
	}
}

func (s *splitter) buffered() []byte {
	text, _ := s.in.Peek(s.in.Buffered())
	return text
}

// fill buffers at least one more byte if it can. It may move what is buffered.
func (s *splitter) fill() bool {
	if s.err != nil || s.in.Buffered() == s.in.Size() {
		return false
	}
	_, s.err = s.in.Peek(s.in.Buffered() + 1)
	return s.err == nil
}

func (s *splitter) discard(n int) {
	s.line += bytes.Count(s.buffered()[:n], []byte("\n"))
	_, _ = s.in.Discard(n) // It cannot fail within what is buffered.
}

// failure returns the error of reading, or else the given one.
func (s *splitter) failure(atEnd error) error {
	if s.err != nil && !errors.Is(s.err, io.EOF) {
		return s.err
	}
	return atEnd
}
