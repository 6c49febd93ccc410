package channel

import (
	"cmp"
	"context"
	"fmt"

	"github.com/auditapi/auditapi/internal/event"
)

// MaxBody is the most bytes in a request of several events. Splunk Cloud and nginx take no more by default.
const MaxBody = 1_000_000

const (
	usualBatch = 500
	maxBatch   = 10_000
	jsonType   = "application/json"
)

// A Format is how some kind of receiver takes events, and what it means by its answers.
type Format struct {
	Name  string
	Batch int // the most events in a request

	// AppendItem appends an event as a part of a body. It uses no field that the projection lacks.
	AppendItem func(dst []byte, e *event.Event, p event.Projection) []byte

	contentType          string
	open, between, close string // stand around and between a body's items
	maxBatch             int
	maxItem              int // if set, the receiver would take a larger one and cut it
	judge                func(a answer, events int) Result
}

var (
	standard = Format{
		Name: "standard", Batch: 1, maxBatch: maxBatch, contentType: jsonType, judge: halveIfRefused,
		AppendItem: func(dst []byte, e *event.Event, p event.Projection) []byte {
			dst = append(e.Timestamp.Append(append(dst, `{"type":"audit.event","timestamp":"`...)), `","data":`...)
			return append(e.AppendJSON(dst, p), '}')
		},
	}
	ndjson = Format{
		Name: "ndjson", Batch: usualBatch, maxBatch: maxBatch, contentType: "application/x-ndjson", between: "\n", close: "\n", judge: halveIfRefused,
		AppendItem: func(dst []byte, e *event.Event, p event.Projection) []byte { return e.AppendJSON(dst, p) },
	}
)

// ParseFormat returns the format of a name, for batches of some size. The zero of either is the default.
func ParseFormat(name string, batch int) (Format, error) {
	for _, f := range [...]Format{standard, ndjson, splunk, datadog, otlp} {
		if f.Name != cmp.Or(name, standard.Name) {
			continue
		}
		if f.Batch = cmp.Or(batch, f.Batch); f.Batch < 1 || f.Batch > f.maxBatch {
			return f, fmt.Errorf("batch must be from 1 to %d for the format %s", f.maxBatch, f.Name)
		}
		if f.Name == standard.Name && f.Batch > 1 {
			f.open, f.between, f.close = "[", ",", "]"
		}
		return f, nil
	}
	return Format{}, fmt.Errorf("format must be standard, ndjson, splunk, datadog or otlp, and not %.80q", name)
}

// Fit returns how many of some items the next request can carry, which is at least one.
func (f Format) Fit(items [][]byte) int {
	size := len(f.open) + len(f.close) - len(f.between)
	for i, item := range items {
		if size += len(f.between) + len(item); i == f.Batch || i > 0 && size > MaxBody {
			return i
		}
	}
	return len(items)
}

func (f Format) body(items [][]byte) []byte {
	if len(items) == 1 && f.open+f.close == "" {
		return items[0]
	}
	size := len(f.open) + len(f.close)
	for _, item := range items {
		size += len(f.between) + len(item)
	}
	body := append(append(make([]byte, 0, size), f.open...), items[0]...)
	for _, item := range items[1:] {
		body = append(append(body, f.between...), item...)
	}
	return append(body, f.close...)
}

// Stream posts items that [Format.Fit] one request, as the message with an id.
func (c Client) Stream(ctx context.Context, to Target, f Format, id string, items [][]byte) Result {
	if f.maxItem > 0 && len(items[0]) > f.maxItem {
		return Result{Failure: fmt.Sprintf("the event is larger than the %d bytes that %s keeps; send fewer fields", f.maxItem, f.Name), Final: true}
	}
	return f.judge(c.post(ctx, to, id, f.contentType, f.body(items)), len(items))
}

// halveIfRefused halves a batch that is refused, so that in the end only the events at fault are held back.
func halveIfRefused(a answer, events int) Result {
	if a.refused() && events > 1 {
		a.Parts = []Part{{Events: events / 2}, {Events: events - events/2}}
	}
	return a.Result
}

// valueOf returns a field of e, escaped for JSON, or nil unless the projection has it.
func valueOf(e *event.Event, p event.Projection, f event.Field) []byte {
	if !p.Fields.Has(f) {
		return nil
	}
	return e.Values[f]
}

func failed(e *event.Event, p event.Projection) bool {
	return string(valueOf(e, p, event.Outcome)) == "failure"
}
