package server

import (
	"net"
	"net/http"
	"sync"

	"github.com/auditapi/auditapi/internal/metric"
)

// A listener bounds what connections cost before anyone has seen a key. When it is full it
// makes room, and so a crowd without keys cannot keep out a caller who has one.
type listener struct {
	net.Listener
	settings Settings
	accepted uint64

	mu          sync.Mutex
	open        room // in which each connection counts once
	longHeaders room // in which they count by what their headers cost
}

type room struct {
	size, used int
	members    map[*conn]int
}

func newListener(l net.Listener, s Settings) *listener {
	return &listener{
		Listener: l, settings: s,
		open:        room{size: s.connections(), members: map[*conn]int{}},
		longHeaders: room{size: s.Memory / 16, members: map[*conn]int{}},
	}
}

func (d *listener) Accept() (net.Conn, error) {
	socket, err := d.Listener.Accept()
	if err != nil {
		return nil, err
	}
	d.accepted++
	c := &conn{Conn: socket, listener: d, number: d.accepted}
	d.take(&d.open, c, 1)
	return c, nil
}

// take gives c so much of a room, and cuts connections until that is not overfull.
func (d *listener) take(r *room, c *conn, amount int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for r.set(c, amount); r.used > r.size; {
		metric.ConnectionsCut.Inc()
		d.cut(r.leastMissed(c))
	}
}

func (r *room) set(c *conn, amount int) {
	r.used += amount - r.members[c]
	if r.members[c] = amount; amount == 0 {
		delete(r.members, c)
	}
}

// leastMissed returns the oldest connection that has shown no key, as long as those fill a quarter of the
// room, which gives each time to show one. Otherwise it is the oldest with no request in progress.
func (r *room) leastMissed(newest *conn) *conn {
	stranger, idle, strangers := newest, newest, 0
	for c, amount := range r.members {
		keyed := c.keyed.Load()
		if !keyed {
			strangers += amount
		}
		if !keyed && (stranger == newest || c.number < stranger.number) && c != newest {
			stranger = c
		}
		if keyed && !c.active.Load() && c.number < idle.number {
			idle = c
		}
	}
	if strangers > r.size/4 || idle == newest {
		return stranger
	}
	return idle
}

// cut closes c without a farewell, which could block. The caller holds the lock.
func (d *listener) cut(c *conn) {
	d.open.set(c, 0)
	d.longHeaders.set(c, 0)
	socket := c.Conn
	if secure, ok := socket.(interface{ NetConn() net.Conn }); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close()
}

// track follows a connection from request to request.
func (d *listener) track(socket net.Conn, state http.ConnState) {
	c, _ := socket.(*conn)
	c.active.Store(state == http.StateActive)
	switch state {
	case http.StateIdle:
		if c.header > shortHeader {
			d.take(&d.longHeaders, c, 0)
		}
		c.header = 0
	case http.StateClosed:
		d.mu.Lock()
		defer d.mu.Unlock()
		d.cut(c)
	}
}

// closeUnused closes the connections that have sent nothing, for which a shutdown would otherwise wait.
func (d *listener) closeUnused() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for c := range d.open.members {
		if !c.used.Load() {
			d.cut(c)
		}
	}
}
