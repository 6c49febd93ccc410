package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Batch is the events that the records of a request's body became.
type Batch struct {
	Events  [][]byte
	Derived []bool // for each event: its id is a hash of its record
	Skipped int64  // the records that stand for no event, and the objects beside records in envelopes
}

// Convert reads a request's body as Import reads a file, and refuses all of it if one record is bad. It calls
// reserve with the size of the events as that grows. Its own errors are *problem.Error.
func Convert(ctx context.Context, body []byte, o Options, reserve func(size int) error) (Batch, error) {
	var fault error
	o.Rejects, o.Report = nil, func(err error) { fault = err }
	im, err := newImporter(o)
	if err != nil {
		return Batch{}, problem.New(problem.InvalidParameter, "%v", err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return Batch{}, problem.New(problem.InvalidBody, "the body is empty; send records as JSON, CSV or TSV")
	}
	c := &collector{reserve: reserve}
	im.sink = c
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	summary, err := im.run(ctx, []Input{{Name: "the body", body: body, open: open}})
	if bad, ok := errors.AsType[*client.RecordError](fault); ok {
		item := problem.Item{Index: int(summary.Records - 1), Detail: fmt.Sprintf("line %d: %v", bad.Origin.Line, bad.Err)}
		return Batch{}, problem.OfItems(cmp.Or(problem.CodeOf(bad.Err), problem.InvalidBody), []problem.Item{item})
	} else if fault != nil {
		return Batch{}, problem.New(problem.InvalidBody, "%v", fault)
	}
	b := Batch{Events: c.events, Skipped: summary.Records - summary.Stored + im.extraObjects}
	for _, s := range im.sent {
		b.Derived = append(b.Derived, s.derived)
	}
	return b, err
}

// A collector is the sink of Convert.
type collector struct {
	events  [][]byte
	size    int
	reserve func(int) error
}

func (c *collector) Write(eventJSON []byte, _ client.Origin) error {
	if c.size += len(eventJSON); len(c.events) == event.MaxBatchEvents || c.size > event.MaxBatchBytes {
		return problem.New(problem.TooLarge, "the records make more than %d events or %d MiB; send fewer in each request",
			event.MaxBatchEvents, event.MaxBatchBytes>>20)
	}
	if err := c.reserve(c.size); err != nil {
		return err
	}
	c.events = append(c.events, bytes.Clone(eventJSON))
	return nil
}

// Settled is always 0, as nothing is stored until all has been read.
func (c *collector) Settled() (int64, error) { return 0, nil }

func (c *collector) Flush() error { return nil }

func (c *collector) Close() (client.Totals, error) {
	return client.Totals{Accepted: int64(len(c.events))}, nil
}
