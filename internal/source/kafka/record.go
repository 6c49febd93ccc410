package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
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
	at := source.Place{Name: fmt.Sprint(m.topics[it.Topic].name, " ", it.Partition, it.Offset, it.element, ms)}
	if ms > 0 && ms < int64(event.MaxTime/1000) {
		at.Time = it.Timestamp
	}
	return at
}

func (m *member) write(r *kgo.Record) error {
	switch {
	case r.Attrs.IsControl():
		return nil
	case m.clean >= source.TrustAfter && m.mapper.MayBeVerbatim(r.Value) && header(r, specVersion) == nil:
		return m.feed.Write(r.Value, func([]byte, error) error {
			m.clean = 0
			return m.mapAndWrite(item{Record: r, value: r.Value})
		})
	case r.Value == nil && header(r, specVersion) == nil:
		return m.tombstone(item{Record: r})
	}
	return m.mapAndWrite(item{Record: r, value: r.Value})
}

func (m *member) mapAndWrite(it item) error {
	text := it.decoded()
	e, err := m.mapper.MapAt(text, m.place(it))
	if m.clean++; !e.Verbatim {
		m.clean = 0
	}
	if _, skip := errors.AsType[source.Skip](err); skip {
		m.feed.Skipped()
		return nil
	} else if err != nil {
		return m.writeElements(it, text, err)
	}
	derived := e.Derived
	return m.feed.Write(e.JSON, func(event []byte, cause error) error {
		if derived && errors.Is(cause, client.ErrConflict) || m.DeadLetters == "" && errors.Is(cause, client.ErrForbidden) {
			return m.feed.Made(event, cause)
		}
		return m.reject(it, cause)
	})
}

// writeElements writes each record of a list, as import would. Anything else is rejected for cause.
func (m *member) writeElements(it item, text []byte, cause error) error {
	if !utf8.Valid(text) {
		return m.reject(it, errors.New("the value is not JSON in UTF-8"))
	} else if it.element > 0 || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return m.reject(it, cause)
	}
	list := gjson.ParseBytes(text)
	if list.IsObject() && !m.mapper.IsRecord(text) {
		list = list.Get("[Records,items].0")
	}
	if !list.Get("0").IsObject() || !list.IsArray() {
		return m.reject(it, cause)
	}
	for _, element := range list.ForEach {
		it.value, it.element = []byte(element.Raw), it.element+1
		if err := m.mapAndWrite(it); err != nil {
			return err
		}
	}
	return nil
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
	value := bytes.TrimPrefix(it.value, []byte("\ufeff"))
	if len(value) > 5 && value[0] == 0 && value[5] == '{' { // A schema registry's number comes first.
		value = value[5:]
	}
	if it.element > 0 || header(it.Record, specVersion) == nil {
		return bytes.TrimSpace(value)
	}
	text := []byte("{")
	for _, h := range it.Headers {
		if name, ok := strings.CutPrefix(h.Key, "ce_"); ok || h.Key == "content-type" {
			text = append(feed.Bytes(strings.Replace(name, "content-type", "datacontenttype", 1)).AppendJSON(text), ':')
			text = append(feed.Bytes(h.Value).AppendJSON(text), ',')
		}
	}
	if text = append(text, `"data":`...); jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true)) {
		return append(append(text, value...), '}')
	}
	return append(feed.Bytes(it.value).AppendJSON(text), '}')
}

func header(r *kgo.Record, key string) []byte {
	for _, h := range r.Headers {
		if h.Key == key {
			return h.Value
		}
	}
	return nil
}
