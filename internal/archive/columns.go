package archive

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"

	"github.com/auditapi/auditapi/internal/event"
)

// schema has a column for each field that is not restricted, named by its path, that any reader of Parquet understands.
// Each of the secrets has one too, whose only value is in the first row of each row group.
var schema = func() *parquet.Schema {
	columns := parquet.Group{}
	for f := range event.Clear.Fields() {
		columns[f.String()] = nodeOf(f)
	}
	for _, s := range secrets {
		columns[s.column] = parquet.Compressed(parquet.Optional(parquet.Leaf(parquet.ByteArrayType)), &parquet.Uncompressed)
	}
	return parquet.NewSchema("event", columns)
}()

// identifiers have too many values for a dictionary.
var identifiers = []event.Field{event.EntityID, event.ParentCorrelationID, event.TargetCorrelationID}

func nodeOf(f event.Field) parquet.Node {
	switch {
	case f == event.ID:
		return parquet.String() // Spark cannot open a file that has the type UUID
	case f == event.Seq:
		return parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked)
	case f == event.Metadata:
		return parquet.Map(parquet.String(), parquet.String())
	case f.Type() == event.Time:
		return parquet.Encoded(parquet.Timestamp(parquet.Microsecond), &parquet.DeltaBinaryPacked)
	case f.Type() == event.Integer:
		return parquet.Optional(parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary))
	case f.Type() == event.JSON || slices.Contains(identifiers, f): // JSON is text, lest a reader round its numbers
		return parquet.Optional(parquet.String())
	default:
		return parquet.Optional(parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
	}
}

// A leaf is a column of a field that is not restricted. The metadata has two.
type leaf struct {
	field event.Field
	index int
	// write appends the values of an event, and read gives one of them back to it, in memory that it keeps.
	write func([]parquet.Value, *event.Event) []parquet.Value
	read  func(*event.Event, parquet.Value)
}

var leaves = func() (all []leaf) {
	for f := range (event.Clear &^ event.Metadata.Set()).Fields() {
		all = append(all, scalarLeaf(f))
	}
	key := labelLeaf("key", func(l event.Label) []byte { return l.Key }, func(e *event.Event, text []byte) {
		e.Labels = append(e.Labels, event.Label{Key: text})
	})
	value := labelLeaf("value", func(l event.Label) []byte { return l.Value }, func(e *event.Event, text []byte) {
		// The keys have been read, and the labels that have their values come first.
		i, _ := slices.BinarySearchFunc(e.Labels, 0, func(l event.Label, _ int) int {
			if l.Value != nil {
				return -1
			}
			return 0
		})
		e.Labels[i].Value = text
	})
	return append(all, key, value)
}()

func columnAt(path ...string) parquet.LeafColumn {
	column, _ := schema.Lookup(path...)
	return column
}

func scalarLeaf(f event.Field) leaf {
	column := columnAt(f.String())
	return leaf{
		field: f, index: column.ColumnIndex,
		write: func(dst []parquet.Value, e *event.Event) []parquet.Value {
			if value := valueOf(e, f); !value.IsNull() {
				return append(dst, value.Level(0, column.MaxDefinitionLevel, column.ColumnIndex))
			}
			return append(dst, parquet.NullValue().Level(0, 0, column.ColumnIndex))
		},
		read: func(e *event.Event, value parquet.Value) { setValue(e, f, value) },
	}
}

func labelLeaf(name string, part func(event.Label) []byte, add func(*event.Event, []byte)) leaf {
	index := columnAt(event.Metadata.String(), "key_value", name).ColumnIndex
	return leaf{
		field: event.Metadata, index: index,
		write: func(dst []parquet.Value, e *event.Event) []parquet.Value {
			if len(e.Labels) == 0 {
				return append(dst, parquet.NullValue().Level(0, 0, index))
			}
			for i, label := range e.Labels {
				dst = append(dst, textValue(part(label)).Level(min(i, 1), 1, index))
			}
			return dst
		},
		read: func(e *event.Event, value parquet.Value) { add(e, escaped(value)) },
	}
}

func valueOf(e *event.Event, f event.Field) parquet.Value {
	switch value := e.Values[f]; {
	case f == event.ID:
		return parquet.ByteArrayValue([]byte(e.ID.String()))
	case f == event.Timestamp:
		return parquet.Int64Value(int64(e.Timestamp))
	case f == event.Seq:
		return parquet.Int64Value(e.Seq)
	case f == event.ReceivedAt:
		return parquet.Int64Value(int64(e.ReceivedAt))
	case value == nil:
		return parquet.NullValue()
	case f.Type() == event.Integer:
		n, _ := strconv.ParseInt(string(value), 10, 64) // if it is none, the file will not read back
		return parquet.Int64Value(n)
	case f.Type() == event.JSON:
		return parquet.ByteArrayValue(value)
	default:
		return textValue(value)
	}
}

// setValue is the inverse of valueOf, for a value that is not null.
func setValue(e *event.Event, f event.Field, value parquet.Value) {
	switch {
	case f == event.ID && value.Kind() == parquet.FixedLenByteArray: // as the first release wrote it
		e.ID = uuid.UUID(value.ByteArray())
	case f == event.ID:
		e.ID, _ = uuid.ParseBytes(value.ByteArray()) // the file has been read back
	case f == event.Timestamp:
		e.Timestamp = event.Micros(value.Int64())
	case f == event.Seq:
		e.Seq = value.Int64()
	case f == event.ReceivedAt:
		e.ReceivedAt = event.Micros(value.Int64())
	case f.Type() == event.Integer:
		e.Values[f] = strconv.AppendInt(nil, value.Int64(), 10)
	case f.Type() == event.JSON:
		e.Values[f] = bytes.Clone(value.ByteArray())
	default:
		e.Values[f] = escaped(value)
	}
}

// textValue returns the text that an escaped string spells.
func textValue(text []byte) parquet.Value {
	if bytes.IndexByte(text, '\\') >= 0 {
		text, _ = jsontext.AppendUnquote(nil, `"`+string(text)+`"`)
	}
	return parquet.ByteArrayValue(text)
}

// escaped is the inverse of textValue.
func escaped(value parquet.Value) []byte { return event.Escape(string(value.ByteArray())) }
