package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// clickhouse is a MergeTree table behind an endpoint that takes one statement a POST and answers in JSONEachRow.
type clickhouse struct {
	wire          *wire
	dbname, table string
}

func (clickhouse) name() string                 { return nameClickHouse }
func (clickhouse) batchSize() int               { return 10_000 }
func (clickhouse) settle(context.Context) error { return nil }

// warm makes ClickHouse forget which rows matched the queries of an earlier run with the same seed. Its files are
// small enough for each measurement's warm-up to read.
func (c clickhouse) warm(ctx context.Context) error {
	return c.run(ctx, nil, "SYSTEM DROP QUERY CONDITION CACHE")
}

func (c clickhouse) qualified() string { return c.dbname + "." + c.table }

func (c clickhouse) prepare(sql []byte, parse decoder) (call, error) {
	return c.wire.prepare("", nil, sql, parse)
}

// run executes statements in turn, and decodes a row that one of them returns into row.
func (c clickhouse) run(ctx context.Context, row any, statements ...string) error {
	for _, sql := range statements {
		do, err := c.prepare([]byte(sql), func(_ http.Header, body []byte) (answer, error) {
			return answer{}, json.Unmarshal(body, row)
		})
		if err != nil {
			return err
		}
		if _, err := do(ctx, row != nil); err != nil {
			return fmt.Errorf("%.60s: %w", sql, err)
		}
	}
	return nil
}

func (c clickhouse) label(ctx context.Context) (string, error) {
	var row struct{ Label string }
	err := c.run(ctx, &row, fmt.Sprintf("SELECT max(comment) AS Label FROM system.tables WHERE database = %s AND name = %s FORMAT JSONEachRow",
		c.text(c.dbname), c.text(c.table)))
	return row.Label, err
}

func (c clickhouse) size(ctx context.Context) (int64, error) {
	var row struct{ Size float64 }
	err := c.run(ctx, &row, fmt.Sprintf("SELECT toFloat64(sum(bytes_on_disk)) AS Size FROM system.parts "+
		"WHERE active AND database = %s AND table = %s FORMAT JSONEachRow", c.text(c.dbname), c.text(c.table)))
	return int64(row.Size), err
}

func (c clickhouse) reset(ctx context.Context) error {
	parts := definitions(func(t columnType) string { return t.clickhouse })
	for _, key := range []string{"id", "entity_id", "actor_id", "parent_flow_correlation_id", "target_flow_correlation_id"} {
		parts += fmt.Sprintf(", INDEX by_%s %[1]s TYPE bloom_filter GRANULARITY 1", key)
	}
	return c.run(ctx, nil, "CREATE DATABASE IF NOT EXISTS "+c.dbname, c.dropStatement(),
		"CREATE TABLE "+c.qualified()+" ("+parts+") ENGINE = MergeTree PARTITION BY toYYYYMM(timestamp) ORDER BY (timestamp, id)")
}

func (c clickhouse) dropStatement() string { return "DROP TABLE IF EXISTS " + c.qualified() + " SYNC" }

func (c clickhouse) seal(ctx context.Context, label string) error {
	return c.run(ctx, nil, "OPTIMIZE TABLE "+c.qualified()+" FINAL", "ALTER TABLE "+c.qualified()+" MODIFY COMMENT "+c.text(label))
}

func (c clickhouse) empty(ctx context.Context) (contender, func(), error) {
	c.table = emptyTable
	return c, func() { warn(c.run(ctx, nil, c.dropStatement())) }, c.reset(ctx)
}

const clickhouseSettings = " SETTINGS date_time_output_format = 'iso', output_format_json_quote_64bit_integers = 1"

func (c clickhouse) read(q query) (call, error) {
	sql, err := statement(c, c.qualified(), q)
	if err != nil {
		return nil, err
	}
	sql += clickhouseSettings
	if q.Filters == nil && q.Conditions == nil && q.IDs == nil && q.Insight == "" { // There is too little to read for a second thread to pay.
		sql += ", max_threads = 1"
	}
	return c.prepare([]byte(sql+" FORMAT JSONEachRow"), decodeLines)
}

func (c clickhouse) write(events [][]byte) (call, error) {
	sql := []byte("INSERT INTO " + c.qualified() + " SETTINGS async_insert = 0, date_time_input_format = 'best_effort' FORMAT JSONEachRow")
	for _, line := range events {
		row, err := flatRow(line, true)
		if err != nil {
			return nil, err
		}
		sql = append(append(sql, '\n'), row...)
	}
	return c.prepare(sql, nil)
}

var clickhouseEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`)

func (clickhouse) text(value string) string     { return "'" + clickhouseEscapes.Replace(value) + "'" }
func (c clickhouse) metadata(key string) string { return "metadata[" + c.text(key) + "]" }

func (clickhouse) instant(t time.Time) string {
	return t.UTC().Format("'2006-01-02 15:04:05.000000'")
}

func (c clickhouse) hasID(ids []string) string {
	return "id IN (" + strings.Join(each(ids, c.text), ",") + ")"
}

// before compares ids as numbers, to start where the other contenders do.
func (c clickhouse) before(last item) string {
	return fmt.Sprintf("timestamp <= %s AND (timestamp < %[1]s OR toUInt128(id) < toUInt128(toUUID(%s)))",
		c.instant(last.Timestamp), c.text(last.ID))
}
