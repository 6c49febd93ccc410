package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/auditapi/auditapi/internal/source/feed"
)

// missingPublication is the SQLSTATE of the mere warning with which PostgreSQL 18 passes over changes that have none.
const missingPublication = "55000"

// A stream is one replication connection.
type stream struct {
	decoder
	position
	conn *pgconn.PgConn

	watchAt time.Time
	faults  map[Fault]bool // of which notice has been given
}

func (s *Source) follow(ctx context.Context, catalog *pgx.Conn, f *feed.Feed) error {
	st, tables, err := s.check(ctx, catalog)
	if err != nil {
		return err
	}
	config := s.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	if catalog.PgConn().ParameterStatus("server_encoding") == "SQL_ASCII" { // It would stop for ever at a byte that is not UTF-8.
		config.RuntimeParams["client_encoding"] = "SQL_ASCII"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return classify(err)
	}
	defer conn.Close(ctx)
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return classify(err)
	}
	if st.staysBehind { // as one that was made before PostgreSQL 17, or by an earlier release
		if err := conn.Exec(ctx, `ALTER_REPLICATION_SLOT "`+s.slot+`" (FAILOVER)`).Close(); err != nil {
			return classify(fmt.Errorf("make %s a failover slot: %w", s.slot, err))
		}
	}
	err = pglogrepl.StartReplication(ctx, conn, `"`+s.slot+`"`, 0, pglogrepl.StartReplicationOptions{
		Mode:       pglogrepl.LogicalReplication,
		PluginArgs: []string{"proto_version '1'", `publication_names '"` + s.slot + `"'`, "messages 'true'"},
	})
	if err != nil {
		return classify(fmt.Errorf("read the slot %s: %w", s.slot, err))
	}
	d := decoder{feed: f, catalog: catalog, system: system, slot: s.slot, relations: map[uint32]*relation{}, domains: map[uint32]spelling{}}
	changes := &stream{decoder: d, conn: conn}
	if err := changes.locate(ctx); err != nil {
		return err
	}
	f.Log.InfoContext(ctx, "consuming", "database", system.DBName, "slot", s.slot, "from", changes.told, "tables", len(tables))
	return changes.run(ctx)
}

// check returns the tables, or why they cannot be followed.
func (s *Source) check(ctx context.Context, catalog *pgx.Conn) (state, []Table, error) {
	st, err := s.inspect(ctx, catalog)
	if err != nil {
		return st, nil, classify(err)
	}
	switch refusal := st.unfit(s.slot); {
	case refusal != nil || st.lost(): // An upgrade of PostgreSQL may cause either, and break tables besides.
		faults, err := faultsOf(ctx, catalog, s.slot)
		return st, nil, errors.Join(unwritable(faults), cmp.Or(refusal, s.lossError(st)), err)
	case !st.slotted:
		return st, nil, fmt.Errorf("the source has no slot %s; if it never had, run auditapi consume postgres setup TABLE", s.slot)
	}
	tables, err := s.tables(ctx, catalog)
	if err != nil {
		return st, nil, classify(err)
	}
	return st, tables, refuseOwn(tables)
}

func (s *stream) run(ctx context.Context) error {
	for !s.feed.Stopping() {
		if time.Now().After(s.watchAt) {
			if err := s.watch(ctx); err != nil {
				return err
			}
		}
		if err := s.readFor(ctx, feed.Tick); err != nil {
			return err
		}
		if err := s.feed.Settle(); err != nil {
			return err
		}
		if err := s.report(ctx, false); err != nil {
			return err
		}
	}
	if err := s.feed.Flush(); err != nil {
		return err
	}
	return s.report(ctx, true)
}

// readFor uses a deadline where a context would cost more than most messages do.
func (s *stream) readFor(ctx context.Context, d time.Duration) error {
	deadline := time.Now().Add(d)
	if err := s.conn.Conn().SetReadDeadline(deadline); err != nil {
		return feed.Passing(err)
	}
	for time.Now().Before(deadline) {
		message, err := s.conn.ReceiveMessage(context.Background())
		if pgconn.Timeout(err) {
			return nil
		} else if err != nil {
			return classify(err)
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			if err := s.take(ctx, m.Data); err != nil {
				return err
			}
		case *pgproto3.ErrorResponse:
			return classify(pgconn.ErrorResponseToPgError(m))
		case *pgproto3.NoticeResponse:
			if m.Code == missingPublication {
				return fmt.Errorf("%s; changes are being lost, so run auditapi consume postgres setup --accept-gap", m.Message)
			}
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return feed.Passing(errors.New("the source has ended the stream"))
		}
	}
	return nil
}

func (s *stream) take(ctx context.Context, data []byte) error {
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if alive.ReplyRequested {
			s.toldAt = time.Time{}
		}
		if s.txn == nil { // All before this position has been sent, so idle tables keep no WAL.
			s.advance(alive.ServerWALEnd)
		}
		return err
	}
	wal, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return err
	}
	message, err := pglogrepl.Parse(wal.WALData)
	if err != nil {
		return err
	}
	switch m := message.(type) {
	case *pglogrepl.CommitMessage:
		s.txn = nil
		s.advance(m.TransactionEndLSN)
	case *pglogrepl.LogicalDecodingMessage:
		if m.Prefix == voucherPrefix {
			s.takeVoucher(m.Content)
		}
	}
	return s.decode(ctx, message)
}
