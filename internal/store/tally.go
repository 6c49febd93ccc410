package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
)

// One transaction tallies at most so many events, and stops early at so many rows of tallies.
const (
	tallyPass     = 1 << 17
	tallyPassRows = 100_000
	tallyChunk    = 4096 // events that it reads at a time
)

var tallyShape = shapeOf(kindSet | setOf(event.ActorID, event.Metadata, event.EntityID, event.ParentCorrelationID))

// Tally makes one pass over each log in which at least backlog events wait for their tallies. It reports
// whether it left any such log unfinished.
//
//completeness:required
func (s *Store) Tally(ctx context.Context, backlog int64) (unfinished bool, err error) {
	rows, _ := s.writes.Query(ctx, `SELECT id FROM logs WHERE head - tallied >= $1`, backlog)
	logs, err := pgx.CollectRows(rows, pgx.RowTo[LogID])
	for _, log := range logs {
		more, failure := s.tallyOnce(ctx, log)
		if unfinished = unfinished || more; errors.Is(failure, errTaken) {
			failure = s.evictStalled(ctx, log, tallier)
		}
		err = errors.Join(err, failure)
	}
	return unfinished, err
}

// tallyLock names the lock of whoever changes a log's tallies.
const tallyLock = `(` + string(tallier) + `, $1)`

var errTaken = errors.New("another server is tallying the log")

// TallyThrough returns once a log is tallied up to a seq. It also makes a pass if many later events wait, so
// that a purge, which keeps the tally job out, does not leave them to grow.
func (s *Store) TallyThrough(ctx context.Context, log LogID, seq int64) error {
	for first := true; ; first = false {
		var head, tallied int64
		if err := s.writes.QueryRow(ctx, `SELECT head, tallied FROM logs WHERE id = $1`, int32(log)).Scan(&head, &tallied); err != nil {
			return err
		}
		if tallied >= min(seq, head) && (!first || head-tallied < tallyBacklog) {
			return nil
		}
		_, err := s.tallyOnce(ctx, log)
		if errors.Is(err, errTaken) {
			time.Sleep(tallyLull)
			err = s.evictStalled(ctx, log, tallier)
		}
		if err != nil {
			return err
		}
	}
}

// tallyOnce makes one pass. The rows of ordinary events take so little that it waits for no other job.
func (s *Store) tallyOnce(ctx context.Context, log LogID) (unfinished bool, err error) {
	err = admit.Step(ctx, "tallies", 0, func(ctx context.Context) error {
		return s.transact(ctx, s.writes, log, func(v *view) (err error) {
			unfinished, err = v.tally(ctx)
			return err
		})
	})
	return unfinished, err
}

// tally moves the tallied mark towards the head. Writers wait for it only during its last two statements.
func (v *view) tally(ctx context.Context) (unfinished bool, err error) {
	var mine bool
	v.batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	v.batch.Queue(`SELECT pg_try_advisory_xact_lock`+tallyLock, int32(v.log)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&mine) })
	// A crash that loses this commit loses the mark with the tallies, and the next pass makes them again.
	v.queueSettings(plannerSettings + ` || set_config('synchronous_commit', 'off', true)`)
	v.batch.Queue(`SELECT `+stateColumns+` FROM logs WHERE id = $1`, int32(v.log)).
		QueryRow(func(row pgx.Row) error { return v.scan(row, 0) })
	if err := v.flush(ctx); err != nil {
		return false, err
	}
	if !mine {
		return false, errTaken
	}

	sheet, hours, mark, end := tallySheet{}, hourSheet{}, v.tallied, min(v.head, v.tallied+tallyPass)
	var subjects subjectSheet
	for mark < end && len(sheet) < tallyPassRows {
		chunk := everything.between(mark, min(mark+tallyChunk, end))
		v.reset()
		q := v.newQuery()
		v.queue(q, "SELECT "+tallyShape.narrow+q.bySeq(chunk)).Query(v.collect)
		if err := v.flush(ctx); err != nil {
			return false, err
		}
		slices.SortFunc(v.rows, func(a, b row) int { return cmp.Compare(a.Seq, b.Seq) })
		mark = chunk.asOf
		i := 0
		_, err := v.each(ctx, v.rows, tallyShape, func(e *event.Event) bool {
			if len(sheet) >= tallyPassRows {
				mark = e.Seq - 1
				return false
			}
			sheet.add(e, v.rows[i].kind, v.dict)
			hours.add(e)
			subjects.add(v.log, e, v.rows[i].kind)
			i++
			return true
		})
		if err != nil {
			return false, fmt.Errorf("tallying log %d: %w", v.log, err)
		}
	}
	if err := subjects.write(ctx, v); err != nil {
		return false, err
	}
	sheet.queue(v)
	hours.queue(v)
	v.batch.Queue(`UPDATE logs SET tallied = $2 WHERE id = $1`, int32(v.log), mark)
	v.batch.Queue(`COMMIT`)
	err = v.flush(ctx)
	return err == nil && mark < v.head, err
}

