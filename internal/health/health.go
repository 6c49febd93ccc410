// Package health keeps the history of an installation's own health: for each minute and each hour, the backlogs and
// the traffic of the whole server, of each tenant, and of each remote site.
//
// A sample is written to its minute and to its hour by one rule: gauges replace what is there, and counts add to it.
// So an hour always agrees with its minutes, and no job rolls them up. Counts are differences of counters that move
// in the same transaction, so each event is counted once however many servers take samples, or are killed.
package health

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store        *store.Store
	Queues       []Queue
	Destinations func(context.Context, work.Querier) ([]Destination, error)
}

// A Queue is a kind of background work.
type Queue struct {
	Name     string
	Backlogs func(context.Context, work.Querier) (work.Backlogs, error)
}

// A Destination is how the deliveries to one receiver stand.
type Destination struct {
	Log       store.LogID
	ID        string
	Delivered int64 // since it was made
	Parked    int64
	Stuck     int64
}

// StuckAfter is how long a delivery may be pending before it counts as stuck.
const StuckAfter = 5 * time.Minute

// Spool names the one backlog of a site.
const Spool = "spool"

// A Subject has a history. It is a tenant, by its events log, or one of that tenant's sites.
type Subject struct {
	Log  store.LogID
	Site string
}

// Server is all tenants together. It has a sample for each minute in which a server ran, and a tenant only for
// those in which some figure was not zero.
var Server = Subject{}

// A Sample is a subject's gauges at one moment, and its counts since the sample before.
type Sample struct {
	Backlogs            map[string]work.Backlog
	Stuck, Parked       int64
	Ingested, Delivered int64
}

// A resolution is a length of interval, and how long such intervals are kept.
type resolution struct {
	name         string
	length, keep time.Duration
}

const day = 24 * time.Hour

var (
	minutes = resolution{"minute", time.Minute, 8 * day}
	hours   = resolution{"hour", time.Hour, 400 * day}
)

func (r resolution) seconds() int32 { return int32(r.length / time.Second) }

// A storedBacklog is a member of the column backlogs.
type storedBacklog struct {
	Waiting int64  `json:"waiting"`
	Oldest  *int64 `json:"oldest,omitzero"` // in Unix microseconds
}

// Record adds a sample that was taken at some time to a subject's history, and drops what has become too old.
func Record(ctx context.Context, tx pgx.Tx, of Subject, at time.Time, s Sample) error {
	var batch pgx.Batch
	queue(&batch, of, at, s)
	return tx.SendBatch(ctx, &batch).Close()
}

func queue(batch *pgx.Batch, of Subject, at time.Time, s Sample) {
	stored := map[string]storedBacklog{}
	for name, b := range s.Backlogs {
		if stored[name] = (storedBacklog{Waiting: b.Waiting}); !b.Oldest.IsZero() {
			stored[name] = storedBacklog{b.Waiting, new(b.Oldest.UnixMicro())}
		}
	}
	backlogs, _ := json.Marshal(stored) // It has only our own names, and numbers.
	for _, r := range [...]resolution{minutes, hours} {
		start := at.Add(-1).Truncate(r.length) // A sample on the minute closes the one before.
		batch.Queue(`INSERT INTO health AS h (log, site, seconds, start, measured_at, backlogs, stuck, parked, ingested, delivered)
			VALUES ($1, $2, $3, $4, $5, $6::text::jsonb, $7, $8, $9, $10) ON CONFLICT (log, site, seconds, start) DO UPDATE
			SET measured_at = $5, backlogs = excluded.backlogs, stuck = $7, parked = $8, ingested = h.ingested + $9, delivered = h.delivered + $10`,
			of.Log, of.Site, r.seconds(), start, at, string(backlogs), s.Stuck, s.Parked, s.Ingested, s.Delivered)
		batch.Queue(`DELETE FROM health WHERE log = $1 AND site = $2 AND seconds = $3 AND start < $4`,
			of.Log, of.Site, r.seconds(), start.Add(-r.keep))
	}
}

// Forget deletes a subject's history.
func Forget(ctx context.Context, tx pgx.Tx, of Subject) error {
	_, err := tx.Exec(ctx, `DELETE FROM health WHERE log = $1 AND site = $2`, of.Log, of.Site)
	return err
}
