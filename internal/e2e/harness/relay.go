package harness

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// A Relay is one address for a server that a test restarts or replaces, on a link that the test can cut.
type Relay struct {
	URL string

	mu     sync.Mutex
	target string
	link   context.Context
	cut    context.CancelFunc
}

// NewRelay returns a relay that leads nowhere: it hangs up on every connection.
func NewRelay(t testing.TB) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{URL: "http://" + listener.Addr().String()}
	r.link, r.cut = context.WithCancel(context.Background())
	t.Cleanup(func() {
		_ = listener.Close()
		r.LeadTo(nil)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.carry(conn)
		}
	}()
	return r
}

// LeadTo cuts every connection, and takes new ones to a server, or with nil nowhere.
func (r *Relay) LeadTo(server *Server) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut()
	r.link, r.cut = context.WithCancel(context.Background())
	if r.target = ""; server != nil {
		r.target = strings.TrimPrefix(server.URL, "http://")
	}
}

// Client is [Server.Client] by way of the relay.
func (r *Relay) Client(t testing.TB, key string) Client {
	return Client{t: t, ctx: t.Context(), url: r.URL, key: key}
}

func (r *Relay) carry(from net.Conn) {
	defer from.Close()
	r.mu.Lock()
	target, link := r.target, r.link
	r.mu.Unlock()
	if target == "" {
		return
	}
	to, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer to.Close()
	ended, end := context.WithCancel(link)
	defer end()
	for _, way := range [][2]net.Conn{{to, from}, {from, to}} {
		go func() {
			_, _ = io.Copy(way[0], way[1]) // either end sees how it went
			end()
		}()
	}
	<-ended.Done()
}
