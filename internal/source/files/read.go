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

func newBuffers() buffers {
	return buffers{bufio.NewReaderSize(nil, 256<<10), bufio.NewReaderSize(nil, maxRecord)}
}

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
	hasJSONLine  = regexp.MustCompile(`(?m)^\s*(\{|\[\s*\{)`)
)

// read emits the records of one input, whose layout it tells from its content and never from its name.
func (im *importer) read(ctx context.Context, in Input, b buffers, emit func(piece) error) error {
	file, err := in.open()
	if err != nil {
		return err
	}
	defer file.Close()
	b.stored.Reset(&watchedReader{ctx: ctx, in: file, progress: im.Progress, mayBlock: Size([]Input{in}) < 0})
	var plain io.Reader = b.stored
	if magic, _ := b.stored.Peek(2); string(magic) == "\x1f\x8b" {
		if plain, err = gzip.NewReader(b.stored); err != nil {
			return err
		}
	}
	// This reader repeats an error for as long as it is asked, so looking ahead loses none.
	text := transform.NewReader(plain, unicode.BOMOverride(im.decoder))
	b.text.Reset(text)

	s := &splitter{in: b.text, line: 1, isRecord: im.mapper.IsRecord, emit: emit}
	isTable := slices.Contains(tableFormats, im.Format)
	if head, _ := b.text.Peek(2); !isTable && startsAsJSON.Match(head) { // A stream's first records need not wait for more.
		return s.split()
	}
	head, err := b.text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(bytes.TrimSpace(head)) == 0 || !isTable && startsAsJSON.Match(head) {
		return s.split()
	}
	t, err := findTable(head, im.mapper.CheckColumns)
	switch {
	case err == nil && (isTable || im.Format == "" || im.Format == "events"):
		return t.split(b.text, emit)
	case !isTable && (im.Format != "" || hasJSONLine.Match(head)):
		return s.split()
	case bytes.IndexByte(head, 0) >= 0:
		return errors.New("the file is not text, or is UTF-16 with no byte-order mark and needs --encoding utf-16le")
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
