package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

// A debit is what a purge takes out of the tallies. Rows shrink, and those that reach zero go, so the
// tallies end as if the events had never been. Only the first and last seq of an hour stay, as bounds.
type debit struct {
	tallies  tallySheet
	hours    hourSheet
	subjects [insight.NumClasses]departures
}

func newDebit() *debit {
	d := &debit{tallies: tallySheet{}, hours: hourSheet{}}
	for c := range d.subjects {
		d.subjects[c] = departures{class: insight.Class(c), placeOf: map[insight.Subject]int32{}, occupied: map[spot]bool{}}
	}
	return d
}

func (d *debit) add(v *view, e *event.Event, kind term) {
	d.tallies.add(e, kind, v.dict)
	d.hours.add(e)
	for c := range d.subjects {
		d.subjects[c].add(v.log, e, kind)
	}
}

var errOverdrawn = errors.New("the tallies lack events that the log has; `auditapi verify` says where")

// write corrects the tables, once the events have been deleted. It leaves statements queued.
func (d *debit) write(ctx context.Context, v *view) error {
	for keys := range slices.Chunk(d.tallies.keys(), maxTallyRows) {
		if err := d.fromHourTallies(ctx, v, keys); err != nil {
			return err
		}
	}
	if err := d.fromTotals(ctx, v); err != nil {
		return err
	}
	for c := range d.subjects {
		if err := d.subjects[c].write(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// fromHourTallies reads some rows, and queues their rewriting.
func (d *debit) fromHourTallies(ctx context.Context, v *view, keys []tallyKey) error {
	terms, hours := make([]term, len(keys)), make([]int32, len(keys))
	for i, key := range keys {
		terms[i], hours[i] = key.term, key.hour
	}
	var counts []int64
	var runs [][]byte
	v.batch.Queue(`SELECT seconds FROM unnest($2::integer[], $3::integer[]) w (a, b),
		LATERAL (SELECT seconds FROM hour_tallies WHERE log = $1 AND term = a AND hour = b LIMIT 1) t`, int32(v.log), terms, hours).
		Query(func(rows pgx.Rows) error {
			var seconds [secondsPerHour]int64
			for i := 0; rows.Next(); i++ {
				run, n := subtractSeconds(&seconds, rows.RawValues()[0], *d.tallies[keys[i]])
				runs, counts = append(runs, run), append(counts, n)
			}
			return rows.Err()
		})
	if err := v.flush(ctx); err != nil {
		return err
	}
	if len(counts) < len(keys) || slices.Min(counts) < 0 {
		return errOverdrawn
	}
	left := 0
	for i, key := range keys {
		if counts[i] == 0 {
			v.batch.Queue(`DELETE FROM hour_tallies WHERE log = $1 AND term = $2 AND hour = $3`, int32(v.log), key.term, key.hour)
		} else {
			terms[left], hours[left], counts[left], runs[left] = key.term, key.hour, counts[i], runs[i]
			left++
		}
	}
	v.batch.Queue(`INSERT INTO hour_tallies (log, term, hour, n, seconds)
		SELECT $1, * FROM unnest($2::integer[], $3::integer[], $4::integer[], $5::bytea[])
		ON CONFLICT (log, term, hour) DO UPDATE SET n = excluded.n, seconds = excluded.seconds`,
		int32(v.log), terms[:left], hours[:left], counts[:left], runs[:left])
	return nil
}

// fromTotals subtracts from day_tallies and hours, and queues the deleting of the rows that reach zero.
func (d *debit) fromTotals(ctx context.Context, v *view) error {
	var terms []term
	var days, counts []int64
	for key, seconds := range d.tallies {
		if key.term >= 0 {
			terms, days, counts = append(terms, key.term), append(days, floor(nth(int64(key.hour), hour).from, day)), append(counts, int64(len(*seconds)))
		}
	}
	hours, sizes := slices.Collect(maps.Keys(d.hours)), make([]int64, len(d.hours))
	for i, at := range hours {
		sizes[i] = d.hours[at].events
	}
	// subtract queues a statement that returns what is left of each row, and its key for the statement drop.
	overdrawn := false
	subtract := func(drop, sql string, args ...any) {
		v.batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw, key := rows.RawValues(), []any{int32(v.log)}
				for _, part := range raw[1:] {
					key = append(key, readInt32(part))
				}
				if left := readInt64(raw[0]); left == 0 {
					v.batch.Queue(drop, key...)
				} else if left < 0 {
					overdrawn = true
				}
			}
			return rows.Err()
		})
	}
	subtract(`DELETE FROM day_tallies WHERE log = $1 AND term = $2 AND day = $3`,
		`INSERT INTO day_tallies AS t (log, term, day, n)
		SELECT $1, a, b, -sum(n) FROM unnest($2::integer[], $3::integer[], $4::integer[]) w (a, b, n) GROUP BY a, b
		ON CONFLICT (log, term, day) DO UPDATE SET n = t.n + excluded.n RETURNING n, term, day`, int32(v.log), terms, days, counts)
	subtract(`DELETE FROM hours WHERE log = $1 AND hour = $2`,
		`INSERT INTO hours AS h (log, hour, first_seq, last_seq, n) SELECT $1, a, 0, 0, -n FROM unnest($2::integer[], $3::bigint[]) w (a, n)
		ON CONFLICT (log, hour) DO UPDATE SET n = h.n + excluded.n RETURNING n, hour`, int32(v.log), hours, sizes)
	if err := v.flush(ctx); err != nil || !overdrawn {
		return err
	}
	return fmt.Errorf("by day or hour, %w", errOverdrawn)
}
