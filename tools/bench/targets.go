package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// The outcomes of a target, from best to worst.
const (
	met        = "met"
	unmeasured = "not measured"
	missed     = "**missed**"
	void       = "**void**"
)

var outcomes = []string{met, unmeasured, missed, void}

// A target holds the figures of some operations to a goal.
type target struct {
	title      string
	operations *regexp.Regexp
	unit       string
	goal
}

// A goal is a lower bound on a ratio, in which more is always better. The ratio is NaN if it was not measured.
type goal struct {
	text  string
	peers []string // whose figures it needs
	ratio func(*report, *figure) float64
	least float64
}

// targets are the store's. -targets measures only what they need, and the report ends with a verdict on each.
var targets = []target{
	{"Disk", named(diskLoaded), unitBytes, leads(1, nameClickHouse)},
	{"Disk with random ids", named(diskRandom), unitBytes, goal{"at most 35 bytes over clickhouse", nil, randomIDsMargin, 1}},
	{"Disk over a year", named(diskYear), unitBytes, atMost(100, "bytes")},
	{"Batches and import", named(`ingest/(batch|import)/.*`), unitEvents, leads(2, nameClickHouse)},
	{"Batches with random ids", named(`ingest/random-ids/.*`), unitEvents, leads(1, nameClickHouse)},
	{"Batches, as an aim", named(`ingest/batch/.*`), unitEvents, leads(1, nameVictoriaLogs)},
	{"Single events", named(`ingest/single/.*`), unitEvents, leads(2, namePostgREST)},
	{"Questions", named(`question/.*`), unitMillis, leads(2, nameClickHouse, nameVictoriaLogs)},
	{"Questions, just started", named(`cold/.*`), unitMillis, leads(1, nameClickHouse, nameVictoriaLogs)},
	{"Filters and measures", named(`filter/(count|page)/(neg|prefix|suffix|number|substring).*|measure/.*`), unitMillis, leads(2, nameClickHouse, nameVictoriaLogs)},
	{"Text search", named(`filter/(count|page)/search/.*`), unitMillis, leads(2, nameClickHouse)},
	{"A filter for equal values", named(`filter/equal/.*`), unitMillis, goal{"0.8x the speed of plain parameters", nil, shareOfParameters, 0.8}},
	{"Counts and summaries", named(`.*/unfiltered/.*|(entities|flows|hourly)/all`), unitMillis, leads(2, nameClickHouse)},
	{"Counts and summaries, filtered", named(`(count|first-page)/(filtered|metadata)/.*|(entities|flows|hourly)/failed`), unitMillis, leads(10, nameClickHouse)},
	{"The page's overview", named(`overview/.*`), unitMillis, atMost(1000, "ms")},
	{"Next page", named(`next-page`), unitRequests, leads(2, namePostgREST)},
	{"Walks", named(`walk/(serial|parallel)`), unitEvents, leads(2, namePostgREST)},
	{"Lookups with --memory 2048", named(`lookup-2048/.*`), unitRequests, leads(2, namePostgREST)},
	{"Lookups", named(`lookup/.*`), unitMillis, leads(1.0/3, namePostgREST)},
	{"A purge of all", named(purgeAll), unitEvents, atLeast(1_000_000, unitEvents)},
	{"A purge of one group", named(purgeGroup), unitEvents, atLeast(100_000, unitEvents)},
	{"Verify", named(`evidence/verify`), unitEvents, leads(2, nameBaseline)},
	{"Memory", named(memoryName(defaultMemory)), unitMiB, atMost(defaultMemory, unitMiB)},
	{"Memory with --memory 2048", named(memoryName(largeMemory)), unitMiB, atMost(largeMemory, unitMiB)},
}

// sideTargets are judged beside their figures only.
var sideTargets = []target{
	{"", named(`lookup/.*`), unitMillis, goal{"0.5x its speed on the smaller log", nil, growth, 0.5}},
	{"", named(reportCSV), unitEvents, leads(0.5, nameSQL)},
	{"", named(`ingest/(import|kafka)/empty`), unitEvents, goal{"0.8x plain batches", nil, shareOf(inBatches), 0.8}},
	{"", named(`ingest/(cloudtrail|csv)/empty`), unitEvents, goal{"0.5x import of our own shape", nil, shareOf(byImport), 0.5}},
	{"", named(underAlerts), unitEvents, goal{"0.9x its rate with no alerts", nil, shareOfUnwatched, 0.9}},
	{"", named(`deliver/(stream|otlp)`), unitEvents, goal{"100000 events/s or 0.5x plain batches", nil, streamsWell, 1}},
	{"", named(clientWalks + `\w+`), unitEvents, goal{"at most 1.3x the time of a bare loop", nil, shareOfBare, 1 / 1.3}},
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }

// targeted reports whether some target needs a contender's figure for an operation.
func targeted(operation, contender string) bool {
	return slices.ContainsFunc(targets, func(t target) bool {
		return t.operations.MatchString(operation) && (contender == nameOurs || slices.Contains(t.peers, contender))
	})
}

// leads is the goal of being factor times better than the best of the peers.
func leads(factor float64, peers ...string) goal {
	ratio := func(_ *report, f *figure) float64 { return f.lead(peers...) }
	return goal{fmt.Sprintf("%.2gx %s", factor, strings.Join(peers, " and ")), peers, ratio, factor}
}

func atLeast(bound int, unit string) goal {
	ratio := func(_ *report, f *figure) float64 { return quotient(ours(f), float64(bound)) }
	return goal{fmt.Sprint("at least ", bound, " ", unit), nil, ratio, 1}
}

func atMost(bound int, unit string) goal {
	ratio := func(_ *report, f *figure) float64 { return quotient(float64(bound), ours(f)) }
	return goal{fmt.Sprint("at most ", bound, " ", unit), nil, ratio, 1}
}

func randomIDsMargin(r *report, f *figure) float64 {
	peer := r.find(diskLoaded, f.Unit).of(nameClickHouse)
	if peer == 0 {
		return math.NaN()
	}
	return quotient(peer+35, ours(f))
}

func growth(r *report, f *figure) float64 {
	if r.smaller == nil {
		return math.NaN()
	}
	return quotient(ours(r.smaller.find(f.Operation, f.Unit)), ours(f))
}

// shareOf returns the ratio to the rate of another way into an empty log.
func shareOf(way string) func(*report, *figure) float64 {
	return func(r *report, f *figure) float64 {
		return quotient(ours(f), ours(r.find(ingest{way, true}.name(), f.Unit)))
	}
}

func shareOfBare(r *report, f *figure) float64 { return 1 / timesBare(r, f) }
