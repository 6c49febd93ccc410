package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/work"
)

// A gauge reports one value, with its labels as names and values in turn.
type gauge func(name, help string, value float64, labels ...string)

// A sampler reports values that are found only when Prometheus asks.
type sampler func(context.Context, gauge)

const scrapeTimeout = 8 * time.Second

// metricsFlag adds --metrics-addr, and returns a part for [serve] that answers there.
func metricsFlag(cmd *cobra.Command) func(*slog.Logger, *server.Front, ...sampler) func(context.Context) error {
	addr := cmd.Flags().String("metrics-addr", "", "the address on which to serve Prometheus metrics, which need no key (default none)")
	return func(log *slog.Logger, front *server.Front, samplers ...sampler) func(context.Context) error {
		return func(ctx context.Context) error {
			if *addr == "" {
				return nil
			}
			socket, err := net.Listen("tcp", *addr)
			if err != nil {
				return fmt.Errorf("%w; choose another address with --metrics-addr", err)
			}
			log.InfoContext(ctx, "serving metrics", "url", "http://"+localAddress(socket)+"/metrics")
			return serveMetrics(ctx, socket, append(samplers, sampleBuild, sampleBudgets(front.Gate.Usage)))
		}
	}
}

func serveMetrics(ctx context.Context, socket net.Listener, samplers []sampler) error {
	sampled := prometheus.NewRegistry()
	sampled.MustRegister(unchecked(func(metrics chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
		defer cancel()
		for _, sample := range samplers {
			sample(ctx, func(name, help string, value float64, labels ...string) {
				named := prometheus.Labels{}
				for i := 0; i < len(labels); i += 2 {
					named[labels[i]] = labels[i+1]
				}
				metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("auditapi_"+name, help, nil, named), prometheus.GaugeValue, value)
			})
		}
	}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, sampled},
		promhttp.HandlerOpts{MaxRequestsInFlight: 3, ErrorHandling: promhttp.ContinueOnError}))
	s := &http.Server{Handler: mux, ReadTimeout: 2 * scrapeTimeout, WriteTimeout: 2 * scrapeTimeout, MaxHeaderBytes: 8 << 10}
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	if err := s.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// unchecked is a collector that does not say beforehand what it will collect.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)           {}
func (u unchecked) Collect(metrics chan<- prometheus.Metric) { u(metrics) }

func sampleBuild(_ context.Context, set gauge) {
	set("build_info", "The version of this auditapi.", 1, "version", version())
}

func sampleBudgets(usage func() []admit.Usage) sampler {
	return func(_ context.Context, set gauge) {
		for _, u := range usage() {
			set("budget_size", "What may be held of a budget.", float64(u.Size), "budget", u.Name)
			set("budget_used", "What is held of a budget.", float64(u.Used), "budget", u.Name)
			set("budget_waiting", "Requests, or steps of jobs, that wait for a budget.", float64(u.Waiting), "budget", u.Name)
		}
	}
}

// sampleDatabase reports the installation's condition, which is the same on every server.
func sampleDatabase(db *database, services server.Services) sampler {
	return func(ctx context.Context, set gauge) {
		c, err := examine(ctx, db.store, services)
		if set("database_up", "Whether the database answered this scrape.", oneIf(err == nil)); err != nil {
			return
		}
		set("problems", "Problems that `auditapi status` would name.", float64(len(c.Problems)))
		set("database_bytes", "The size of the database.", float64(c.DatabaseBytes))
		set("purged_events", "Events that retention has purged.", float64(c.PurgedEvents))
		set("last_purge_timestamp_seconds", "When it last purged any, or 0.", float64(max(c.LastPurgeAt.Unix(), 0)))
		for _, b := range c.Backlogs {
			set("backlog", "Background work that is still to do.", float64(b.Waiting), "of", b.Name)
			if !b.Oldest.IsZero() {
				set("backlog_age_seconds", "How long the oldest of it has waited.", time.Since(b.Oldest).Seconds(), "of", b.Name)
			}
		}
		for kind, failing := range failingKinds(c.Jobs) {
			set("job_failing", "Whether a background job failed when it last ran.", oneIf(failing), "name", kind)
		}
		for _, r := range c.Replicas {
			if set("replica_up", "Whether a replica answers as a standby.", oneIf(r.Failure == ""), "replica", r.Address); r.Failure == "" {
				set("replica_lag_bytes", "Write-ahead log that it has yet to replay.", float64(r.LagBytes), "replica", r.Address)
			}
		}
	}
}

// failingKinds takes jobs such as "purge of acme" together, since no label may name a tenant.
func failingKinds(jobs []work.State) map[string]bool {
	failing := map[string]bool{}
	for _, job := range jobs {
		kind, _, _ := strings.Cut(job.Name, " of ")
		failing[kind] = failing[kind] || job.Failing
	}
	return failing
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
