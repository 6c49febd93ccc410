package archive

import (
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
)

// A row group is in memory whole, so it ends with whichever of these it reaches first.
const (
	groupEvents = 8192
	groupBytes  = 4 << 20 // by weight
)

// runBytes is the weight of the events that go to a column at once. It can end a page only between them.
const runBytes = 1 << 20

// An encoder writes a Parquet file, a row group at a time.
type encoder struct {
	*parquet.Writer
	body   body
	key    cipher.AEAD
	values []parquet.Value
	seal   func(body, footer []byte) []byte // of a rewrite, given the hashes
}

// A body is the part of a file that the library writes: its magic number and its row groups.
type body struct {
	io.Writer
	file io.Writer
	hash hash.Hash
}

func newEncoder(w io.Writer, key cipher.AEAD) *encoder {
	options := []parquet.WriterOption{
		schema, parquet.Compression(export.Zstd), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.DataPageStatistics(false), parquet.WriteBufferSize(0),
	}
	// Bounds are copies of values, which the writer keeps until the file ends. So only short values have them.
	for _, s := range secrets {
		options = append(options, parquet.SkipPageBounds(s.column))
	}
	for f := range event.Clear.Fields() {
		if f.Type() == event.JSON || f.Type() == event.String && f.Filter() == "" {
			options = append(options, parquet.SkipPageBounds(f.String()))
		}
	}
	enc := &encoder{body: body{file: w, hash: sha256.New()}, key: key}
	enc.body.Writer = io.MultiWriter(w, enc.body.hash)
	enc.Writer = parquet.NewWriter(&enc.body, options...)
	return enc
}

// Close ends the file with a footer that has no page index. The library writes one even for a column without
// bounds, and Spark takes that to say that no page has the value it looks for.
func (enc *encoder) Close() error {
	enc.body.Writer = io.Discard
	if err := enc.Writer.Close(); err != nil {
		return err
	}
	metadata := enc.File().Metadata()
	for _, group := range metadata.RowGroups {
		for i, column := range group.Columns {
			group.Columns[i] = format.ColumnChunk{MetaData: column.MetaData}
		}
	}
	end, err := export.ParquetFooter(metadata)
	if err != nil {
		return err
	}
	if footer := sha256.Sum256(end); enc.seal != nil {
		end = append(enc.seal(enc.body.hash.Sum(nil), footer[:]), end...)
	}
	_, err = enc.body.file.Write(end)
	return err
}

// hasOldLayout reports whether a file is as the first release wrote them, which Spark misreads.
func hasOldLayout(content *io.SectionReader) (bool, error) {
	file, err := parquet.OpenFile(content, content.Size())
	return err == nil && len(file.ColumnIndexes()) > 0, err
}

// writeGroup takes events that have their salts, and their restricted values in clear.
func (enc *encoder) writeGroup(group []event.Event) error {
	columns := enc.ColumnWriters()
	for rest := group; len(rest) > 0; {
		n := 0
		for size := 0; n < len(rest) && size < runBytes; n++ {
			size += rest[n].Weight()
		}
		for _, l := range leaves {
			enc.values = enc.values[:0]
			for i := range n {
				enc.values = l.write(enc.values, &rest[i])
			}
			if _, err := columns[l.index].WriteRowValues(enc.values); err != nil {
				return err
			}
		}
		rest = rest[n:]
	}
	for _, s := range secrets {
		sealed, err := s.seal(enc.key, group)
		if err != nil {
			return err
		}
		index := columnAt(s.column).ColumnIndex
		enc.values = append(enc.values[:0], parquet.ByteArrayValue(sealed).Level(0, 1, index))
		for range group[1:] {
			enc.values = append(enc.values, parquet.NullValue().Level(0, 0, index))
		}
		if _, err := columns[index].WriteRowValues(enc.values); err != nil {
			return err
		}
	}
	return enc.Flush()
}

// A reading is what to take from a file. Nothing else is read, or decrypted.
type reading struct {
	key    cipher.AEAD
	fields event.Set
	salts  bool
}

// each yields the events of a file that an encoder wrote. An event is valid only during the call.
func (r reading) each(content *io.SectionReader, yield func(*event.Event) error) error {
	return r.eachGroup(content, func(group []event.Event) error {
		for i := range group {
			if err := yield(&group[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r reading) eachGroup(content *io.SectionReader, yield func([]event.Event) error) error {
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true))
	if err != nil {
		return err
	}
	var group []event.Event
	for _, rows := range file.RowGroups() {
		group = slices.Grow(group[:0], int(rows.NumRows()))[:rows.NumRows()]
		clear(group)
		if err := r.fill(group, rows); err != nil {
			return err
		}
		if err := yield(group); err != nil {
			return err
		}
	}
	return nil
}

func (r reading) fill(group []event.Event, rows parquet.RowGroup) error {
	// An older file lacks the columns of later fields, and so has the others in other places.
	column := func(index int, yield func(row int, value parquet.Value) error) error {
		if found, ok := rows.Schema().Lookup(schema.Columns()[index]...); ok {
			return eachValue(rows.ColumnChunks()[found.ColumnIndex], yield)
		}
		return nil
	}
	for _, l := range leaves {
		if !(r.fields | event.Keys).Has(l.field) {
			continue
		}
		err := column(l.index, func(row int, value parquet.Value) error {
			l.read(&group[row], value)
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, s := range secrets {
		if wanted := r.fields&s.field != 0 || s.field == 0 && r.salts; !wanted {
			continue
		}
		err := column(columnAt(s.column).ColumnIndex, func(_ int, value parquet.Value) error {
			return s.open(r.key, group, value.ByteArray())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachValue yields the values of a column that are not null. A value is valid only during the call.
func eachValue(chunk parquet.ColumnChunk, yield func(row int, value parquet.Value) error) error {
	reader := parquet.NewColumnChunkValueReader(chunk)
	defer reader.Close()
	values := make([]parquet.Value, 512)
	for row := -1; ; {
		n, err := reader.ReadValues(values)
		for _, value := range values[:n] {
			if value.RepetitionLevel() == 0 {
				row++
			}
			if !value.IsNull() {
				if err := yield(row, value); err != nil {
					return err
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
