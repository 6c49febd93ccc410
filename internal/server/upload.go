package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

const (
	smallBody   = 16 << 10 // that a request may hold without drawing on a budget
	streamStart = 1 << 20  // after which a body of unknown length counts as the largest, until it has arrived
)

// receive reads the body, unless an earlier try of the handler has.
func (x *exchange) receive(r *http.Request, limit int) error {
	if x.body != nil {
		return nil
	}
	x.timeout.Stop()
	defer x.timeout.Reset(x.front.settings.RequestTimeout)
	return x.ticket.Receive(r.Context(), func() (_ int, err error) {
		var body []byte
		for _, stage := range x.stages(r, limit) {
			if err != nil || len(body) > limit {
				break
			}
			if stage.size > smallBody {
				if err := stage.reserve(r.Context(), stage.size); err != nil {
					return 0, err
				}
			}
			body, err = x.readPast(r, body, stage.size)
		}
		switch {
		case len(body) > limit:
			return 0, tooLarge(limit)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return 0, problem.New(problem.Unavailable, "the body arrived too slowly, so nothing was done; send it again, or less in each request")
		case !errors.Is(err, io.EOF):
			return 0, problem.New(problem.InvalidBody, "the body could not be read to its end; send it again")
		}
		x.body = body
		return cap(body), nil
	})
}

// A stage of an upload brings the body up to a size, in room that it has reserved.
type stage struct {
	size    int
	reserve func(context.Context, int) error
}

func (x *exchange) stages(r *http.Request, limit int) []stage {
	if r.ContentLength >= 0 {
		return []stage{{int(r.ContentLength), x.ticket.ReserveBody}}
	}
	return []stage{{size: smallBody}, {min(streamStart, limit), x.ticket.ReserveStream}, {limit, x.ticket.ReserveBody}}
}

// readPast adds to body until that is longer than size, or there is an error or io.EOF.
func (x *exchange) readPast(r *http.Request, body []byte, size int) (_ []byte, err error) {
	for reader := x.paced(r, size); err == nil && len(body) <= size; {
		room := size + 1
		if len(body) > 0 {
			room = min(room, 4*len(body))
		}
		body, err = fill(append(make([]byte, 0, room), body...), reader)
	}
	return body, err
}

// discardBody reads what is left of the body of a request that is refused for now. Most clients look for an
// answer only when they have sent everything, and would otherwise see a broken connection.
func (x *exchange) discardBody(r *http.Request) {
	if x.body == nil && r.ContentLength != 0 && r.Context().Err() == nil && (x.asked || r.Header.Get("Expect") == "") {
		_, _ = io.CopyN(io.Discard, x.paced(r, event.MaxBatchBytes), event.MaxBatchBytes) // the answer is the same
	}
}

// paced returns a reader of a body of some size. It fails unless each stall timeout brings a sixteenth of
// that, so the longer a client could keep memory from others, the sooner it is cut.
func (x *exchange) paced(r *http.Request, size int) io.Reader {
	if r.ContentLength > 0 {
		size = min(size, int(r.ContentLength))
	} else {
		size = min(size, streamStart)
	}
	return &pacedReader{x: x, body: r.Body, step: max(size/16, 1<<10)}
}

type pacedReader struct {
	x         *exchange
	body      io.Reader
	step, due int
}

func (p *pacedReader) Read(buf []byte) (int, error) {
	if p.due <= 0 {
		p.x.awaitBytes()
		p.x.asked, p.due = true, p.step
	}
	n, err := p.body.Read(buf)
	p.due -= n
	return n, err
}
