package pg

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// setPathForSession makes schema the search path of a connection that has its session to itself.
func setPathForSession(config *pgconn.Config, schema string) {
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, `SET search_path = `+pgx.Identifier{schema}.Sanitize()).Close()
	}
}

// setPathForEachTransaction makes schema the search path of each transaction of a connection to a pooler. The
// connection must not use named statements.
//
// A pooler's sessions are shared with other programs, so a setting there must end with its transaction, and
// PgBouncer refuses search_path as a parameter of the connection. So each request that begins a transaction is
// given one more statement on the wire, whose answer is taken out again. That costs no round trip.
//
// Two things are out of its reach: a statement that follows a COMMIT in the same batch, and VACUUM, which
// must be alone in its request. They have to name the schema.
func setPathForEachTransaction(config *pgconn.Config, schema string) {
	name := pgx.Identifier{schema}.Sanitize()
	setLocal := `SET LOCAL search_path = ` + name
	// SET LOCAL warns outside a transaction block, and a SELECT would take the snapshot of one too early.
	afterBegin, alone := extended(setLocal), extended(`SELECT pg_catalog.set_config('search_path', $$`+name+`$$, true)`)
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		c := &pathWire{r: bufio.NewReader(r), w: w, prefix: setLocal + "; ", afterBegin: afterBegin, alone: alone}
		return pgproto3.NewFrontend(c, c)
	}
}

// extended returns the messages that run a statement.
func extended(sql string) (messages []byte) {
	for _, m := range []pgproto3.FrontendMessage{&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{}} {
		messages, _ = m.Encode(messages) // which fails only for a gigabyte
	}
	return messages
}

// A message is its type, and then its length, which counts itself.
const headerSize = 5

func sizeOf(message []byte) int { return 1 + int(binary.BigEndian.Uint32(message[1:])) }

// The types of the messages that matter here.
const (
	msgQuery, msgParse, msgExecute  = 'Q', 'P', 'E'
	msgComplete, msgError, msgReady = 'C', 'E', 'Z'
	partsOfAnAnswer                 = "12DC" // ParseComplete, BindComplete, DataRow and CommandComplete
)

// A pathWire stands between pgx and its socket. It adds the statement that sets the search path, and hides its answer.
type pathWire struct {
	r                 *bufio.Reader
	w                 io.Writer
	prefix            string
	afterBegin, alone []byte

	idle   bool // the server is ready, and in no transaction
	added  int  // the place of the added statement among those not yet answered, from 1; or 0
	unread int  // bytes of the current message
	hidden bool // the current message answers the added statement
}

// Write is given whole messages.
func (c *pathWire) Write(p []byte) (int, error) {
	if len(p) <= headerSize || p[0] != msgQuery && p[0] != msgParse || !c.idle {
		return c.w.Write(p)
	}
	c.idle = false
	n, err := c.w.Write(c.withPath(p))
	return min(n, len(p)), err
}

func (c *pathWire) withPath(p []byte) []byte {
	body := p[headerSize:]
	if p[0] == msgQuery {
		if bytes.HasPrefix(body, []byte("VACUUM")) || bytes.HasPrefix(body, []byte("-- ping")) {
			return p
		}
		c.added = 1
		header := binary.BigEndian.AppendUint32([]byte{msgQuery}, uint32(sizeOf(p)-1+len(c.prefix)))
		return slices.Concat(header, []byte(c.prefix), body)
	}
	const begin = "\x00begin" // the statement has no name
	if len(body) >= len(begin) && bytes.EqualFold(body[:len(begin)], []byte(begin)) {
		for at := 0; at < len(p); at += sizeOf(p[at:]) {
			if end := at + sizeOf(p[at:]); p[at] == msgExecute {
				c.added = 2
				return slices.Concat(p[:end], c.afterBegin, p[end:])
			}
		}
	}
	c.added = 1
	return slices.Concat(c.alone, p)
}

// Read may be called again after a timeout.
func (c *pathWire) Read(p []byte) (int, error) {
	for c.unread == 0 || c.hidden {
		n, err := c.r.Discard(c.unread)
		if c.unread -= n; err == nil {
			err = c.next()
		}
		if err != nil {
			return 0, err
		}
	}
	n, err := c.r.Read(p[:min(len(p), c.unread)])
	c.unread -= n
	return n, err
}

// next looks at the message that is about to be read.
func (c *pathWire) next() error {
	header, err := c.r.Peek(headerSize)
	if err == nil && header[0] == msgReady {
		header, err = c.r.Peek(headerSize + 1)
	}
	if err != nil {
		return err
	}
	c.unread, c.hidden = sizeOf(header), c.added == 1 && bytes.IndexByte([]byte(partsOfAnAnswer), header[0]) >= 0
	switch header[0] {
	case msgComplete:
		c.added = max(c.added-1, 0)
	case msgError:
		c.added = 0
	case msgReady:
		c.idle = header[headerSize] == 'I'
	}
	return nil
}
