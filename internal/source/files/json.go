package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/auditapi/auditapi/internal/source"
)

var (
	errCut     = errors.New("the record stops short: a quote or a bracket is not closed")
	errListCut = errors.New("the file ends inside its list of records, so it is not whole")
)

// A splitter cuts JSON text into records: one a line, one after another, in an array, or in a list within an
// envelope. It holds at most maxRecord bytes, however long the list. An envelope that fits in them may be
// emitted whole, for the mapper to open.
type splitter struct {
	*window
	mapper *source.Mapper
	emit   func(piece) error
	lists  int // how many are open
}

// between is what may stand between records. Log rotation leaves runs of NULs, and files that are joined
// end to end leave byte-order marks.
const between = space + ",\x00\ufeff"

// split emits every record of the text.
func (s *splitter) split() error {
	for {
		c, ok := s.skip(between)
		var err error
		switch {
		case !ok:
			return s.failure(nil)
		case c == '[':
			s.discard(1)
			err = s.list()
		case c == '{':
			err = s.object()
		case s.skipFence():
		case s.atComment():
			err = s.comment()
		default:
			if n := s.timePrefix(); n > 0 {
				s.discard(n)
			} else {
				err = s.other(0, "\n\x00")
			}
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitter) atComment() bool {
	return s.buffered()[0] == '#' || s.buffered()[0] == '/' && string(s.peek(2)) == "//"
}

// comment emits a line to be counted, as it may be a record that somebody has commented out.
func (s *splitter) comment() error {
	end, _ := s.index(0, "\n\r\x00")
	return s.take(piece{line: s.line, text: s.buffered()[:end], err: source.Skip("comment")})
}

// timeBeforeJSON is what CloudWatch Logs puts before each message when it exports to S3, and what a container
// runtime puts before each whole line.
const timeBeforeJSON = `\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d) (std(out|err) F )?\{`

var startsWithTime = regexp.MustCompile("^" + timeBeforeJSON)

// timePrefix returns how many bytes of a time stand before the object that comes next, if any do.
func (s *splitter) timePrefix() int {
	end, found := s.index(0, "{\n\x00")
	if !found || !startsWithTime.Match(s.buffered()[:end+1]) {
		return 0
	}
	return end
}

// list emits the elements of an array whose [ has been read.
func (s *splitter) list() error {
	s.lists++
	defer func() { s.lists-- }()
	for {
		c, ok := s.skip(between)
		var err error
		switch {
		case !ok:
			return s.failure(errListCut)
		case c == ']':
			s.discard(1)
			return nil
		case c == '{' || c == '[':
			err = s.object()
		case s.atComment():
			err = s.comment()
		case c == '"':
			err = s.other(s.stringEnd(), "\n,]")
		default:
			err = s.other(0, "\n,]")
		}
		if err != nil {
			return err
		}
	}
}

// object emits the value that comes next or, if it is an envelope to be streamed, the records in it.
func (s *splitter) object() error {
	var f frame
	text, ended := s.measure(&f)
	if list, ok := s.listToStream(&f, text, ended); ok {
		return s.envelope(list)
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

// listToStream returns the list of records in an envelope: its Records or items, or a list of any name that
// goes on past the text.
func (s *splitter) listToStream(f *frame, text []byte, ended bool) (span, bool) {
	const mostLists = 8
	if f.broken || text[0] != '{' || s.lists == mostLists {
		return span{}, false
	}
	without := func(list span) []byte {
		if ended {
			return slices.Concat(text[:list.start], text[list.end:])
		}
		return slices.Concat(text[:list.start], []byte("]"), bytes.Repeat([]byte("}"), list.depth-1))
	}
	if f.named.start > 0 && s.mapper.IsEnvelope(without(f.named)) {
		return f.named, true
	}
	return f.list, !ended && s.isListOfRecords(f.list, text) && !s.mapper.IsRecord(without(f.list))
}

// isListOfRecords reports whether a list goes on past the text, and begins with a record.
func (s *splitter) isListOfRecords(list span, text []byte) bool {
	var first frame
	text = bytes.TrimLeft(text[list.start:], space)
	return list.start > 0 && list.end == 0 && first.scan(text) && !first.broken && s.mapper.HasRecords(text[:first.at])
}

// envelope emits the records of the list in the object that comes next, and then the rest of it.
func (s *splitter) envelope(list span) error {
	rest := piece{line: s.line, isRest: true}
	for len(rest.text) < maxRecord {
		rest.text = append(append(rest.text, s.buffered()[:list.start]...), ']')
		s.discard(list.start)
		if err := s.list(); err != nil {
			return err
		}
		f := frame{depth: list.depth - 1}
		text, ended := s.measure(&f)
		if list = f.list; !ended && s.isListOfRecords(list, text) {
			continue
		} else if !ended && s.err == nil {
			break
		} else if !ended || f.broken {
			return s.failure(errListCut)
		}
		rest.text = append(rest.text, text...)
		if s.discard(len(text)); s.mapper.IsRecord(rest.text) { // What looked like an envelope was a record, and has lost its list.
			rest.err = errTooLarge
		}
		return s.emit(rest)
	}
	return fmt.Errorf("the envelope at line %d has more than %d MiB besides its records", rest.line, maxRecord>>20)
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

// other emits, as one record, what is no object or array: the text up to the first of the given bytes past from.
func (s *splitter) other(from int, ends string) error {
	end, _ := s.index(from, ends)
	return s.take(piece{line: s.line, text: s.buffered()[:end]})
}

// stringEnd returns where the string that comes next ends, or else its line.
func (s *splitter) stringEnd() int {
	for at := 0; ; {
		var found bool
		if at, found = s.index(at+1, "\"\n"); !found || s.buffered()[at] == '\n' || !escaped(s.buffered()[:at]) {
			return at
		}
	}
}

// take emits p, whose text is what comes next, and moves past it.
func (s *splitter) take(p piece) error {
	err := s.emit(p)
	s.discard(len(p.text))
	return err
}
