package server

import (
	"bytes"
	"container/list"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/auditapi/auditapi/internal/metric"
)

// A door is a listener that bounds what connections cost before anyone has seen a key. When it is full it
// makes room, and so a crowd without keys cannot keep out a caller who has one.
type door struct {
	net.Listener
	limit int
	stall time.Duration

	mu   sync.Mutex
	all  list.List // of *conn, oldest first
	long list.List // those that are allowed a long header
}

// A header costs its bytes, and a place in a map for each line.
const (
	lineCost    = 128
	shortHeader = 32 << 10
	longHeader  = 2 << 20 // as a filter with many long values needs
	longHeaders = 16      // at a time
)

func newDoor(l net.Listener, s Settings) *door {
	return &door{Listener: l, limit: s.connections(), stall: s.StallTimeout}
}

type connKey struct{}

type conn struct {
	net.Conn
	door   *door
	keyed  atomic.Bool // a request on it had a valid key
	active atomic.Bool // one is past its header
	used   atomic.Bool // a byte has arrived
	header int         // the cost so far of the one that is arriving

	inAll, inLong *list.Element
}

func (d *door) Accept() (net.Conn, error) {
	accepted, err := d.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: accepted, door: d}
	d.enter(c, &d.all, &c.inAll, d.limit)
	return c, nil
}

// enter adds c to a room. If that is full it first cuts the oldest connection that has shown no key, as long
// as those fill a quarter of it, and otherwise the oldest that is between requests, or failing both c itself.
func (d *door) enter(c *conn, room *list.List, place **list.Element, limit int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if *place = room.PushBack(c); room.Len() <= limit {
		return
	}
	var stranger, idle *conn
	strangers := 0
	for e := room.Back(); e != nil; e = e.Prev() {
		if other, _ := e.Value.(*conn); !other.keyed.Load() {
			stranger, strangers = other, strangers+1
		} else if !other.active.Load() {
			idle = other
		}
	}
	if strangers > limit/4 || idle == nil {
		idle = stranger
	}
	if idle == nil {
		idle = c
	}
	metric.ConnectionsCut.Inc()
	idle.cut()
}

// cut closes c without a farewell, which could block. The caller holds the door's lock.
func (c *conn) cut() {
	leave(&c.door.all, &c.inAll)
	leave(&c.door.long, &c.inLong)
	raw := c.Conn
	if secure, ok := raw.(interface{ NetConn() net.Conn }); ok {
		raw = secure.NetConn()
	}
	_ = raw.Close()
}

func leave(room *list.List, place **list.Element) {
	if *place != nil {
		room.Remove(*place)
		*place = nil
	}
}

// track follows a connection from request to request.
func (d *door) track(nc net.Conn, state http.ConnState) {
	c, _ := nc.(*conn)
	c.active.Store(state == http.StateActive)
	switch {
	case state == http.StateClosed:
		d.mu.Lock()
		defer d.mu.Unlock()
		c.cut()
	case state == http.StateIdle && c.header > shortHeader:
		d.mu.Lock()
		defer d.mu.Unlock()
		leave(&d.long, &c.inLong)
		fallthrough
	case state == http.StateIdle:
		c.header = 0
	}
}

// closeUnused closes the connections that have sent nothing, for which a shutdown would otherwise wait.
func (d *door) closeUnused() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for e := d.all.Front(); e != nil; {
		c, _ := e.Value.(*conn)
		if e = e.Next(); !c.used.Load() {
			c.cut()
		}
	}
}

var errLongHeader = errors.New("the header has too many lines")

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n == 0 || c.active.Load() {
		return n, err
	}
	c.used.Store(true)
	before := c.header
	if c.header += n + lineCost*bytes.Count(p[:n], []byte{'\n'}); c.header > longHeader {
		return 0, errLongHeader
	} else if before <= shortHeader && c.header > shortHeader {
		c.door.enter(c, &c.door.long, &c.inLong, longHeaders)
	}
	return n, err
}

// writeStep is how much of an answer a client must take in each stall timeout.
const writeStep = 256 << 10

func (c *conn) Write(p []byte) (written int, err error) {
	for len(p) > written && err == nil {
		var n int
		_ = c.SetWriteDeadline(time.Now().Add(c.door.stall)) // if it is closed, Write says so
		n, err = c.Conn.Write(p[written:min(len(p), written+writeStep)])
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
