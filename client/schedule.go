package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

const schedulesPath = "/v1/report-schedules"

// NewSchedule asks for a report run for each whole period.
type NewSchedule struct {
	Name string
	// Every is "day", "week", which starts on Monday, or "month".
	Every string
	// Timezone is the IANA zone of the periods; UTC by default.
	Timezone string
	// Start is a date in the first period, such as "2026-01-01". The default is today.
	Start string
	// Grace is how long a run waits for late events after its period, in whole seconds. Nil means an hour.
	Grace *time.Duration
	// Extract has no times and no snapshot, and no filter on a restricted field.
	Extract Extract
	// Keep is as in [RunOptions].
	Keep time.Duration
	To   []Address
}

// Schedule makes a report run for each whole period, with the rights of the key that made it.
type Schedule struct {
	ID uuid.UUID `json:"id"`
	// Seq is that of the record of its creation in the system log.
	Seq       int64       `json:"seq"`
	Name      string      `json:"name,omitzero"`
	Every     string      `json:"every"`
	Timezone  string      `json:"timezone"`
	Grace     string      `json:"grace"`
	Resource  Resource    `json:"resource"`
	Scope     url.Values  `json:"scope"`
	Fields    []string    `json:"fields,omitzero"`
	Format    Format      `json:"format"`
	ExpiresIn int64       `json:"expires_in"`
	To        []Recipient `json:"to"`
	// State is "active", "failing" or "stopped", and Reason says why it is not active.
	State  string `json:"state"`
	Reason string `json:"reason,omitzero"`
	// Next is the first period whose run has not ended.
	Next struct {
		From  time.Time `json:"from"`
		To    time.Time `json:"to"`
		DueAt time.Time `json:"due_at"`
	} `json:"next"`
	// Last is nil until the first period's run has ended.
	Last      *ScheduledRun `json:"last,omitzero"`
	CreatedBy string        `json:"created_by"`
	CreatedAt time.Time     `json:"created_at"`
}

// ScheduledRun is what became of one period.
type ScheduledRun struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Status RunStatus `json:"status"`
	Error  string    `json:"error,omitzero"`
	// Run is for [Client.Download]. It is zero if none could be made.
	Run   uuid.UUID `json:"run,omitzero"`
	Count int64     `json:"count"`
	AsOf  int64     `json:"as_of"`
	// Late is how many events of the period before came after its run, or nil if that is not known.
	Late *int64 `json:"late,omitzero"`
}

// CreateSchedule makes a schedule. It needs a key that could start the run and, for To, admin and no pin.
// It is retried as [Client.CreateAlert] is.
func (c *Client) CreateSchedule(ctx context.Context, s NewSchedule) (Schedule, error) {
	run, err := s.Extract.runBody(s.Keep)
	if err != nil {
		return Schedule{}, err
	}
	var grace string
	if s.Grace != nil {
		grace = durationText(*s.Grace)
	}
	return askFor[Schedule](ctx, c, request{path: schedulesPath, atMostOnce: true}, struct {
		runBody
		Name     string    `json:"name,omitzero"`
		Every    string    `json:"every"`
		Timezone string    `json:"timezone,omitzero"`
		Start    string    `json:"start,omitzero"`
		Grace    string    `json:"grace,omitzero"`
		To       []Address `json:"to,omitempty"`
	}{run, s.Name, s.Every, s.Timezone, s.Start, grace, s.To})
}

// Schedule returns a schedule as it is now.
func (c *Client) Schedule(ctx context.Context, id uuid.UUID) (Schedule, error) {
	return ask[Schedule](ctx, c, schedulesPath+"/"+id.String(), nil, nil)
}

// DeleteSchedule removes a schedule, and returns how it stood. Its runs stay.
func (c *Client) DeleteSchedule(ctx context.Context, id uuid.UUID) (Schedule, error) {
	return askFor[Schedule](ctx, c, request{method: http.MethodDelete, path: schedulesPath + "/" + id.String(), atMostOnce: true}, nil)
}

// Schedules returns a read of every schedule that the key may manage, oldest first.
func (c *Client) Schedules() CompletenessRead[Schedule] {
	return resources(c, schedulesPath, func(s Schedule) int64 { return s.Seq })
}
