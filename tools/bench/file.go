package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/auditapi/auditapi/client"
)

const (
	maxLineBytes  = 2 << 20  // above the largest event
	maxBatchBytes = 16 << 20 // below every contender's limit on a request
)

// An eventFile holds NDJSON events, and may be far larger than memory.
type eventFile struct {
	*os.File
	size int64
}

func openEventFile(path string) (eventFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return eventFile{}, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return eventFile{file, size}, err
}

// label identifies the file by its size and its first megabyte.
func (f eventFile) label() (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, io.NewSectionReader(f, 0, 1<<20))
	return fmt.Sprintf("%d bytes, %.8x", f.size, hash.Sum(nil)), err
}

// lines yields the lines that are not blank, which the caller may keep. Afterwards, failed says why they ended early.
func (f eventFile) lines() (lines iter.Seq[[]byte], failed func() error) {
	scanner := bufio.NewScanner(io.NewSectionReader(f, 0, f.size))
	scanner.Buffer(make([]byte, maxLineBytes), maxLineBytes)
	return func(yield func([]byte) bool) {
		for scanner.Scan() {
			if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 && !yield(bytes.Clone(line)) {
				return
			}
		}
	}, scanner.Err
}

// sample returns up to n distinct events, each the first to start after a random offset, without reading the rest.
func (f eventFile) sample(random *rand.Rand, n int) ([]*client.Event, error) {
	offsets := make([]int64, n)
	for i := range offsets {
		offsets[i] = random.Int64N(f.size + 1)
	}
	slices.Sort(offsets)
	var records []*client.Event
	var taken int64 // where the last event taken starts
	reader := bufio.NewReader(nil)
	for _, offset := range offsets {
		if offset < taken {
			continue
		}
		reader.Reset(io.NewSectionReader(f, offset, f.size-offset))
		partial, err := reader.ReadBytes('\n')
		var line []byte
		if err == nil {
			line, err = reader.ReadBytes('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if taken = offset + int64(len(partial)); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r, err := parseSampled(line)
		if err != nil {
			return nil, fmt.Errorf("%s, byte %d: %w", f.Name(), taken, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// batches groups lines by up to size, and by less where they are long.
func batches(lines iter.Seq[[]byte], size int) iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		var batch [][]byte
		var length int
		for line := range lines {
			batch, length = append(batch, line), length+len(line)
			if len(batch) == size || length >= maxBatchBytes {
				if !yield(batch) {
					return
				}
				batch, length = nil, 0
			}
		}
		if batch != nil {
			yield(batch)
		}
	}
}
