package server

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// smallBody is how much of a body a request may hold without drawing on the budget.
const smallBody = 16 << 10

// receive reads the body, unless an earlier try of the handler has. One of unknown length counts as the
// largest until it has arrived.
func (x *exchange) receive(r *http.Request, limit int) error {
	if x.body != nil {
		return nil
	}
	x.timeout.Stop()
	defer x.timeout.Reset(x.front.settings.RequestTimeout)
	return x.ticket.Receive(r.Context(), func(reserve func(int) error) (size int, err error) {
		var body []byte
		if size = int(r.ContentLength); size < 0 {
			size = limit
			body, err = fill(make([]byte, 0, smallBody), x.paced(r, smallBody))
		}
		if err == nil && size > smallBody {
			if err := reserve(size); err != nil {
				return 0, err
			}
		}
		for reader := x.paced(r, size); err == nil && len(body) <= size; {
			room := size + 1 // to see the end
			if r.ContentLength < 0 {
				room = min(room, 4*len(body))
			}
			body, err = fill(append(make([]byte, 0, room), body...), reader)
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
		size = min(size, 1<<20)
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
