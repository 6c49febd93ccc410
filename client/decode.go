package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// decoder reads an answer token by token, because decoding by reflection would
// cost more than the rest of a walk. jsontext checks the syntax. The first
// error sticks, and turns later calls into no-ops. A null reads as absent.
type decoder struct {
	dec  *jsontext.Decoder
	data []byte
	err  error

	// The strings of one event are gathered in text, to share one allocation.
	text    []byte
	strings []gathered
	pairs   []span
}

// span is a part of decoder.text.
type span struct{ start, end int }

type gathered struct {
	span

	into *string
}

// decodeAll runs read over data, which must hold nothing after what it reads.
func decodeAll(data []byte, read func(*decoder)) error {
	d := &decoder{dec: jsontext.NewDecoder(bytes.NewBuffer(data), verbatim), data: data}
	read(d)
	if d.err == nil && len(bytes.TrimSpace(data[d.dec.InputOffset():])) > 0 {
		return errors.New("text follows the JSON value")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](d.err); ok {
		// The library's message quotes the text, which may be restricted.
		if errors.Is(syntax, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the JSON is cut short: %w", io.ErrUnexpectedEOF)
		}
		return fmt.Errorf("invalid JSON or UTF-8 at byte %d", syntax.ByteOffset+1)
	}
	return d.err
}

// fail names the place, and never the value, which may be restricted.
func (d *decoder) fail(what string) {
	if d.err == nil {
		d.err = fmt.Errorf("%.80s %s", cmp.Or(d.dec.StackPointer(), "the JSON"), what)
	}
}

// value returns the next value, or nil for a null or an error.
func (d *decoder) value() []byte {
	if d.err != nil {
		return nil
	}
	value, err := d.dec.ReadValue()
	if d.err = err; err != nil || value[0] == 'n' {
		return nil
	}
	return value
}

// enter reads the start of an object or array, and reports whether there is one.
func (d *decoder) enter(kind jsontext.Kind) bool {
	if d.err != nil {
		return false
	}
	token, err := d.dec.ReadToken()
	if d.err = err; err == nil && token.Kind() != kind && token.Kind() != 'n' {
		d.fail("does not begin with " + kind.String())
	}
	return d.err == nil && token.Kind() == kind
}

// more reports whether the object or array goes on, and otherwise reads its end.
func (d *decoder) more(end jsontext.Kind) bool {
	if d.err != nil {
		return false
	}
	if d.dec.PeekKind() != end {
		return true
	}
	_, d.err = d.dec.ReadToken()
	return false
}

// members yields the names of an object. The loop must read each one's value.
func (d *decoder) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if d.enter('{') {
			for d.more('}') && yield(d.unquoted()) {
			}
		}
	}
}

// unquoted returns the next string's text, which the caller must not keep.
func (d *decoder) unquoted() []byte {
	value := d.value()
	switch {
	case value == nil:
		return nil
	case value[0] != '"':
		d.fail("is not a string")
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	value, d.err = jsontext.AppendUnquote(nil, value)
	return value
}

func (d *decoder) integer() *int64 {
	value := d.value()
	if value == nil {
		return nil
	}
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		d.fail("is not an integer")
	}
	return &n
}

func (d *decoder) boolean() bool {
	value := d.value()
	if value != nil && value[0] != 't' && value[0] != 'f' {
		d.fail("is not true or false")
	}
	return value != nil && value[0] == 't'
}

func (d *decoder) time(into *time.Time) {
	if into.UnmarshalText(d.unquoted()) != nil {
		d.fail("is not an RFC 3339 time")
	}
}

func (d *decoder) uuid(into *uuid.UUID) {
	if into.UnmarshalText(d.unquoted()) != nil {
		d.fail("is not a UUID")
	}
}

// array reads an array of about size items. It returns nil only for a null or an error.
func array[T any](d *decoder, size int, item func(*decoder, *T)) []T {
	if !d.enter('[') {
		return nil
	}
	items := make([]T, 0, size)
	for d.more(']') {
		if len(items) == maxItems {
			d.fail("has too many items")
		}
		var zero T
		items = append(items, zero)
		item(d, &items[len(items)-1])
	}
	return items
}

// maxItems keeps a body of tiny items from decoding into gigabytes.
const maxItems = 10_000
