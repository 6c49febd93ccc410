package site

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
)

// A notice is the event which says that an agent has given up on some events.
type notice struct {
	ingest.Record
	Timestamp time.Time `json:"timestamp"`
	Outcome   string    `json:"outcome"`
}

type givenUp struct {
	Name   string            `json:"name"` // of the site
	Count  int64             `json:"count"`
	Events []api.SiteRefusal `json:"events,omitempty"`
}

// recordGivingUp stores the notices of a report's advance, if it has any. They go to the events log, unless
// they are outside the key's pin: then the system log takes them.
func (s *Service) recordGivingUp(ctx context.Context, tx pgx.Tx, p *auth.Principal, grant auth.Grant, id string, r api.SiteReport) error {
	var notices []notice
	add := func(activity string, count int64, events []api.SiteRefusal) {
		if count > 0 {
			record := ingest.Record{Activity: activity, Actor: p.Party, Entity: &ingest.Resource{Type: "site", ID: id}, Context: givenUp{r.Name, count, events}}
			notices = append(notices, notice{record, time.Now(), "failure"})
		}
	}
	add("site_events_lost", r.Advance.Lost, nil)
	add("site_events_refused", int64(len(r.Advance.Refused)), r.Advance.Refused)
	if notices == nil {
		return nil
	}
	text, err := json.Marshal(notices)
	if err != nil {
		return err
	}
	events, err := event.ParseBatch(text)
	if err != nil {
		return err
	}
	event.SetWriter(events, p.KeyID, id)
	log := grant.Log
	if grant.Admits(events) != nil {
		log = p.SystemLog()
	}
	_, err = s.Store.AppendIn(ctx, tx, log, ingest.Prepare(p.TenantKey, events))
	return err
}
