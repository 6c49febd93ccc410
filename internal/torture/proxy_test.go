//go:build unix

package torture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// A cut is where a connection is dropped. The server cannot tell one from the other.
type cut string

const (
	beforeCommit cut = "before COMMIT" // PostgreSQL never gets it
	afterCommit  cut = "after COMMIT"  // PostgreSQL has committed, and its answer is lost
)

// A piece of SQL picks out the transactions of one kind.
const appending, announcing, merging = "INTO commits", "INTO report_starts", "'synchronous_commit', 'off'"

var otherWrites = []string{
	"INTO purge_traces", "UPDATE erasures", "UPDATE holds", merging,
	announcing, "INTO report_runs", "INTO report_pieces", "UPDATE report_runs",
}

// A proxy carries PostgreSQL's protocol, and cuts the connections that it has been told to.
type proxy struct {
	urls [2]string // one for each server
	seen *figures
	fail func(error)

	mu     sync.Mutex
	traps  map[string]cut // for the next transaction that has this SQL
	ambush *ambush        // for the next merge
}

// An ambush holds a merge up, once it has stored its new segment or else when it is about to commit.
type ambush struct {
	atCommit bool
	caught   chan int // the server's number
	over     chan struct{}
}

func startProxy(t *testing.T, databaseURL string, seen *figures, fail func(error)) *proxy {
	to, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{seen: seen, fail: fail, traps: map[string]cut{}}
	for i := range p.urls {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		p.urls[i] = fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", to.User, listener.Addr(), to.Database)
		go func() {
			for server, err := listener.Accept(); err == nil; server, err = listener.Accept() {
				go p.carry(i, server, to)
			}
		}()
	}
	return p
}

// waylay sets an ambush. Whoever does must close its over.
func (p *proxy) waylay(atCommit bool) *ambush {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ambush = &ambush{atCommit, make(chan int, 1), make(chan struct{})}
	return p.ambush
}

// holdUp is told of each statement of a merge, and reports whether an ambush has ended it.
func (p *proxy) holdUp(server int, commits bool) bool {
	p.mu.Lock()
	a := p.ambush
	if a == nil || a.atCommit != commits {
		p.mu.Unlock()
		return false
	}
	p.ambush = nil
	p.mu.Unlock()
	a.caught <- server
	<-a.over
	return true
}

func (p *proxy) arm(sql string, at cut) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps[sql] = at
}

func (p *proxy) disarm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.traps)
}

// spring uses up the trap, if there is one, for a transaction of these statements.
func (p *proxy) spring(statements []string) cut {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, statement := range statements {
		for sql, at := range p.traps {
			if strings.Contains(statement, sql) {
				delete(p.traps, sql)
				p.seen.add("commits cut that had "+sql, 1)
				return at
			}
		}
	}
	return ""
}

func (p *proxy) carry(number int, server net.Conn, to *pgconn.Config) {
	defer server.Close()
	network, address := pgconn.NetworkAddress(to.Host, to.Port)
	database, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer database.Close()
	if startup, err := readMessage(server, 0); err != nil {
		return
	} else if _, err := database.Write(startup); err != nil {
		return
	}

	var loseAnswer atomic.Bool
	go func() {
		defer server.Close()
		if forward(server, database, func(kind byte, body []byte) bool {
			return kind == 'C' && loseAnswer.Load() && string(body) == "COMMIT\x00"
		}) {
			p.seen.add("faults: cut "+string(afterCommit), 1)
		}
	}()
	s := session{prepared: map[string]string{}}
	if forward(database, server, func(kind byte, body []byte) bool {
		if bytes.Contains(body, []byte(secret)) {
			p.fail(errors.New("a restricted value went to the database in clear"))
		}
		committed := s.commits(kind, body)
		if isMerge(committed) && p.holdUp(number, true) || isMerge(s.transaction) && p.holdUp(number, false) {
			_ = database.Close() // which ends this copying too
			return false
		}
		at := p.spring(committed)
		if isMerge(committed) && at == "" {
			p.seen.add("merges", 1)
		}
		loseAnswer.CompareAndSwap(false, at == afterCommit)
		return at == beforeCommit
	}) {
		p.seen.add("faults: cut "+string(beforeCommit), 1)
	}
}

func isMerge(statements []string) bool {
	return slices.ContainsFunc(statements, func(sql string) bool { return strings.Contains(sql, merging) })
}

// A session follows what a server asks of PostgreSQL on one connection.
type session struct {
	prepared    map[string]string
	transaction []string
}

// commits returns the statements of the transaction that a message commits, if it commits one.
func (s *session) commits(kind byte, body []byte) (statements []string) {
	first, rest, _ := bytes.Cut(body, []byte{0})
	second, _, _ := bytes.Cut(rest, []byte{0})
	var sql string
	switch kind {
	case 'P': // Parse: a name and its SQL
		s.prepared[string(first)] = string(second)
	case 'B': // Bind: a portal and a statement's name
		sql = s.prepared[string(second)]
	case 'Q':
		sql = string(first)
	}
	switch {
	case strings.EqualFold(sql, "COMMIT"):
		statements, s.transaction = s.transaction, nil
	case strings.EqualFold(sql, "ROLLBACK"):
		s.transaction = nil
	case strings.HasPrefix(sql, "BEGIN"):
		s.transaction = []string{sql}
	case sql != "" && s.transaction != nil:
		s.transaction = append(s.transaction, sql)
	}
	return statements
}

// forward copies messages until a side closes, or up to the first that is to be cut, and reports the latter.
func forward(to io.Writer, from io.Reader, cuts func(kind byte, body []byte) bool) bool {
	in, out := bufio.NewReaderSize(from, 32<<10), bufio.NewWriterSize(to, 32<<10)
	defer func() { _ = out.Flush() }()
	for {
		message, err := readMessage(in, 1)
		if err != nil {
			return false
		}
		if cuts(message[0], message[5:]) {
			return true
		}
		if _, err := out.Write(message); err != nil || in.Buffered() == 0 && out.Flush() != nil {
			return false
		}
	}
}

// readMessage returns a whole message, whose length comes after so many bytes of type.
func readMessage(in io.Reader, typeBytes int) ([]byte, error) {
	head := make([]byte, typeBytes+4)
	if _, err := io.ReadFull(in, head); err != nil {
		return nil, err
	}
	message := make([]byte, typeBytes+int(binary.BigEndian.Uint32(head[typeBytes:])))
	_, err := io.ReadFull(in, message[copy(message, head):])
	return message, err
}
