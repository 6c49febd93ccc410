package report

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

// encoder returns an encoder for the rows of q.
func (r Request) encoder(q query) *export.Encoder {
	switch r.Resource {
	case Entities:
		names := append([]string{"type", "id"}, q.Figures...)
		if q.Drifted {
			names = append(names, "drift.count", "drift.event_id", "drift.previous_event_id", "drift.paths", "drift.more_paths")
		}
		return export.ForItems(r.Format, columnsOf(names...))
	case Changes:
		return export.ForItems(r.Format, columnsOf(
			"path", "changes", "entities", "before.count", "before.failures", "before.failure_rate", "after.count", "after.failures", "after.failure_rate"))
	case Flows:
		return export.ForItems(r.Format, columnsOf(append([]string{"correlation_id"}, q.Figures...)...))
	case Stats:
		return export.ForItems(r.Format, bucketColumns(&q.breakdown))
	}
	return export.ForEvents(r.Format, q.Projection)
}

func columnsOf(members ...string) []export.Column {
	columns := make([]export.Column, len(members))
	for i, name := range members {
		columns[i] = export.Column{Name: name, Type: figureTypes[name], Rounded: strings.HasSuffix(name, "_rate")}
	}
	return columns
}

// bucketColumns names one group "group", and each of several by its path. Measures are text, which keeps every digit.
func bucketColumns(b *scope.Breakdown) (columns []export.Column) {
	if b.HasSlots() {
		columns = columnsOf("slot")
	} else if b.Interval != insight.NoInterval {
		columns = columnsOf("start", "end")
	}
	for i, path := range b.GroupBy {
		if len(b.GroupBy) == 1 {
			path.Text = "group"
		}
		columns = append(columns, export.Column{Name: path.Text, Member: fmt.Sprint("groups.", i)})
	}
	if b.Top != 0 {
		columns = append(columns, columnsOf("rest")...)
	}
	columns = append(columns, columnsOf("count", "outcomes.success", "outcomes.failure", "outcomes.pending", "outcomes.unknown")...)
	for _, m := range b.Measures {
		typ := event.JSON
		if m.Function == insight.Distinct {
			typ = event.Integer
		}
		columns = append(columns,
			export.Column{Name: m.Text, Member: "measures." + gjson.Escape(m.Text), Type: typ},
			export.Column{Name: "unmeasured." + m.Text, Member: "unmeasured." + gjson.Escape(m.Text), Type: event.Integer})
	}
	return columns
}

// figureTypes has the members of entities, flows and buckets that are not strings.
var figureTypes = map[string]event.Type{
	"start": event.Time, "end": event.Time, "first_timestamp": event.Time, "last_timestamp": event.Time, "slot": event.Integer,
	"count": event.Integer, "event_count": event.Integer, "failure_count": event.Integer, "duration_us": event.Integer,
	"outcomes.success": event.Integer, "outcomes.failure": event.Integer, "outcomes.pending": event.Integer, "outcomes.unknown": event.Integer,
	"drift.count": event.Integer, "drift.paths": event.JSON, "drift.more_paths": event.JSON,
	"changes": event.Integer, "entities": event.Integer, "before.count": event.Integer, "before.failures": event.Integer,
	"after.count": event.Integer, "after.failures": event.Integer, "before.failure_rate": event.JSON, "after.failure_rate": event.JSON,
	"failed_steps": event.JSON, "failed_children": event.Integer, "rest": event.JSON,
}
