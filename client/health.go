package client

import (
	"context"
	"net/url"
	"time"
)

// HealthQuery asks for a part of the history of health. The zero value is the tenant's last day.
type HealthQuery struct {
	// From is inclusive and To is exclusive.
	From, To time.Time
	// Interval is "minute" or "hour". By default it suits the range.
	Interval string
	// Site is the id of a remote site, whose history it then is.
	Site string
}

// HealthHistory has a point for each interval that was measured, oldest first.
type HealthHistory struct {
	Interval string        `json:"interval"`
	From     time.Time     `json:"from"`
	To       time.Time     `json:"to"`
	Points   []HealthPoint `json:"points"`
}

// HealthPoint is one interval. Backlogs, Stuck and Parked are as they were at MeasuredAt, and the counts are its sums.
type HealthPoint struct {
	Start              time.Time                `json:"start"`
	End                time.Time                `json:"end"`
	MeasuredAt         time.Time                `json:"measured_at"`
	Backlogs           map[string]HealthBacklog `json:"backlogs"`
	Stuck              int64                    `json:"stuck"`
	Parked             int64                    `json:"parked"`
	Ingested           int64                    `json:"ingested"`
	Delivered          int64                    `json:"delivered"`
	IngestedPerSecond  float64                  `json:"ingested_per_second"`
	DeliveredPerSecond float64                  `json:"delivered_per_second"`
}

// HealthBacklog is work that was still to do.
type HealthBacklog struct {
	Waiting int64 `json:"waiting"`
	// OldestAgeSeconds is nil if nothing waited, or its age is not known.
	OldestAgeSeconds *int64 `json:"oldest_age_seconds"`
}

// Health returns the history of backlogs, and of ingest and delivery rates. It needs the admin permission.
func (c *Client) Health(ctx context.Context, q HealthQuery) (HealthHistory, error) {
	query := url.Values{}
	for name, t := range map[string]time.Time{"from": q.From, "to": q.To} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	setText(query, "interval", q.Interval)
	setText(query, "site", q.Site)
	return ask[HealthHistory](ctx, c, "/v1/stats/health", query, nil)
}
