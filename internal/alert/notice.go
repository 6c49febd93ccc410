package alert

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/web"
)

// kind is an alert's entity type in the system log.
const kind = "alert"

// told is the data of every notice.
type told struct {
	Alert uuid.UUID `json:"alert"`
	Name  string    `json:"name"`
	State string    `json:"state"`
}

// notices returns what is to be told of a member's round.
func (m *member) notices(tenant string) (notices []outbox.Notice) {
	name := m.id.String()
	if m.condition != nil {
		name = m.Name
	}
	switch {
	case m.oldReason == "" && m.reason != "":
		notices = append(notices, outbox.Notice{
			Activity: "alert_unknown", Subject: "Unknown: " + name, Text: "The alert cannot be evaluated: " + m.reason + ".",
			Data: struct {
				told
				Reason string `json:"reason"`
			}{told{m.id, name, Unknown}, m.reason},
		})
	case m.oldReason != "" && m.reason == "":
		notices = append(notices, outbox.Notice{
			Activity: "alert_recovered", Subject: "Evaluated again: " + name, Text: "The alert can be evaluated again.",
			Data: told{m.id, name, "recovered"},
		})
	}
	for _, c := range m.changes {
		notices = append(notices, m.noticeOf(tenant, c))
	}
	for i := range notices {
		notices[i].Kind, notices[i].Sender = kind, m.id
	}
	return notices
}

func (m *member) noticeOf(tenant string, c change) outbox.Notice {
	activity, state, subject := "alert_fired", Fires, "Firing: "+m.Name
	if !c.resolvedAt.IsZero() {
		activity, state, subject = "alert_resolved", "resolved", "Resolved: "+m.Name
	}
	if c.Group != nil && *c.Group == "" {
		subject += fmt.Sprintf(" (no %s)", m.GroupBy)
	} else if c.Group != nil {
		subject += fmt.Sprintf(" (%s: %s)", m.GroupBy, *c.Group)
	}
	events := "events"
	if c.Count == 1 {
		events = "event"
	}
	return outbox.Notice{
		Activity: activity, Subject: subject, Link: web.Path(tenant, "events", c.Query),
		Text: fmt.Sprintf("%d %s in the %s up to %s, as of seq %d. The alert fires at %s.",
			c.Count, events, m.Window, c.To.Format("2006-01-02 15:04:05 MST"), c.AsOf, m.threshold()),
		Data: struct {
			told
			Firing
			ResolvedAt time.Time `json:"resolved_at,omitzero"`
		}{told{m.id, m.Name, state}, c.Firing, c.resolvedAt},
	}
}
