package archive

import (
	"crypto/cipher"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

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
	key    cipher.AEAD
	values []parquet.Value
}

func newEncoder(w io.Writer, key cipher.AEAD) *encoder {
	options := []parquet.WriterOption{
		schema, parquet.Compression(export.Zstd), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.DataPageStatistics(false),
	}
	// Bounds are copies of values, which the writer keeps until the file ends. So only short values have them.
	for _, s := range secrets {
		options = append(options, parquet.SkipPageBounds(s.column))
	}
	for f := range event.Standard.Fields() {
		if f.Type() == event.JSON || f.Type() == event.String && f.Filter() == "" {
			options = append(options, parquet.SkipPageBounds(f.String()))
		}
	}
	return &encoder{Writer: parquet.NewWriter(w, options...), key: key}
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
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true))
	if err != nil {
		return err
	}
	var group []event.Event
	for _, rows := range file.RowGroups() {
		group = slices.Grow(group[:0], int(rows.NumRows()))[:rows.NumRows()]
		clear(group)
		if err := r.fill(group, rows.ColumnChunks()); err != nil {
			return err
		}
		for i := range group {
			if err := yield(&group[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r reading) fill(group []event.Event, chunks []parquet.ColumnChunk) error {
	for _, l := range leaves {
		if !(r.fields | event.Keys).Has(l.field) {
			continue
		}
		err := eachValue(chunks[l.index], func(row int, value parquet.Value) error {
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
		err := eachValue(chunks[columnAt(s.column).ColumnIndex], func(_ int, value parquet.Value) error {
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
