package schedule

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/web"
)

// kind is a schedule's entity type in the system log.
const kind = "report_schedule"

// told is the data of every notice.
type told struct {
	Schedule uuid.UUID `json:"schedule"`
	Name     string    `json:"name,omitempty"`
}

// runNotice tells what became of the next period.
func (s *Schedule) runNotice(tenant string, o *Outcome) outbox.Notice {
	what := fmt.Sprintf("%s, for %s", s.plan.title(), s.plan.label(o.Period))
	n := outbox.Notice{Kind: kind, Sender: s.ID, Data: struct {
		told
		Outcome
	}{told{s.ID, s.Name}, *o}}
	if o.Status != report.Succeeded {
		n.Activity, n.Subject, n.Text = "scheduled_run_failed", "No report: "+what, "The period has no result: "+o.Error+"."
		return n
	}
	n.Activity, n.Subject, n.Link = "scheduled_run_succeeded", "Report: "+what, web.Path(tenant, "alerts", "run="+o.Run.String())
	n.Text = fmt.Sprintf("Rows: %d, as of seq %d.", *o.Count, *o.AsOf)
	if o.Late != nil {
		n.Text += fmt.Sprintf(" Events that came too late for the report of %s: %d.", s.plan.label(s.Last.Period), *o.Late)
	}
	return n
}

// troubleNotice tells that the schedule is failing, or has stopped.
func (s *Schedule) troubleNotice(state, reason string) outbox.Notice {
	text := fmt.Sprintf("The run for %s cannot be made yet, and will be tried again: %s.", s.plan.label(s.Next.Period), reason)
	if state == Stopped {
		text = fmt.Sprintf("It makes no more reports, from %s on: %s. To go on, make a new schedule that starts there.", s.plan.label(s.Next.Period), reason)
	}
	return outbox.Notice{
		Activity: "report_schedule_" + state, Kind: kind, Sender: s.ID, Subject: fmt.Sprintf("Schedule %s: %s", state, s.plan.title()), Text: text,
		Data: struct {
			told
			Reason string `json:"reason"`
			Next   Period `json:"next"`
		}{told{s.ID, s.Name}, reason, s.Next.Period},
	}
}
