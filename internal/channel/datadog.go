package channel

import (
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// Datadog drops a log, and still answers 202, if its date is over 18 hours past or over 2 ahead. These leave a margin.
const (
	datadogPast   = 17 * time.Hour
	datadogFuture = time.Hour
)

// datadog is the format of the logs intake, version 2. The event is nested, so that Datadog takes none of its
// members for a reserved attribute. One whose time Datadog would not accept goes without a date, and gets that of its arrival.
var datadog = Format{
	Name: "datadog", Batch: usualBatch, maxBatch: 1000, maxItem: 1_000_000, contentType: jsonType, open: "[", between: ",", close: "]",
	AppendItem: func(dst []byte, e *event.Event, p event.Projection) []byte {
		status := "info"
		if failed(e, p) {
			status = "error"
		}
		dst = append(append(dst, `{"ddsource":"auditapi","service":"auditapi","status":"`...), status...)
		if age := time.Since(e.Timestamp.Time()); age < datadogPast && age > -datadogFuture {
			dst = e.Timestamp.Time().AppendFormat(append(dst, `","date":"`...), "2006-01-02T15:04:05.000Z")
		}
		dst = append(append(dst, `","message":"`...), valueOf(e, p, event.ActivityType)...)
		return append(e.AppendJSON(append(dst, `","audit":`...), p), '}')
	},
	judge: func(a answer, events int) Result {
		a.Final = a.refused()
		return halveIfRefused(a, events)
	},
}
