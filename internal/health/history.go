package health

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/work"
)

// History returns a subject's figures for each interval of a range in which it was measured. Whether the caller may
// ask is not checked here.
func (s *Service) History(ctx context.Context, of Subject, r scope.HealthRange, now time.Time) (h api.HealthHistory, err error) {
	res, err := resolutionOf(r, now)
	if err != nil {
		return h, err
	}
	names := []string{Spool}
	if of.Site == "" {
		names = nil
		for _, q := range s.Queues {
			names = append(names, q.Name)
		}
	}
	h = api.HealthHistory{Interval: api.HealthInterval(res.name), From: r.From.UTC().Truncate(res.length), To: r.To.UTC()}
	err = pgx.BeginTxFunc(ctx, s.Store.Pool(), pg.OneSnapshot, func(tx pgx.Tx) error {
		h.Points, err = points(ctx, tx, of, res, h.From, h.To, names)
		if err != nil || of == Server || of.Site != "" {
			return err
		}
		measured, err := points(ctx, tx, Server, res, h.From, h.To, nil)
		h.Points = withIdleIntervals(h.Points, measured, names)
		return err
	})
	for i := range h.Points {
		addRates(&h.Points[i], now)
	}
	return h, err
}

// resolutionOf returns the resolution that a range asks for, or else that suits it. It fails unless that reaches back so far.
func resolutionOf(r scope.HealthRange, now time.Time) (resolution, error) {
	age := now.Sub(r.From) - time.Microsecond // to which a relative time is rounded
	switch {
	case age > hours.keep:
		return hours, problem.New(problem.InvalidParameter, "health is kept for %d days; give a later from", hours.keep/day)
	case r.Interval == minutes.name && age > minutes.keep:
		return hours, problem.New(problem.InvalidParameter, "minutes are kept for %d days; give a later from, or interval=hour", minutes.keep/day)
	case r.Interval == minutes.name, r.Interval == "" && age <= minutes.keep && r.To.Sub(r.From) <= day:
		return minutes, nil
	}
	return hours, nil
}

// points returns a subject's rows, with the backlogs that are named.
func points(ctx context.Context, db work.Querier, of Subject, res resolution, from, to time.Time, names []string) ([]api.HealthPoint, error) {
	rows, _ := db.Query(ctx, `SELECT start, measured_at, backlogs::text, stuck, parked, ingested, delivered FROM health
		WHERE log = $1 AND site = $2 AND seconds = $3 AND start >= $4 AND start < $5 ORDER BY start`, of.Log, of.Site, res.seconds(), from, to)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (p api.HealthPoint, err error) {
		var text []byte
		var stored map[string]storedBacklog
		if err = row.Scan(&p.Start, &p.MeasuredAt, &text, &p.Stuck, &p.Parked, &p.Ingested, &p.Delivered); err == nil {
			err = json.Unmarshal(text, &stored)
		}
		p.Start, p.End, p.MeasuredAt = p.Start.UTC(), p.Start.Add(res.length).UTC(), p.MeasuredAt.UTC()
		p.Backlogs = backlogsAt(p.MeasuredAt, stored, names)
		return p, err
	})
}

func backlogsAt(at time.Time, stored map[string]storedBacklog, names []string) map[string]api.HealthBacklog {
	backlogs := make(map[string]api.HealthBacklog, len(names))
	for _, name := range names {
		b := api.HealthBacklog{Waiting: stored[name].Waiting}
		if oldest := stored[name].Oldest; oldest != nil {
			b.OldestAgeSeconds = new(max(at.UnixMicro()-*oldest, 0) / 1e6)
		}
		backlogs[name] = b
	}
	return backlogs
}

// withIdleIntervals gives a tenant a point for each of the server's. It has no sample of the moments at which all
// its figures were zero.
func withIdleIntervals(own, measured []api.HealthPoint, names []string) []api.HealthPoint {
	all := make([]api.HealthPoint, len(measured))
	for i, m := range measured {
		all[i] = api.HealthPoint{Start: m.Start, End: m.End, MeasuredAt: m.MeasuredAt, Backlogs: backlogsAt(m.MeasuredAt, nil, names)}
		for ; len(own) > 0 && !own[0].Start.After(m.Start); own = own[1:] {
			if own[0].MeasuredAt.Equal(m.MeasuredAt) {
				all[i] = own[0]
			} else if own[0].Start.Equal(m.Start) {
				all[i].Ingested, all[i].Delivered = own[0].Ingested, own[0].Delivered
			}
		}
	}
	return all
}

// addRates divides a point's counts by its length or, while it lasts, by as much of it as has been measured.
func addRates(p *api.HealthPoint, now time.Time) {
	span := p.End.Sub(p.Start)
	if p.End.After(now) {
		span = max(p.MeasuredAt.Sub(p.Start), time.Minute)
	}
	p.IngestedPerSecond, p.DeliveredPerSecond = float64(p.Ingested)/span.Seconds(), float64(p.Delivered)/span.Seconds()
}

// Peaks returns, for each five minutes of the week up to a site's last contact, the minute with the greatest backlog.
func Peaks(ctx context.Context, db work.Querier, site Subject, lastContact time.Time) ([]api.SiteContact, error) {
	const period = 5 * time.Minute
	rows, _ := db.Query(ctx, `SELECT DISTINCT ON (period) measured_at, waiting, oldest FROM (
			SELECT extract(epoch FROM start)::bigint / $5 AS period, measured_at,
				(backlogs->'spool'->>'waiting')::bigint AS waiting, (backlogs->'spool'->>'oldest')::bigint AS oldest
			FROM health WHERE log = $1 AND site = $2 AND seconds = 60 AND start >= $3 AND start <= $4) minutes
		ORDER BY period, waiting DESC, measured_at`,
		site.Log, site.Site, lastContact.Truncate(period).Add(period-7*day), lastContact, int64(period/time.Second))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c api.SiteContact, err error) {
		var oldest *int64
		if err = row.Scan(&c.ContactAt, &c.Backlog, &oldest); oldest != nil {
			c.OldestWaitingAt = new(time.UnixMicro(*oldest).UTC())
		}
		c.ContactAt = c.ContactAt.UTC()
		return c, err
	})
}
