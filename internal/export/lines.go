package export

import (
	"bufio"
	"io"

	"github.com/auditapi/auditapi/client"
)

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
