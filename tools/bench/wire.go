package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// maxIdle is well below the time for which any contender keeps an unused connection open.
const maxIdle = time.Second

// A wire sends ready-made HTTP requests to one server over kept-alive connections. It stands in for
// http.Client, whose goroutines and encoding would take a large share of the processor from the servers.
type wire struct {
	base *url.URL
	idle chan *connection
}

type connection struct {
	net.Conn
	in   *bufio.Reader
	used time.Time
}

// A decoder turns a successful response into an answer.
type decoder func(header http.Header, body []byte) (answer, error)

func newWire(base string) (*wire, error) {
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" || u.Port() == "" {
		return nil, fmt.Errorf("%q is not of the form http://HOST:PORT[/PATH]", base)
	}
	return &wire{u, make(chan *connection, singleClients)}, nil
}

// prepare encodes a request for path, which may have a query. With a body it is a POST.
func (w *wire) prepare(path string, header http.Header, body []byte, parse decoder) (call, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(context.Background(), method, w.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	encoded := bytes.NewBuffer(make([]byte, 0, len(path)+len(body)+256))
	if err := request.Write(encoded); err != nil {
		return nil, err
	}
	return func(ctx context.Context, decode bool) (answer, error) {
		decode = decode && parse != nil
		header, body, err := w.exchange(ctx, encoded.Bytes(), decode)
		if err != nil || !decode {
			return answer{}, err
		}
		return parse(header, body)
	}, nil
}

// get returns the body of one response, untimed.
func (w *wire) get(ctx context.Context, path string) ([]byte, error) {
	do, err := w.prepare(path, nil, nil, keepBody)
	if err != nil {
		return nil, err
	}
	got, err := do(ctx, true)
	return got.Body, err
}

func keepBody(_ http.Header, body []byte) (answer, error) { return answer{Body: body}, nil }

func (w *wire) exchange(ctx context.Context, request []byte, keep bool) (http.Header, []byte, error) {
	conn, err := w.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	header, body, reusable, err := conn.exchange(request, keep)
	if stop() && reusable && err == nil {
		w.release(conn)
		return header, body, nil
	}
	_ = conn.Close()
	return header, body, errors.Join(context.Cause(ctx), err)
}

func (c *connection) exchange(request []byte, keep bool) (header http.Header, body []byte, reusable bool, err error) {
	if _, err := c.Write(request); err != nil {
		return nil, nil, false, err
	}
	if !keep {
		if size, ok := c.plainSuccess(); ok {
			_, err := c.in.Discard(size)
			return nil, nil, true, err
		}
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, nil, false, err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }() // reads whatever is left, and drops it
	failed := response.StatusCode >= http.StatusMultipleChoices
	if keep || failed || response.Close {
		body, err = io.ReadAll(response.Body)
	}
	if failed {
		err = fmt.Errorf("%s: %.300s", response.Status, bytes.TrimSpace(body))
	}
	return response.Header, body, !response.Close, err
}

// plainSuccess returns the size of the response that is arriving, if it is a success that gives its length and
// leaves the connection open. Such a response can be dropped unparsed. It consumes nothing.
func (c *connection) plainSuccess() (size int, ok bool) {
	if _, err := c.in.Peek(1); err != nil {
		return 0, false
	}
	arrived, _ := c.in.Peek(c.in.Buffered())
	end := bytes.Index(arrived, []byte("\r\n\r\n"))
	head := arrived[:max(end, 0)]
	if !bytes.HasPrefix(head, []byte("HTTP/1.1 2")) || bytes.Contains(head, []byte("\r\nConnection: close")) {
		return 0, false
	}
	_, rest, _ := bytes.Cut(head, []byte("\r\nContent-Length: "))
	digits, _, _ := bytes.Cut(rest, []byte("\r"))
	length, err := strconv.Atoi(string(digits))
	return end + len("\r\n\r\n") + length, err == nil
}

func (w *wire) connect(ctx context.Context) (*connection, error) {
	for {
		select {
		case conn := <-w.idle:
			if time.Since(conn.used) < maxIdle {
				return conn, nil
			}
			_ = conn.Close()
		default:
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", w.base.Host)
			if err != nil {
				return nil, err
			}
			return &connection{Conn: conn, in: bufio.NewReaderSize(conn, 256<<10)}, nil
		}
	}
}

// close ends the idle connections, for which a server that is told to stop might wait.
func (w *wire) close() {
	for len(w.idle) > 0 {
		_ = (<-w.idle).Close()
	}
}

func (w *wire) release(conn *connection) {
	conn.used = time.Now()
	select {
	case w.idle <- conn:
	default:
		_ = conn.Close()
	}
}
