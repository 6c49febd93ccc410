package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/auditapi/auditapi/client"
)

const (
	underAlerts = "ingest/alerts"
	alertCount  = 1000
)

// runAlerts times batches of recent events into an empty log that has 1,000 alerts, and into one that has none.
// The two take turns, and each has its best, so that a stall of the machine is not taken for the cost of alerts.
func (b *bench) runAlerts(ctx context.Context) {
	with, without := b.report.figure(underAlerts, unitEvents), b.report.figure(underAlerts+"/none", unitEvents)
	if b.ours == nil {
		return
	}
	b.attempt(ctx, with, b.ours, func(ctx context.Context) error {
		alerts := b.profile.alerts(min(alertCount, b.ingestCount/20))
		for range min(2, 1+b.ingestCount/100_000) {
			for _, fig := range []*figure{without, with} {
				var watching []client.NewAlert
				if fig == with {
					watching = alerts
				}
				rate, note, err := b.ingestWatched(ctx, watching)
				if err != nil {
					return err
				} else if rate > fig.Values[nameOurs] {
					fig.Values[nameOurs], fig.Notes[nameOurs] = rate, note
				}
			}
		}
		return nil
	})
}

// alerts returns so many, of the kinds that people make, about the values that the events have.
func (p *profile) alerts(n int) []client.NewAlert {
	alerts := make([]client.NewAlert, n)
	failures := []string{"failure"}
	for i := range alerts {
		nth := func(r ranking) []string {
			if len(r) == 0 {
				return nil
			}
			return []string{r[i/10%len(r)].value}
		}
		a := client.NewAlert{Name: fmt.Sprint(i), Window: []time.Duration{time.Minute, 10 * time.Minute, time.Hour}[i%3]}
		switch a.Above = new(int64(100 << (i / 10 % 12))); {
		case i%100 == 0:
			a.Scope.Outcome, a.GroupBy, a.Above = failures, []string{"actor_id", "error_code"}[i/100%2], new(int64(2000+i))
		case i%10 < 2 && len(p.actors) > 0:
			a.Scope.Filter = client.Where("actor.id = ? AND error_code:*", nth(p.actors)[0])
		case i%10 < 4:
			a.Scope.ActorID, a.Scope.Outcome = nth(p.actors), failures
		case i%10 < 6:
			a.Scope.ActivityType, a.Scope.Outcome = nth(p.types), failures
		case i%10 < 7:
			a.Scope.ErrorCode = nth(p.errorCodes)
		case i%10 < 8:
			a.Scope.EntityID = nth(p.entities)
		case i%10 < 9:
			a.Scope.ActivityType = nth(p.types)
		default:
			a.Scope.ActivityGroup, a.Above, a.Below = nth(p.groups), nil, new(int64(1))
		}
		alerts[i] = a
	}
	return alerts
}

// ingestWatched returns the rate of batches under some alerts, and a note of what became of those.
func (b *bench) ingestWatched(ctx context.Context, alerts []client.NewAlert) (rate float64, note string, err error) {
	blank, dispose, err := b.ours.empty(ctx)
	defer dispose()
	if err != nil {
		return 0, "", err
	}
	ours, _ := blank.(*auditapi)
	const pace = 5 * time.Microsecond
	events, err := replay{count: b.ingestCount, start: time.Now().Add(-pace * time.Duration(b.ingestCount)), step: pace}.events(b.file, b.profile)
	for i := 0; err == nil && i < len(alerts); i++ {
		_, err = ours.client.CreateAlert(ctx, alerts[i])
	}
	if err != nil {
		return 0, "", err
	}
	step, err := b.posting(ours.batchSize(), batchClients)(ctx, ours, events)
	if err != nil {
		return 0, "", err
	}
	runtime.GC()
	start, cpu := time.Now(), ours.serving.cpuTime()
	stored, err := step()
	if err == nil {
		err = ours.settle(ctx)
	}
	if err != nil {
		return 0, "", err
	}
	rate, start = float64(stored)/time.Since(start).Seconds(), time.Now()
	firing, err := ours.awaitAlerts(ctx, int64(stored))
	if err != nil {
		return 0, "", err
	}
	note = fmt.Sprintf("%d events, %.2f s of the server's CPU", stored, (ours.serving.cpuTime() - cpu).Seconds())
	if len(alerts) > 0 {
		note += fmt.Sprintf("; %d of %d alerts firing, all up to date %.0f s later", firing, len(alerts), time.Since(start).Seconds())
	}
	return rate, note, nil
}

// awaitAlerts returns how many alerts are firing, once all have been evaluated up to a seq.
func (a *auditapi) awaitAlerts(ctx context.Context, asOf int64) (firing int, err error) {
	for ; ; time.Sleep(time.Second) {
		all, err := a.client.Alerts().All(ctx)
		if err != nil {
			return 0, err
		}
		behind := false
		firing = 0
		for _, alert := range all.Items() {
			if behind = behind || alert.AsOf < asOf; alert.State == client.AlertFiring {
				firing++
			} else if alert.State == client.AlertUnknown {
				return 0, fmt.Errorf("alert %s is unknown: %s", alert.Name, alert.Reason)
			}
		}
		if !behind {
			return firing, nil
		}
	}
}

func shareOfUnwatched(r *report, f *figure) float64 {
	return quotient(ours(f), ours(r.find(underAlerts+"/none", f.Unit)))
}
