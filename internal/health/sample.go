package health

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// Jobs returns the background work, which takes a sample when the server starts and then on each minute.
func (s *Service) Jobs() []work.Job {
	var last time.Time
	step := func(ctx context.Context) (bool, error) {
		at := time.Now()
		if !last.IsZero() {
			if at = at.Truncate(time.Minute); at.Equal(last.Truncate(time.Minute)) {
				return false, nil
			}
		}
		err := s.TakeSample(ctx, at)
		if err == nil {
			last = at
		}
		return false, err
	}
	return []work.Job{{Name: "health", Every: time.Second, Step: step}}
}

// TakeSample measures the server and each tenant, unless another server has done so for that very time.
func (s *Service) TakeSample(ctx context.Context, at time.Time) error {
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, pg.Sampling.Alone(), Server.Log); err != nil {
			return err
		}
		var taken bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM health WHERE log = $1 AND site = '' AND seconds = $2 AND start = $3 AND measured_at = $4)`,
			Server.Log, minutes.seconds(), at.Add(-time.Minute), at).Scan(&taken)
		if taken || err != nil {
			return err
		}
		m := measurement{samples: map[Subject]*Sample{Server: {}}}
		if err := m.gauge(ctx, tx, s.Queues); err != nil {
			return err
		}
		if err := m.count(ctx, tx, s.Destinations); err != nil {
			return err
		}
		for subject, sample := range m.samples {
			queue(&m.writes, subject, at, *sample)
		}
		return tx.SendBatch(ctx, &m.writes).Close()
	})
}

// A measurement gathers the samples of one moment.
type measurement struct {
	samples map[Subject]*Sample
	writes  pgx.Batch
}

// add changes the sample of a log's tenant, and the server's.
func (m *measurement) add(log store.LogID, change func(*Sample)) {
	for _, subject := range [...]Subject{Server, {Log: store.LogOf(log.Tenant(), scope.EventsLog)}} {
		if m.samples[subject] == nil {
			m.samples[subject] = &Sample{}
		}
		change(m.samples[subject])
	}
}

func (m *measurement) gauge(ctx context.Context, tx pgx.Tx, queues []Queue) error {
	for _, q := range queues {
		backlogs, err := q.Backlogs(ctx, tx)
		if err != nil {
			return err
		}
		for log, b := range backlogs {
			m.add(store.LogID(log), func(s *Sample) {
				if s.Backlogs == nil {
					s.Backlogs = map[string]work.Backlog{}
				}
				s.Backlogs[q.Name] = s.Backlogs[q.Name].Plus(b)
			})
		}
	}
	return nil
}

// A counter only grows. It is a log's head, or what a destination has been delivered.
type counter struct {
	log  store.LogID
	name string
}

// count adds how far each counter has come since the last sample, and saves where it is now.
func (m *measurement) count(ctx context.Context, tx pgx.Tx, destinations func(context.Context, work.Querier) ([]Destination, error)) error {
	before, err := queryCounters(ctx, tx, `SELECT log, name, value FROM health_counters`)
	if err != nil {
		return err
	}
	growth := func(c counter, value int64) int64 {
		n := value - before[c]
		if delete(before, c); n != 0 {
			m.writes.Queue(`INSERT INTO health_counters (log, name, value) VALUES ($1, $2, $3)
				ON CONFLICT (log, name) DO UPDATE SET value = $3`, c.log, c.name, value)
		}
		return max(n, 0)
	}
	heads, err := queryCounters(ctx, tx, `SELECT id, name, head FROM logs WHERE name = '`+scope.EventsLog+`'`)
	if err != nil {
		return err
	}
	for c, head := range heads {
		if n := growth(c, head); n > 0 {
			m.add(c.log, func(s *Sample) { s.Ingested += n })
		}
	}
	all, err := destinations(ctx, tx)
	for _, d := range all {
		if n := growth(counter{d.Log, d.ID}, d.Delivered); n+d.Stuck+d.Parked > 0 {
			m.add(d.Log, func(s *Sample) { s.Delivered, s.Stuck, s.Parked = s.Delivered+n, s.Stuck+d.Stuck, s.Parked+d.Parked })
		}
	}
	for gone := range before {
		m.writes.Queue(`DELETE FROM health_counters WHERE log = $1 AND name = $2`, gone.log, gone.name)
	}
	return err
}

func queryCounters(ctx context.Context, tx pgx.Tx, sql string) (map[counter]int64, error) {
	var c counter
	var value int64
	values := map[counter]int64{}
	rows, _ := tx.Query(ctx, sql)
	_, err := pgx.ForEachRow(rows, []any{&c.log, &c.name, &value}, func() error {
		values[c] = value
		return nil
	})
	return values, err
}