// A tallySheet holds, for each term and hour, the second of each event.
type tallySheet map[tallyKey]*[]uint16

type tallyKey struct {
	term term
	hour int32
}

func (sheet tallySheet) add(e *event.Event, kind term, d *dictionary) {
	at := floor(e.Timestamp, hour)
	inHour := uint16(floor(e.Timestamp, second) - at*secondsPerHour)
	mark := func(t term) {
		key := tallyKey{t, int32(at)}
		if seconds := sheet[key]; seconds != nil {
			*seconds = append(*seconds, inHour)
		} else {
			sheet[key] = &[]uint16{inHour}
		}
	}
	outcome := outcomeOf(kind)
	mark(kind)
	mark(wordTerm(everyKind, outcome))
	if number := d.find(classLabel, fieldKey(event.ActorID), e.Values[event.ActorID]); number != noWord {
		mark(wordTerm(number, outcome))
	}
	for _, label := range e.Labels {
		if number := d.find(classLabel, label.Key, label.Value); number != noWord {
			mark(wordTerm(number, outcome))
		} else if len(e.Labels) <= maxHashed {
			mark(hashedTerm(label.Key, label.Value))
		}
	}
	if len(e.Labels) > maxHashed {
		mark(anyLabel)
	}
}

// keys returns them in the order of the table's index.
func (sheet tallySheet) keys() []tallyKey {
	return slices.SortedFunc(maps.Keys(sheet), func(a, b tallyKey) int {
		return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.hour, b.hour))
	})
}

// queue adds the sheet to the tables.
func (sheet tallySheet) queue(v *view) {
	keys := sheet.keys()
	n := len(keys)
	terms, hours, counts, seconds := make([]term, n), make([]int32, n), make([]int32, n), make([][]byte, n)
	for i, key := range keys {
		terms[i], hours[i], counts[i], seconds[i] = key.term, key.hour, int32(len(*sheet[key])), encodeSeconds(*sheet[key])
	}
	v.batch.Queue(`
		WITH sheet AS (
			SELECT * FROM unnest($2::integer[], $3::integer[], $4::integer[], $5::bytea[]) s (term, hour, n, seconds)
		), hours AS (
			INSERT INTO hour_tallies AS t (log, term, hour, n, seconds) SELECT $1, * FROM sheet
			ON CONFLICT (log, term, hour) DO UPDATE SET n = t.n + excluded.n, seconds = t.seconds || '\x00'::bytea || excluded.seconds
		)
		INSERT INTO day_tallies AS t (log, term, day, n)
		SELECT $1, term, floor(hour / 24.0::float8), sum(n) FROM sheet WHERE term >= 0 GROUP BY 2, 3
		ON CONFLICT (log, term, day) DO UPDATE SET n = t.n + excluded.n`,
		int32(v.log), terms, hours, counts, seconds)
}
