package export

import (
	"bufio"
	"context"
	"io"

	"github.com/auditapi/auditapi/client"
)

// Walk writes every event of the read to w, one a line, and tells progress how far it is after each page.
// After an error, w holds whole lines but not all of them.
func Walk(ctx context.Context, w io.Writer, read client.CompletenessRead[client.RawEvent], progress func(done, total int64)) (client.Receipt, error) {
	lines := NewLines(w)
	return read.Batches(ctx, client.Position{}, func(events []client.RawEvent, next client.Position) error {
		progress(next.Delivered(), next.Total())
		return lines.Write(events)
	})
}

// Lines writes events as NDJSON.
type Lines struct{ out *bufio.Writer }

// NewLines returns a Lines that writes to w.
func NewLines(w io.Writer) Lines { return Lines{bufio.NewWriterSize(w, 256<<10)} }

// Write holds nothing back when it returns.
func (l Lines) Write(events []client.RawEvent) error {
	for _, e := range events {
		_, _ = l.out.Write(e.JSON) // The writer keeps its first error for Flush.
		_ = l.out.WriteByte('\n')
	}
	return l.out.Flush()
}
