// Package metric holds the counters that a process keeps for Prometheus. No label takes its value from a
// caller, a tenant or an event, so the series are few and tell nothing of the data.
package metric

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The metrics.
var (
	Requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "auditapi_requests_total", Help: "Requests answered, by route and status.",
	}, []string{"route", "status"})
	RequestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "auditapi_request_duration_seconds", Help: "Time from a request's headers to the end of its answer.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 4, 10),
	}, []string{"route"})
	AnswerBytes = counter("answer_bytes", "Bytes of answers sent.")

	EventsAccepted   = counter("events_accepted", "New events stored through the API.")
	EventsDuplicated = counter("events_duplicated", "Events that were sent again and not stored twice.")
	TripwireFailures = counter("tripwire_failures", "Reads and report runs that did not add up to their total.")
	ConnectionsCut   = counter("connections_cut", "Connections closed to make room for others.")
)

func counter(name, help string) prometheus.Counter {
	return promauto.NewCounter(prometheus.CounterOpts{Name: "auditapi_" + name + "_total", Help: help})
}
