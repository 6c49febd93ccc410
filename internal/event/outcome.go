package event

import (
	"bytes"
	"slices"
)

// Outcomes lists the values of the outcome field. Their positions are stored with events.
var Outcomes = [...]string{"success", "failure", "pending", "unknown"}

// OutcomeIndex returns the position of outcome in [Outcomes], or -1.
func OutcomeIndex(outcome []byte) int { return slices.Index(Outcomes[:], string(outcome)) }

// statusesByOutcome is the table in docs/events.md.
var statusesByOutcome = map[string][]string{
	"success": {"success", "successful", "succeeded", "ok", "complete", "completed", "done", "passed"},
	"failure": {"failure", "failed", "fail", "error", "errored", "timeout", "timed_out", "denied", "rejected", "aborted"},
	"pending": {"pending", "started", "running", "in_progress", "processing", "queued", "retrying", "waiting"},
}

var (
	unknownOutcome  = []byte("unknown")
	outcomeByStatus = func() map[string][]byte {
		outcomes := map[string][]byte{}
		for outcome, statuses := range statusesByOutcome {
			for _, status := range statuses {
				outcomes[status] = []byte(outcome)
			}
		}
		return outcomes
	}()
)

// deriveOutcome returns the outcome that an activity status implies.
func deriveOutcome(status []byte) []byte {
	if outcome, ok := outcomeByStatus[string(bytes.ToLower(status))]; ok {
		return outcome
	}
	return unknownOutcome
}

// OutcomeOfStatus returns the outcome that an event gets if it has this activity status and no outcome.
func OutcomeOfStatus(status string) string { return string(deriveOutcome([]byte(status))) }
