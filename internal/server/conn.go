package server

import (
	"bytes"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// A conn is a connection that has come through a listener.
type conn struct {
	net.Conn
	listener *listener
	number   uint64
	header   int // what the current request's has cost so far

	used   atomic.Bool // a byte has arrived
	keyed  atomic.Bool // a request has had a valid key
	active atomic.Bool // one is past its header
}

type connKey struct{}

// A header costs its bytes, and a place in a map for each line.
const (
	lineCost    = 128
	shortHeader = 16 << 10
	longHeader  = 2 << 20 // a filter with many long values needs a good part of this
)

var errLongHeader = errors.New("the header has too many lines")

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n == 0 || c.active.Load() {
		return n, err
	}
	c.used.Store(true)
	lines, _, _ := bytes.Cut(p[:n], []byte("\r\n\r\n"))
	if c.header += len(lines) + lineCost*bytes.Count(lines, []byte{'\n'}); c.header > longHeader {
		return 0, errLongHeader
	} else if c.header > shortHeader {
		c.listener.take(&c.listener.longHeaders, c, c.header)
	}
	return n, err
}

// Write fails unless each stall timeout takes 256 KiB, and a sixteenth of p, which holds memory that others may need.
func (c *conn) Write(p []byte) (written int, err error) {
	for step := max(256<<10, len(p)/16); len(p) > written && err == nil; {
		var n int
		_ = c.SetWriteDeadline(time.Now().Add(c.listener.settings.StallTimeout)) // if it is closed, Write says so
		n, err = c.Conn.Write(p[written:min(len(p), written+step)])
		written += n
	}
	return written, err
}

// CloseWrite lets net/http end an early answer so that the client can still read it.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
