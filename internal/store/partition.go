package store

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
)

// stray is the month of the events that are in no monthly partition.
const stray = 0

// monthOf numbers the month of t from 1970, as far as a smallint reaches.
func monthOf(t event.Micros) int16 {
	year, month, _ := t.Time().Date()
	return int16(min(max((year-1970)*12+int(month), stray), math.MaxInt16))
}

// partitionOf returns the month under which to store an event: that of its timestamp, or stray. Reads look
// in both, so the choice may depend on the partitions that the writer knows of. A UUIDv7 of another month
// makes it a stray, so that the id alone also tells where to look.
func partitionOf(e *event.Event, months map[int16]bool) int16 {
	month := monthOf(e.Timestamp)
	if at, ok := event.IDTime(e.ID); !months[month] || ok && at != e.Timestamp && monthOf(at) != month {
		return stray
	}
	return month
}

// months returns those under which the view stores events. The system log has none: it is never purged, and
// would keep every partition from being emptied.
func (v *view) months() map[int16]bool {
	if v.log == LogOf(v.log.Tenant(), scope.SystemLog) {
		return nil
	}
	return *v.store.months.Load()
}

// PreparePartitions makes sure that the month of now has a partition and, when it is near, the next one.
// Only the clock makes partitions, never an event. Attaching one blocks neither reads nor writes.
func (s *Store) PreparePartitions(ctx context.Context, now time.Time) error {
	months := map[int16]bool{}
	err := pgx.BeginTxFunc(ctx, s.writes, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '5s'; SET LOCAL idle_in_transaction_session_timeout = '5s';
			SET LOCAL citus.enable_unsafe_triggers = on; SELECT pg_advisory_xact_lock('events'::regclass::bigint)`)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = 'events'::regclass`)
		var name string
		_, err = pgx.ForEachRow(rows, []any{&name}, func() error {
			if start, err := time.Parse(partitionLayout, name); err == nil {
				months[monthOf(event.MicrosOf(start))] = true
			}
			return nil
		})
		for _, t := range [...]time.Time{now, now.AddDate(0, 0, 7)} {
			if month := monthOf(event.MicrosOf(t)); err == nil && !months[month] {
				months[month] = true
				_, err = tx.Exec(ctx, `SELECT prepare_partition($1)`, month)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("preparing partitions: %w", err)
	}
	s.months.Store(&months)
	return nil
}

const partitionLayout = "events_y2006m01"

// A Partition is that of one month.
type Partition struct {
	month int16
	name  string
	start time.Time
}

// YearMonth returns the month as in 2026-11.
func (p Partition) YearMonth() string { return p.start.Format("2006-01") }

func (p Partition) period() period {
	return period{event.MicrosOf(p.start), event.MicrosOf(p.start.AddDate(0, 1, 0))}
}

// Spans reports whether a time is in the partition's month.
func (p Partition) Spans(t event.Micros) bool { return p.period().has(t) }

// has is the condition that a row is in the partition.
func (p Partition) has(q *query) string { return "month = " + q.bind(p.month) }

// pastPartitions returns those of the months before now that take up room, oldest first.
func (s *Store) pastPartitions(ctx context.Context, now time.Time) (past []Partition, err error) {
	large, err := s.privileged().measure(ctx, `(pg_total_relation_size(c.oid) > 256 * 1024)::integer`, ofEvents)
	for _, name := range slices.Sorted(maps.Keys(large)) {
		start, err := time.Parse(partitionLayout, name)
		if month := monthOf(event.MicrosOf(start)); err == nil && month < monthOf(event.MicrosOf(now)) && large[name] > 0 {
			past = append(past, Partition{month, name, start})
		}
	}
	return past, err
}
