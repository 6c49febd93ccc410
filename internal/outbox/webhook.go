package outbox

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/scope"
)

// Settings say which events a webhook is sent, what of each, and in what form.
type Settings struct {
	Log    string     `json:"log"`
	Scope  url.Values `json:"scope"`
	Fields []string   `json:"fields,omitempty"`
	Format string     `json:"format,omitempty"`
	Batch  int        `json:"batch,omitzero"`
}

// A plan is what settings mean.
type plan struct {
	filters    filter.Filter
	projection event.Projection
	format     channel.Format
}

// parse refuses a filter on a restricted field, which would tell of its values with nothing on record.
func (s Settings) parse() (p plan, err error) {
	if p.filters, err = scope.ParseClear(s.Scope); err != nil {
		return p, fmt.Errorf("scope: %w", err)
	}
	switch p.projection, err = event.ParseProjection(s.Fields); {
	case err != nil:
		err = fmt.Errorf("fields: %w", err)
	case len(s.Fields) > filter.MaxValues:
		err = fmt.Errorf("fields has more than %d names", filter.MaxValues)
	case s.Log != scope.EventsLog && s.Log != scope.SystemLog:
		err = errors.New("log must be events or system")
	case s.Log == scope.SystemLog && p.restricted(): // each record of a batch would be the next batch
		err = errors.New("fields: the system log has no restricted fields")
	default:
		p.format, err = channel.ParseFormat(s.Format, s.Batch)
	}
	return p, err
}

func (p plan) restricted() bool { return p.projection.Fields&event.Restricted != 0 }

// Progress says how far a webhook has come, and in whose name.
type Progress struct {
	AfterSeq  int64      `json:"after_seq"`
	Behind    int64      `json:"behind"`
	Missed    int64      `json:"missed"`
	CreatedBy string     `json:"created_by,omitempty"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// A Webhook is a subscription, as its tenant sees it.
type Webhook struct {
	Status
	Origin        string    `json:"origin"`
	HeaderNames   []string  `json:"header_names,omitempty"`
	Secret        string    `json:"secret,omitempty"` // only when it has just been made
	OldSecretEnds time.Time `json:"old_secret_expires_at,omitzero"`
	Settings
	Progress
}

func (e *endpoint) webhook() *Webhook {
	w := &Webhook{
		Status: e.Status, Settings: e.settings, Progress: e.Progress,
		Origin: e.target.origin(), HeaderNames: slices.Sorted(maps.Keys(e.target.Headers)),
	}
	if format, err := channel.ParseFormat(w.Format, w.Batch); err == nil {
		w.Format, w.Batch = format.Name, format.Batch
	}
	if time.Now().Before(e.target.OldSecretEnds) {
		w.OldSecretEnds = e.target.OldSecretEnds
	}
	return w
}

func newSecret() string {
	var random [32]byte
	rand.Read(random[:])
	return secretOf(random[:])
}

func secretOf(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }
