package export

import (
	"io"

	"github.com/auditapi/auditapi/internal/event"
)

// A Writer writes a whole file of events.
type Writer struct {
	out     io.Writer
	enc     *Encoder
	written int64
	indexes [][]byte
	err     error
}

// NewWriter starts a file.
func NewWriter(out io.Writer, f Format, p event.Projection) *Writer {
	w := &Writer{out: out, enc: ForEvents(f, p)}
	w.put(w.enc.Head(), nil)
	return w
}

// Write adds an event, which must not be sealed. It keeps nothing of e.
func (w *Writer) Write(e *event.Event) error {
	if w.enc.Event(e); w.enc.Room() <= 0 {
		w.cut()
	}
	return w.err
}

// Close ends the file.
func (w *Writer) Close() error {
	w.cut()
	w.put(w.enc.Tail(w.indexes))
	return w.err
}

func (w *Writer) cut() {
	piece, err := w.enc.Cut(w.written)
	if w.put(piece.Data, err); piece.Index != nil {
		w.indexes = append(w.indexes, piece.Index)
	}
}

// put writes data, unless making it or anything before it has failed.
func (w *Writer) put(data []byte, err error) {
	if w.err == nil {
		w.err = err
	}
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.written += int64(len(data))
	}
}
