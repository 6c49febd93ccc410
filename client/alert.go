package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

const alertsPath = "/v1/alerts"

// NewAlert asks for an alert. It has either Above or Below.
type NewAlert struct {
	Name string
	// Scope may have a log and filters, none of them on a restricted field.
	Scope Scope
	// Window is a whole number of seconds.
	Window time.Duration
	// Above fires when a window has more events. It is a pointer because 0, which fires on any event, is a threshold too.
	Above *int64
	// Below fires when a window has fewer events. 1 is a source gone silent.
	Below *int64
	// GroupBy makes each of its values fire and resolve by itself.
	GroupBy string
	To      []Address
}

// AlertState says how an alert stands.
type AlertState string

// The states.
const (
	AlertOK      AlertState = "ok"
	AlertFiring  AlertState = "firing"
	AlertUnknown AlertState = "unknown"
)

// Alert tells its recipients when a scope has too many events in a window, or too few.
type Alert struct {
	ID uuid.UUID `json:"id"`
	// Seq is that of the record of its creation in the system log.
	Seq     int64       `json:"seq"`
	Name    string      `json:"name"`
	Log     Log         `json:"log"`
	Scope   url.Values  `json:"scope"`
	Window  string      `json:"window"`
	Above   *int64      `json:"above,omitzero"`
	Below   *int64      `json:"below,omitzero"`
	GroupBy string      `json:"group_by,omitzero"`
	To      []Recipient `json:"to"`
	State   AlertState  `json:"state"`
	// Reason says why it is unknown.
	Reason string `json:"reason,omitzero"`
	// FiringCount is how many firings have not resolved, and Firings has the latest 20 of them.
	FiringCount int64    `json:"firing_count"`
	Firings     []Firing `json:"firings"`
	// AsOf and EvaluatedAt say how far it has been evaluated.
	AsOf        int64     `json:"as_of"`
	EvaluatedAt time.Time `json:"evaluated_at"`
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at"`
}

// Firing is a time in which an alert, or one of its groups, is past its threshold.
type Firing struct {
	ID        uuid.UUID `json:"id"`
	Group     string    `json:"group,omitzero"`
	StartedAt time.Time `json:"started_at"`
	// Count is how many events the window from From up to To had, as of AsOf.
	Count int64     `json:"count"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	AsOf  int64     `json:"as_of"`
	// Query is that of the list with exactly those events.
	Query string `json:"query"`
}

// CreateAlert makes an alert. It needs a key with admin and read, and no pin.
//
// A second try could make a second alert, so only a 429 is retried: after [ErrUnavailable] or ctx's error,
// [Client.Alerts] tells whether it was made.
func (c *Client) CreateAlert(ctx context.Context, a NewAlert) (Alert, error) {
	scope, err := a.Scope.query()
	if err != nil {
		return Alert{}, err
	}
	scope.Del("log")
	return askFor[Alert](ctx, c, request{path: alertsPath, atMostOnce: true}, struct {
		Name    string     `json:"name"`
		Log     Log        `json:"log,omitzero"`
		Scope   url.Values `json:"scope"`
		Window  string     `json:"window"`
		Above   *int64     `json:"above,omitzero"`
		Below   *int64     `json:"below,omitzero"`
		GroupBy string     `json:"group_by,omitzero"`
		To      []Address  `json:"to,omitempty"`
	}{a.Name, a.Scope.Log, scope, durationText(a.Window), a.Above, a.Below, a.GroupBy, a.To})
}

// durationText spells a duration in the largest unit that divides it. The server refuses one that none does.
func durationText(d time.Duration) string {
	for i, unit := range [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d != 0 && d%unit == 0 {
			return fmt.Sprintf("%d%c", d/unit, "dhms"[i])
		}
	}
	return d.String()
}

// Alert returns an alert as it is now.
func (c *Client) Alert(ctx context.Context, id uuid.UUID) (Alert, error) {
	return ask[Alert](ctx, c, alertsPath+"/"+id.String(), nil, nil)
}

// DeleteAlert removes an alert, and returns how it stood.
func (c *Client) DeleteAlert(ctx context.Context, id uuid.UUID) (Alert, error) {
	return askFor[Alert](ctx, c, request{method: http.MethodDelete, path: alertsPath + "/" + id.String(), atMostOnce: true}, nil)
}

// Alerts returns a read of every alert, oldest first. Each is as it was when its page was read.
func (c *Client) Alerts() CompletenessRead[Alert] {
	return resources(c, alertsPath, func(a Alert) int64 { return a.Seq })
}
