package files

import (
	"bufio"
	"io"

	"github.com/auditapi/auditapi/client"
)

// A printer is the sink of a preview.
type printer struct {
	out    *bufio.Writer
	totals client.Totals
}

func newPrinter(w io.Writer) *printer { return &printer{out: bufio.NewWriterSize(w, 64<<10)} }

func (p *printer) Write(eventJSON []byte, _ client.Origin) error {
	p.totals.Accepted++
	_, _ = p.out.Write(eventJSON) // The writer keeps its first error for the next call.
	return p.out.WriteByte('\n')
}

func (p *printer) Settled() (int64, error) { return p.totals.Accepted, nil }

func (p *printer) Flush() error { return p.out.Flush() }

func (p *printer) Close() (client.Totals, error) { return p.totals, p.Flush() }
