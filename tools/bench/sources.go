package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/auditapi/auditapi/internal/localpg"
)

// A feeder is a writer that goes through one of auditapi's sources. The time of its step includes the start of
// the command, and the source's own work on the same cores.
type feeder func(b *bench, ctx context.Context, ours *auditapi, events [][]byte) (func() (int, error), error)

// sources holds the ways in that only auditapi has. Each is timed on an empty log.
var sources = map[string]feeder{
	"agent":      (*bench).fromAgent,
	"cloudtrail": (*bench).fromCloudTrail,
	"csv":        (*bench).fromCSV,
	"kafka":      (*bench).fromKafka,
	"changes":    (*bench).fromChanges,
}

// through returns the writer for a source.
func (b *bench) through(feed feeder) writer {
	return func(ctx context.Context, c contender, events [][]byte) (func() (int, error), error) {
		ours, ok := c.(*auditapi)
		if !ok {
			return nil, errNotOffered
		}
		return feed(b, ctx, ours, events)
	}
}

func (b *bench) fromFile(ctx context.Context, ours *auditapi, records [][]byte) (func() (int, error), error) {
	return b.importing(ctx, ours, append(bytes.Join(records, []byte("\n")), '\n'), len(records))
}

// importing returns the step that imports a file of so many records.
func (b *bench) importing(ctx context.Context, ours *auditapi, text []byte, records int) (func() (int, error), error) {
	path := filepath.Join(b.dir, "records")
	return func() (int, error) {
		_, err := ours.run(ctx, "import", path)
		return records, err
	}, os.WriteFile(path, text, 0o600)
}

// fromCloudTrail imports records that say what the events say, with their members in AWS's order. Each has to be
// mapped and hashed, and is kept in raw.
func (b *bench) fromCloudTrail(ctx context.Context, ours *auditapi, events [][]byte) (func() (int, error), error) {
	const record = `{"eventVersion":"1.09","userIdentity":{"type":%s,"arn":%s,"userName":%s},"eventTime":%s,"eventSource":%s,"eventName":%s,` +
		`"awsRegion":"eu-west-1","sourceIPAddress":"192.0.2.1","userAgent":"aws-cli/2.15.0","requestParameters":%s,"requestID":%s,"eventID":%s,` +
		`"readOnly":false,"resources":[{"type":%s,"ARN":%s}],"eventType":"AwsApiCall","recipientAccountId":"111122223333"}`
	records := make([][]byte, len(events))
	for i, line := range events {
		e, err := parseEvent(line)
		if err != nil {
			return nil, err
		}
		values := []any{
			e.Actor.ActorType, "arn:aws:iam::111122223333:user/" + e.Actor.ID, e.Actor.Name, e.Timestamp, e.ActivityGroup, e.ActivityType,
			e.Metadata, e.ParentFlow.CorrelationID, e.ID, e.Entity.Type, "arn:aws:s3:::" + e.Entity.ID,
		}
		for j, value := range values {
			if values[j], err = json.Marshal(value, json.Deterministic(true)); err != nil {
				return nil, err
			}
		}
		records[i] = fmt.Appendf(nil, record, values...)
	}
	return b.fromFile(ctx, ours, records)
}

// fromCSV imports the peers' rows as a table. They lose their ids, so each has to be mapped and hashed.
func (b *bench) fromCSV(ctx context.Context, ours *auditapi, events [][]byte) (func() (int, error), error) {
	var names []string
	for _, c := range columns[1:] {
		names = append(names, c.name)
	}
	var text bytes.Buffer
	table := csv.NewWriter(&text)
	_ = table.Write(names) // Flush has the error.
	for _, line := range events {
		row, err := flatRow(line, false)
		if err != nil {
			return nil, err
		}
		values, cells := gjson.ParseBytes(row).Map(), make([]string, len(names))
		for i, name := range names {
			cells[i] = values[name].String()
		}
		_ = table.Write(cells)
	}
	table.Flush()
	step, err := b.importing(ctx, ours, text.Bytes(), len(events))
	return step, errors.Join(err, table.Error())
}

