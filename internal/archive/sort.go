package archive

import (
	"bufio"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/folder"
	"github.com/auditapi/auditapi/internal/keyset"
)

const (
	sortBytes = 32 << 20 // of records in memory
	fanIn     = 64       // runs that are merged at once
)

// A sorter puts any number of events in order, in bounded memory. What does not fit goes, in sorted runs, to
// temporary files under keys that are never stored.
type sorter struct {
	order  keyset.Sort
	fields event.Set
	limit  int // bytes

	records []record
	arena   []byte
	runs    []*run // of falling level
}

// A source returns the next record of a sequence, which is valid until the one after, or io.EOF.
type source func() (record, error)

type run struct {
	file  folder.Scratch
	key   cipher.Block
	level int // how many merges made it
}

func (s *sorter) add(ctx context.Context, e *event.Event) error {
	if s.arena == nil {
		s.arena = make([]byte, 0, s.limit+2*event.MaxBytes)
	}
	start := len(s.arena)
	s.arena = appendRecord(s.arena, e, s.fields)
	if s.records = append(s.records, s.arena[start:]); len(s.arena) < s.limit {
		return nil
	}
	err := s.spill(ctx, 0, s.inMemory())
	s.records, s.arena = s.records[:0], s.arena[:0]
	for n := len(s.runs); err == nil && n >= fanIn && s.runs[n-fanIn].level == s.runs[n-1].level; n = len(s.runs) {
		full := slices.Clone(s.runs[n-fanIn:])
		s.runs = s.runs[:n-fanIn]
		err = s.spill(ctx, full[0].level+1, sourcesOf(full)...)
		discard(full)
	}
	return err
}

// each yields the events in order. An event is valid only during the call.
func (s *sorter) each(ctx context.Context, yield func(*event.Event) error) error {
	var e event.Event
	return s.merge(ctx, append(sourcesOf(s.runs), s.inMemory()), func(r record) error {
		r.decode(&e, s.fields)
		return yield(&e)
	})
}

func (s *sorter) close() { discard(s.runs) }

func (s *sorter) compare(a, b record) int { return s.compareKeys(a.key(), b.key()) }

// compareKeys breaks ties on the seq, since an event that was sent again after its purge has the same id.
func (s *sorter) compareKeys(a, b keyset.Key) int {
	return cmp.Or(s.order.Compare(a, b), cmp.Compare(a.Seq, b.Seq))
}

func (s *sorter) inMemory() source {
	rest := s.records
	slices.SortFunc(rest, s.compare)
	return func() (next record, err error) {
		if len(rest) == 0 {
			return nil, io.EOF
		}
		next, rest = rest[0], rest[1:]
		return next, nil
	}
}

func (s *sorter) merge(ctx context.Context, sources []source, yield func(record) error) error {
	type head struct {
		record
		rest source
	}
	var heads []head // the last comes first
	advance := func(rest source) error {
		next, err := rest()
		if err == nil {
			i, _ := slices.BinarySearchFunc(heads, next, func(h head, r record) int { return s.compare(r, h.record) })
			heads = slices.Insert(heads, i, head{next, rest})
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		return ctx.Err()
	}
	for _, source := range sources {
		if err := advance(source); err != nil {
			return err
		}
	}
	for len(heads) > 0 {
		first := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		if err := yield(first.record); err != nil {
			return err
		}
		if err := advance(first.rest); err != nil {
			return err
		}
	}
	return nil
}

// spill merges sources into a new run.
func (s *sorter) spill(ctx context.Context, level int, sources ...source) error {
	file, err := folder.NewScratch()
	if err == nil {
		var key [32]byte
		rand.Read(key[:])
		r := &run{file: file, level: level}
		r.key, _ = aes.NewCipher(key[:]) // only a wrong size fails
		s.runs = append(s.runs, r)

		w := bufio.NewWriterSize(cipher.StreamWriter{S: r.stream(), W: file}, 64<<10)
		err = s.merge(ctx, sources, func(next record) error {
			_, err := w.Write(next)
			return err
		})
		err = errors.Join(err, w.Flush())
	}
	if err != nil {
		return fmt.Errorf("sorting in %s, which TMPDIR sets: %w", os.TempDir(), err)
	}
	return nil
}

func (r *run) stream() cipher.Stream { return cipher.NewCTR(r.key, make([]byte, aes.BlockSize)) }

func sourcesOf(runs []*run) (sources []source) {
	for _, r := range runs {
		in := bufio.NewReaderSize(cipher.StreamReader{S: r.stream(), R: io.NewSectionReader(r.file, 0, 1<<62)}, 64<<10)
		var next record
		sources = append(sources, func() (record, error) {
			start, err := in.Peek(4)
			if err != nil {
				return nil, err
			}
			size := int(binary.BigEndian.Uint32(start))
			next = slices.Grow(next[:0], size)[:size]
			_, err = io.ReadFull(in, next)
			return next, err
		})
	}
	return sources
}

func discard(runs []*run) {
	for _, r := range runs {
		_ = r.file.Close() // nothing in it is needed any more
	}
}
