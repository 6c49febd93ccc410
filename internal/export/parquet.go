package export

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/auditapi/auditapi/internal/event"
)

const (
	magic = "PAR1" // starts and ends a file
	// rowGroupBytes is the size of values, before compression, at which a row group is cut.
	rowGroupBytes = 8 << 20
)

// rowGroups is Parquet. A piece is one row group, and its index is that group's entry in the footer. The
// library cannot add to a file, so each group is written as a file of its own, and then moved to its offset.
type rowGroups struct {
	options []parquet.WriterOption
	file    *bytes.Buffer
	writer  *parquet.GenericWriter[any] // nil until the group has a cell
	column  int
	size    int
	cell    [1]parquet.Value
	err     error
}

func newRowGroups(columns []Column) *rowGroups {
	root := orderedGroup{Group: parquet.Group{}}
	options := []parquet.WriterOption{ // the encodings are those that every reader knows
		parquet.Compression(Zstd), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageStatistics(false),
	}
	for _, c := range columns {
		var node parquet.Node
		switch c.Type {
		case event.Integer:
			node = parquet.Int(64)
		case event.Time:
			node = parquet.Timestamp(parquet.Microsecond)
		default: // JSON too, or some readers would parse it and round its numbers
			node = parquet.String()
			options = append(options, parquet.SkipPageBounds(c.Name)) // they are values, of any size and perhaps restricted
		}
		root.Group[c.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	return &rowGroups{options: append(options, parquet.NewSchema("row", root))}
}

// An orderedGroup keeps its fields in the order given, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// open starts a file, unless one is open.
func (g *rowGroups) open() {
	if g.writer == nil {
		g.file = new(bytes.Buffer)
		g.writer = parquet.NewGenericWriter[any](g.file, g.options...)
	}
}

func (g *rowGroups) add(v parquet.Value, defined, size int) {
	g.open()
	g.cell[0] = v.Level(0, defined, g.column)
	if _, err := g.writer.ColumnWriters()[g.column].WriteRowValues(g.cell[:]); err != nil {
		g.err = err
	}
	g.column, g.size = g.column+1, g.size+size
}

func (g *rowGroups) head() []byte        { return []byte(magic) }
func (g *rowGroups) absent()             { g.add(parquet.NullValue(), 0, 1) }
func (g *rowGroups) text(text []byte)    { g.add(parquet.ByteArrayValue(text), 1, 4+len(text)) }
func (g *rowGroups) integer(n int64)     { g.add(parquet.Int64Value(n), 1, 8) }
func (g *rowGroups) time(t event.Micros) { g.integer(int64(t)) }
func (g *rowGroups) endRow()             { g.column = 0 }
func (g *rowGroups) room() int           { return rowGroupBytes - g.size }

// close ends the file, and returns it with its footer.
func (g *rowGroups) close() (file []byte, footer format.FileMetaData, err error) {
	g.open()
	g.file.Grow(int(g.writer.Size()) + 64<<10) // with the footer, so that it does not double on the way
	err = cmp.Or(g.err, g.writer.Close())
	file, g.writer, g.size = g.file.Bytes(), nil, 0
	if err != nil {
		return nil, footer, err
	}
	end := len(file) - 4 - len(magic)
	return file, footer, thrift.Unmarshal(new(thrift.CompactProtocol), file[end-int(binary.LittleEndian.Uint32(file[end:])):end], &footer)
}

func (g *rowGroups) cut(offset int64) (Piece, error) {
	file, footer, err := g.close()
	if err != nil || len(footer.RowGroups) == 0 {
		return Piece{}, err
	}
	group := &footer.RowGroups[0]
	group.FileOffset = offset
	for i := range group.Columns {
		column := group.Columns[i].MetaData
		column.DataPageOffset += offset - int64(len(magic))
		group.Columns[i] = format.ColumnChunk{MetaData: column} // without the page indexes, which are not kept
	}
	index, err := thrift.Marshal(new(thrift.CompactProtocol), group)
	return Piece{Data: file[len(magic):][:group.TotalCompressedSize], Index: index}, err
}

func (g *rowGroups) tail(indexes [][]byte) ([]byte, error) {
	_, footer, err := g.close()
	if err != nil {
		return nil, err
	}
	footer.RowGroups = make([]format.RowGroup, len(indexes))
	for i, index := range indexes {
		group := &footer.RowGroups[i]
		if err := thrift.Unmarshal(new(thrift.CompactProtocol), index, group); err != nil {
			return nil, err
		}
		group.Ordinal, footer.NumRows = int16(i), footer.NumRows+group.NumRows
	}
	return ParquetFooter(&footer)
}

// ParquetFooter returns the end of a Parquet file.
func ParquetFooter(metadata *format.FileMetaData) ([]byte, error) {
	text, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	return slices.Concat(text, binary.LittleEndian.AppendUint32(nil, uint32(len(text))), []byte(magic)), err
}