// fromKafka fills a topic beforehand, in this process. The step ends when the group has committed all of it.
func (b *bench) fromKafka(ctx context.Context, ours *auditapi, events [][]byte) (func() (int, error), error) {
	const name = "bench"
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, name))
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() error { cluster.Close(); return nil })
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic(name))
	if err != nil {
		return nil, err
	}
	defer producer.Close()
	records := make([]*kgo.Record, len(events))
	for i, line := range events {
		records[i] = kgo.SliceRecord(line)
	}
	return func() (int, error) {
		return len(events), ours.consume(ctx, func() (bool, error) {
			group := cluster.GroupInfo(name)
			return group != nil && group.Commits[name][0].Offset == int64(len(events)), nil
		}, "kafka", "--brokers", strings.Join(cluster.ListenAddrs(), ","), "--topic", name, "--group", name)
	}, producer.ProduceSync(ctx, records...).FirstErr()
}

// fromChanges inserts the events beforehand as the peers' rows, in a cluster of its own, since a logical wal_level
// would slow every other write. The step ends when the slot has passed them all.
func (b *bench) fromChanges(ctx context.Context, ours *auditapi, events [][]byte) (step func() (int, error), err error) {
	const rowsPerTransaction = 10
	dir := fmt.Sprint(b.dir, "-source-", len(b.cleanups)) // Not within b.dir, for the same reason as the private PostgreSQL.
	b.cleanups = append(b.cleanups, func() error { return os.RemoveAll(dir) })
	source, err := localpg.Start(ctx, localpg.Config{Dir: dir, Settings: map[string]string{"wal_level": "logical", "autovacuum": "off", "shared_buffers": "128MB"}})
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, source.Stop)
	conn, err := pgx.Connect(ctx, source.URL())
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() error { return conn.Close(context.WithoutCancel(ctx)) })
	if _, err := conn.Exec(ctx, "SET synchronous_commit = off; CREATE TABLE things ("+definitions(func(t columnType) string { return t.postgres })+")"); err != nil {
		return nil, err
	}
	if _, err := ours.run(ctx, "consume", "postgres", "setup", "--source", source.URL(), "things"); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(events, rowsPerTransaction) {
		rows := make([][]byte, len(batch))
		for i, line := range batch {
			if rows[i], err = flatRow(line, false); err != nil {
				return nil, err
			}
		}
		list := "[" + string(bytes.Join(rows, []byte(","))) + "]"
		if _, err := conn.Exec(ctx, "INSERT INTO things SELECT * FROM json_populate_recordset(NULL::things, $1)", list); err != nil {
			return nil, err
		}
	}
	var end string
	return func() (int, error) {
		return len(events), ours.consume(ctx, func() (passed bool, err error) {
			err = conn.QueryRow(ctx, "SELECT confirmed_flush_lsn >= $1::text::pg_lsn FROM pg_replication_slots", end).Scan(&passed)
			return passed, err
		}, "postgres", "--source", source.URL())
	}, errors.Join(execute(ctx, source.URL(), "CHECKPOINT"), conn.QueryRow(ctx, "SELECT pg_current_wal_lsn()::text").Scan(&end))
}

// consume runs a consumer until done.
func (a *auditapi) consume(ctx context.Context, done func() (bool, error), args ...string) error {
	var output bytes.Buffer
	cmd := a.command(ctx, append([]string{"consume"}, args...)...)
	cmd.Stderr = &output
	consumer, err := launch(cmd)
	if err != nil {
		return err
	}
	for {
		select {
		case <-consumer.exited:
			return fmt.Errorf("auditapi consume ended early with %v: %.500s", cmd.ProcessState, &output)
		case <-time.After(10 * time.Millisecond):
		}
		if finished, err := done(); finished || err != nil {
			err = errors.Join(err, cmd.Process.Kill()) // Its work is on record, and leaving is no part of the rate.
			<-consumer.exited
			return err
		}
	}
}
