package channel

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// splunk is the format of the HTTP Event Collector. It leaves the index and the source type to the token.
var splunk = Format{
	Name: "splunk", Batch: usualBatch, maxBatch: maxBatch, contentType: jsonType, between: "\n", judge: judgeSplunk,
	AppendItem: func(dst []byte, e *event.Event, p event.Projection) []byte {
		dst = append(dst, '{')
		if at := int64(e.Timestamp); at >= 0 {
			dst = fmt.Appendf(dst, `"time":%d.%06d,`, at/1e6, at%1e6)
		}
		return append(e.AppendJSON(append(dst, `"source":"auditapi","event":`...), p), '}')
	},
}

// splunkSetUp has the codes of a 400 that blame the token or the request's headers: the index, the channel,
// acknowledgement, and a token in the query.
var splunkSetUp = []int64{7, 10, 11, 14, 16}

// judgeSplunk goes by the collector's code. It indexes the events before the first invalid one, and reads no further.
func judgeSplunk(a answer, events int) Result {
	code, invalid := gjson.GetBytes(a.body, "code"), gjson.GetBytes(a.body, "invalid-event-number")
	if a.Failure != "" && code.Type == gjson.Number {
		a.Failure += fmt.Sprint(", with code ", code.Int())
	}
	switch n := int(invalid.Int()); {
	case a.status != http.StatusBadRequest:
	case slices.Contains(splunkSetUp, code.Int()):
		a.Down = true
		return a.Result
	case invalid.Type == gjson.Number && n >= 0 && n < events:
		parts := []Part{{n, &Result{}}, {1, &Result{Failure: a.Failure, Final: true}}, {Events: events - n - 1}}
		return Result{Failure: a.Failure, Parts: slices.DeleteFunc(parts, func(p Part) bool { return p.Events == 0 })}
	}
	return halveIfRefused(a, events)
}
