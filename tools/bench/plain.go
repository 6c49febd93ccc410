package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The peers' tables: the one that is loaded, and the one for ingest into an empty table.
const (
	loadedTable = "events"
	emptyTable  = "events_empty"
)

// plain is one flat, well-indexed PostgreSQL table, read with prepared statements and written with binary COPY.
type plain struct {
	database
	pool  *pgxpool.Pool
	table string
}

func openPlain(ctx context.Context, db database) (plain, error) {
	if err := db.create(ctx); err != nil {
		return plain{}, err
	}
	config, err := pgxpool.ParseConfig(db.url())
	if err != nil {
		return plain{}, err
	}
	config.MaxConns = singleClients
	pool, err := pgxpool.NewWithConfig(ctx, config)
	return plain{db, pool, loadedTable}, err
}

func (plain) name() string                 { return nameSQL }
func (plain) batchSize() int               { return 10_000 }
func (plain) settle(context.Context) error { return nil }

func (p plain) reset(ctx context.Context) error {
	if p.table == loadedTable {
		if err := p.setLabel(ctx, ""); err != nil {
			return err
		}
	}
	statements := []string{
		"DROP TABLE IF EXISTS " + p.table,
		"CREATE TABLE " + p.table + " (" + definitions(func(t columnType) string { return t.postgres }) + ")",
	}
	for _, key := range []string{
		"timestamp, id", "entity_id, timestamp", "actor_id, timestamp", "activity_status, timestamp",
		"parent_flow_correlation_id", "target_flow_correlation_id",
	} {
		statements = append(statements, "CREATE INDEX ON "+p.table+" ("+key+")")
	}
	return execute(ctx, p.url(), append(statements, "NOTIFY pgrst, 'reload schema'")...)
}

func (p plain) seal(ctx context.Context, label string) error {
	if err := execute(ctx, p.url(), "VACUUM ANALYZE "+p.table); err != nil {
		return err
	}
	return p.setLabel(ctx, label)
}

func (p plain) size(ctx context.Context) (size int64, err error) {
	err = p.pool.QueryRow(ctx, "SELECT pg_total_relation_size($1)", p.table).Scan(&size)
	return size, err
}

func (p plain) empty(ctx context.Context) (contender, func(), error) {
	p.table = emptyTable
	return p, func() { warn(execute(ctx, p.url(), "TRUNCATE "+p.table)) }, p.reset(ctx)
}

func (p plain) read(q query) (call, error) {
	var args parameters
	sql, err := statement(&args, p.table, q)
	subject := q.Insight == flowTree || q.Insight == states || q.Insight == session
	if subject {
		sql, err = subjectStatement(&args, p.table, q)
	} else if q.Insight == busiest || q.Insight == drifted {
		sql, err = rankedStatement(&args, p.table, q), nil
	}
	if q.Total && !q.Few { // A plan made for the values repays its making, and a kept plan for any values does not.
		args = append(parameters{pgx.QueryExecModeCacheDescribe}, args...)
	}
	return func(ctx context.Context, decode bool) (got answer, err error) {
		rows, err := p.pool.Query(ctx, sql, args...)
		if err != nil {
			return got, err
		}
		defer rows.Close()
		got.OwnTieOrder = q.Insight != "" && !subject
		for decode && rows.Next() {
			if err := scanInto(&got, rows); err != nil {
				return got, err
			}
		}
		rows.Close()
		return got, rows.Err()
	}, err
}

func scanInto(got *answer, rows pgx.Rows) error {
	var r row
	wanted := map[string]any{"id": &r.ID, "timestamp": &r.Timestamp, "subject": &r.Subject, "at": &r.At, "n": &r.N, "measure": &r.Measure, "total": &r.Total}
	var targets []any
	for _, field := range rows.FieldDescriptions() {
		targets = append(targets, wanted[field.Name])
	}
	err := rows.Scan(targets...)
	got.add(r)
	return err
}

func (p plain) write(events [][]byte) (call, error) {
	data := []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00") // signature, flags, no extension
	for _, line := range events {
		r, err := parseEvent(line)
		if err != nil {
			return nil, err
		}
		data = binary.BigEndian.AppendUint16(data, uint16(len(columns)))
		for _, c := range columns {
			if data, err = appendField(data, c.value(r)); err != nil {
				return nil, fmt.Errorf("%s of %s: %w", c.name, r.ID, err)
			}
		}
	}
	data = append(data, 0xff, 0xff)
	return func(ctx context.Context, _ bool) (answer, error) {
		return answer{}, p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			_, err := conn.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(data), "COPY "+p.table+" FROM STDIN (FORMAT binary)")
			return err
		})
	}, nil
}

// appendField appends a value as binary COPY takes it. pgx's CopyFrom would do this while the clock runs.
func appendField(data []byte, value any) ([]byte, error) {
	const jsonbVersion = 1
	var field []byte
	switch v := value.(type) {
	case nil:
		return append(data, 0xff, 0xff, 0xff, 0xff), nil
	case string:
		field = []byte(v)
	case uuid.UUID:
		field = v[:]
	case int64:
		field = binary.BigEndian.AppendUint32(nil, uint32(v))
	case time.Time:
		field = binary.BigEndian.AppendUint64(nil, uint64(v.UnixMicro()-postgresEpoch.UnixMicro()))
	case jsontext.Value:
		field = append([]byte{jsonbVersion}, v...)
	default:
		text, err := json.Marshal(v)
		if err != nil {
			return nil, err
		}
		field = append([]byte{jsonbVersion}, text...)
	}
	return append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...), nil
}

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// parameters is PostgreSQL's dialect. It gathers the values of the statement that it helps to spell.
type parameters []any

func (p *parameters) add(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

func (p *parameters) text(value string) string   { return p.add(value) }
func (p *parameters) instant(t time.Time) string { return p.add(t) }
func (p *parameters) metadata(key string) string { return "metadata->>" + p.add(key) + "::text" }
func (p *parameters) hasID(ids []string) string  { return "id = ANY(" + p.add(ids) + "::uuid[])" }

func (p *parameters) before(last item) string {
	return "(timestamp, id) < (" + p.add(last.Timestamp) + ", " + p.add(last.ID) + ")"
}
