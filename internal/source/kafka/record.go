package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// An item is the value of a record, or one element of a value that is a list.
type item struct {
	*kgo.Record
	value   []byte
	element int // from 1
}

func (it item) String() string {
	return fmt.Sprintf("%s/%d@%d", it.Topic, it.Partition, it.Offset)
}

// place includes the record's time, as a partition that has lost its end hands out offsets again.
func (m *member) place(it item) source.Place {
	ms := it.Timestamp.UnixMilli()
	at := source.Place{Name: fmt.Sprint(m.topics[it.Topic].name, " ", it.Partition, it.Offset, it.element, ms), Key: withoutPrefix(it.Key)}
	if ms > 0 && ms < int64(event.MaxTime/1000) {
		at.Time = it.Timestamp
	}
	return at
}

func (m *member) write(r *kgo.Record) error {
	switch {
	case r.Attrs.IsControl():
		return nil
	case m.clean >= source.TrustAfter && m.mapper.MayBeVerbatim(r.Value) && header(r, specVersion) == nil && m.mapper.IsJSON(r.Value):
		return m.feed.Write(r.Value, func([]byte, error) error {
			m.clean = 0
			return m.mapAndWrite(item{Record: r, value: r.Value})
		})
	case r.Value == nil && header(r, specVersion) == nil:
		return m.tombstone(item{Record: r})
	}
	return m.mapAndWrite(item{Record: r, value: r.Value})
}

// mapAndWrite writes each record that an item's value holds, as import would.
func (m *member) mapAndWrite(it item) error {
	text := it.decoded()
	if !utf8.Valid(text) {
		return m.reject(it, errors.New("the value is not JSON in UTF-8"))
	}
	for i, r := range m.mapper.Open(text) {
		if it.element = 0; r.InList {
			it.value, it.element = r.JSON(), i+1
		}
		if err := m.writeRecord(r, it); err != nil {
			return err
		}
	}
	for _, extra := range m.mapper.Extras() {
		if extra.HasObject {
			m.feed.Skipped()
		}
	}
	return nil
}

func (m *member) writeRecord(r source.Record, it item) error {
	e, err := m.mapper.Map(r, m.place(it))
	if m.clean++; !e.Verbatim {
		m.clean = 0
	}
	if _, skip := errors.AsType[source.Skip](err); skip {
		m.feed.Skipped()
		return nil
	} else if err != nil {
		return m.reject(it, err)
	}
	return m.writeEvent(e, it)
}

func (m *member) writeEvent(e source.Event, it item) error {
	derived, asWritten := e.Derived, e.AsWritten
	return m.feed.Write(e.JSON, func(event []byte, cause error) error {
		switch isConflict := errors.Is(cause, client.ErrConflict); {
		case isConflict && asWritten != nil:
			return m.writeEvent(source.Event{JSON: asWritten}, it)
		case isConflict && derived, m.DeadLetters == "" && errors.Is(cause, client.ErrForbidden):
			return m.feed.Made(event, cause)
		}
		return m.reject(it, cause)
	})
}

// tombstone stores that a key was deleted. Debezium has said so in the record before.
func (m *member) tombstone(it item) error {
	if m.Format == "debezium" {
		m.feed.Skipped()
		return nil
	}
	at := m.place(it)
	if at.Time.IsZero() {
		at.Time = time.Now()
	}
	e := feed.Notice("tombstone", at.Name+string(it.Key), at.Time)
	e.Set(event.Outcome, "success")
	e.SetJSON(event.Raw, it.contents())
	return m.put(e, it)
}

// put writes a notice about an item.
func (m *member) put(e feed.Event, it item) error {
	partition{it.Topic, it.Partition}.describe(&e, map[string]any{"offset": it.Offset})
	return m.feed.Put(e)
}

func (it item) contents() map[string]any {
	headers := make([][2]feed.Bytes, len(it.Headers))
	for i, h := range it.Headers {
		headers[i] = [2]feed.Bytes{feed.Bytes(h.Key), h.Value}
	}
	return map[string]any{"key": feed.Bytes(it.Key), "value": feed.Bytes(it.value), "headers": headers}
}

// specVersion is the header of a CloudEvent in binary mode, whose attributes are headers and whose value is its data.
const specVersion = "ce_specversion"

// decoded returns the JSON that an item stands for, if it is in order.
func (it item) decoded() []byte {
	value := withoutPrefix(it.value)
	if header(it.Record, specVersion) == nil {
		return bytes.TrimSpace(value)
	}
	var attributes []source.Attribute
	for _, h := range it.Headers {
		if name, ok := strings.CutPrefix(h.Key, "ce_"); ok || h.Key == "content-type" {
			attributes = append(attributes, source.Attribute{Name: strings.Replace(name, "content-type", "datacontenttype", 1), Value: h.Value})
		}
	}
	if !jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true)) {
		value = it.value
	}
	return source.CloudEvent(attributes, value)
}

// withoutPrefix takes a byte-order mark, or a schema registry's number, off a key or a value.
func withoutPrefix(text []byte) []byte {
	if text = bytes.TrimPrefix(text, []byte("\ufeff")); len(text) > 5 && text[0] == 0 && text[5] == '{' {
		return text[5:]
	}
	return text
}

func header(r *kgo.Record, key string) []byte {
	for _, h := range r.Headers {
		if h.Key == key {
			return h.Value
		}
	}
	return nil
}
