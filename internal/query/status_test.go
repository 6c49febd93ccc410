package query

import (
	"maps"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

func TestAFinalStepWithoutATypeCountsForThatOfItsFlow(t *testing.T) {
	events := [][3]string{ // the flow, the activity type and the flow type, for which - is none
		{"a", "first", "A"}, {"a", "final", "-"},
		{"b", "first", "B"}, {"b", "final", ""},
		{"c", "first", "C"}, {"c", "final", "D"},
		{"e", "first", "E"}, {"e", "other", "-"},
	}
	l := newPlainLog(4, 2, func(i int, e *event.Event) {
		e.Values[event.ParentCorrelationID], e.Values[event.ActivityType] = []byte(events[i][0]), []byte(events[i][1])
		if events[i][2] != "-" {
			e.Values[event.ParentFlowType] = append([]byte{}, events[i][2]...)
		}
	})
	final := &insight.FinalSteps{Names: []insight.Text{"final"}}
	if err := l.FindTypes(t.Context(), final, Everything); err != nil || !maps.Equal(final.Types, map[insight.Text]bool{"A": true, "B": true, "D": true}) {
		t.Errorf("got %v, %v", final.Types, err)
	}
}
