package channel

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// otlp is OpenTelemetry's logs over HTTP, in JSON. A record's body is the event's JSON as a string, which keeps its numbers exact.
var otlp = Format{
	Name: "otlp", Batch: usualBatch, maxBatch: maxBatch, contentType: jsonType, AppendItem: appendLogRecord, judge: judgeOTLP,
	open: `{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"auditapi"}}]},` +
		`"scopeLogs":[{"scope":{"name":"auditapi"},"logRecords":[`,
	between: ",", close: `]}]}]}`,
}

func appendLogRecord(dst []byte, e *event.Event, p event.Projection) []byte {
	if failed(e, p) {
		dst = append(dst, `{"severityNumber":17,"severityText":"ERROR"`...)
	} else {
		dst = append(dst, `{"severityNumber":9,"severityText":"INFO"`...)
	}
	if dst = appendNanos(dst, `,"timeUnixNano":"`, e.Timestamp); p.Fields.Has(event.ReceivedAt) {
		dst = appendNanos(dst, `,"observedTimeUnixNano":"`, e.ReceivedAt)
	}
	dst = event.AppendID(append(dst, `,"attributes":[{"key":"log.record.uid","value":{"stringValue":`...), e.ID)
	dst = append(append(dst, `}}],"eventName":"`...), valueOf(e, p, event.ActivityType)...)
	dst = append(dst, `","body":{"stringValue":"`...)

	// Compact JSON has no control character, so only its quotes and backslashes need escaping.
	start := len(dst)
	dst = e.AppendJSON(dst, p)
	end := len(dst)
	for _, c := range dst[start:end] {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), `"}}`...)
}

// appendNanos appends a member for a time, unless that is outside what OTLP can say.
func appendNanos(dst []byte, start string, at event.Micros) []byte {
	if at < 0 || at > math.MaxInt64/1000 {
		return dst
	}
	return append(strconv.AppendInt(append(dst, start...), int64(at)*1000, 10), '"')
}

// otlpPassing are the only statuses after which OTLP lets a client send the same again.
var otlpPassing = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// judgeOTLP fails the whole of a batch that is accepted in part, since the answer does not say which part.
func judgeOTLP(a answer, events int) Result {
	if rejected := gjson.GetBytes(a.body, "partialSuccess.rejectedLogRecords").Int(); a.Failure == "" && rejected > 0 {
		return Result{Failure: fmt.Sprintf("the receiver rejected %d of the %d events, and took the others", rejected, events), Final: true}
	}
	if a.Final = a.status >= 400 && !slices.Contains(otlpPassing, a.status); a.status == http.StatusRequestEntityTooLarge {
		return halveIfRefused(a, events)
	}
	return a.Result
}
