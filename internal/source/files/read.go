package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// buffers are kept from file to file, as a folder may hold many small ones.
type buffers struct{ stored, text *bufio.Reader }

func newBuffers(inputs []Input) buffers {
	if len(inputs) == 1 && inputs[0].body != nil { // Its text is at most three times as long in UTF-8.
		return buffers{bufio.NewReader(nil), bufio.NewReaderSize(nil, min(3*len(inputs[0].body)+16, maxRecord))}
	}
	return buffers{bufio.NewReaderSize(nil, 256<<10), bufio.NewReaderSize(nil, maxRecord)}
}

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\{|"\{\\"|\[[\s\[]*(\{|\]|"\{)|` + timeBeforeJSON + `)`)
	hasJSONLine  = regexp.MustCompile(`(?m)^\s*(\{|\[\s*\{)`)
	startsAsWide = regexp.MustCompile(`^([^\x00]\x00){2}`)

	errNotText = errors.New("the file is not text, or is UTF-16 with no byte-order mark and needs --encoding utf-16le")
)

// read emits the records of one input, whose layout it tells from its content and never from its name.
func (im *importer) read(ctx context.Context, in Input, b buffers, emit func(piece) error) error {
	file, err := in.open()
	if err != nil {
		return err
	}
	defer file.Close()
	b.stored.Reset(&watchedReader{ctx: ctx, in: file, progress: im.Progress, mayBlock: in.body == nil && Size([]Input{in}) < 0})
	var plain io.Reader = b.stored
	// A server unzips a body itself, and bounds how much comes of it.
	if magic, _ := b.stored.Peek(2); string(magic) == "\x1f\x8b" && in.body == nil {
		if plain, err = gzip.NewReader(b.stored); err != nil {
			return err
		}
	}
	// This reader repeats an error for as long as it is asked, so looking ahead loses none.
	b.text.Reset(transform.NewReader(plain, unicode.BOMOverride(im.decoder)))
	w := &window{in: b.text, line: 1, lineEnd: '\n'}
	w.skip("\x00")

	s := &splitter{window: w, mapper: im.mapper, emit: emit}
	isTable := slices.Contains(tableFormats, im.Format)
	if head := w.peek(4); startsAsWide.Match(head) {
		return errNotText
	} else if !isTable && startsAsJSON.Match(head) { // A stream's first records need not wait for more.
		return s.split()
	}
	head := w.peek(headSize)
	if err := w.failure(nil); err != nil {
		return err
	}
	if len(bytes.TrimSpace(head)) == 0 || !isTable && startsAsJSON.Match(head) {
		return s.split()
	}
	t, err := im.findTable(head)
	switch {
	case err == nil:
		t.survey(head[t.offset:])
		return t.split(w, emit)
	case !isTable && (im.Format == "json" || hasJSONLine.Match(head)):
		return s.split()
	case bytes.IndexByte(head, 0) >= 0:
		return errNotText
	}
	return fmt.Errorf("the file is not JSON, and as a table %w", err)
}

// A watchedReader reports its progress, and ends with its context even while a pipe has nothing to give.
type watchedReader struct {
	ctx      context.Context
	in       io.Reader
	progress func(int)
	mayBlock bool
	err      error
}

func (r *watchedReader) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.mayBlock {
		n, r.err = r.readOrGiveUp(p)
	} else if r.err = r.ctx.Err(); r.err == nil {
		n, r.err = r.in.Read(p)
	}
	if r.progress != nil {
		r.progress(n)
	}
	return n, r.err
}

// readOrGiveUp may leave a read into p running. The import is over by then, and nothing looks at p again.
func (r *watchedReader) readOrGiveUp(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.in.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
