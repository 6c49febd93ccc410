package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// The outcomes of a target.
const (
	met        = "met"
	missed     = "**missed**"
	unmeasured = "not measured"
	void       = "**void**"
)

// A target is a bound on a ratio that a figure gives. The ratio is NaN if it was not measured.
type target struct {
	operations *regexp.Regexp
	unit       string
	goal
}

type goal struct {
	text  string
	ratio func(*report, *figure) float64
	holds func(ratio float64) bool
}

var (
	lookups = regexp.MustCompile(`^(next-page|entity|flow|actor/.*|batch-get)$`)
	bulk    = regexp.MustCompile(`^ingest/(batch|import)/`)
)

var targets = []target{
	{lookups, unitMillis, leads(1, namePostgREST)},
	{lookups, unitRequests, leads(2, namePostgREST)},
	{regexp.MustCompile(`/unfiltered/`), unitMillis, leads(2, nameClickHouse)},
	{regexp.MustCompile(`/filtered/`), unitMillis, leads(10, nameClickHouse)},
	{regexp.MustCompile(`/(un)?filtered/`), unitMillis, goal{"within 1.5x of the smaller log", growth, atMost(1.5)}},
	{regexp.MustCompile(`/metadata/`), unitMillis, leads(2, namePostgREST, nameClickHouse, nameSQL)},
	{regexp.MustCompile(`^(entities|flows)/`), unitMillis, leads(2, nameClickHouse)},
	{regexp.MustCompile(`^hourly/`), unitMillis, leads(10, nameClickHouse)},
	{regexp.MustCompile(`^walk/`), unitEvents, goal{"the lesser of 200000/s and 2x postgrest", walkMargin, atLeast(1)}},
	{regexp.MustCompile(`^client-walk/\w+$`), unitEvents, goal{"within 1.3x of a bare loop", timesBare, atMost(1.3)}},
	{regexp.MustCompile(`^report/`), unitEvents, leads(0.5, nameSQL)},
	{bulk, unitEvents, leads(4, namePostgREST)},
	{bulk, unitEvents, leads(1, nameSQL)},
	{regexp.MustCompile(`^ingest/(batch|import)/full`), unitEvents, goal{"0.7x the empty log", shareOfEmpty, atLeast(0.7)}},
	{regexp.MustCompile(`^ingest/(import|kafka)/empty`), unitEvents, goal{"0.8x plain batches", shareOfBatch, atLeast(0.8)}},
	{regexp.MustCompile(`^ingest/(cloudtrail|csv)/empty`), unitEvents, goal{"0.5x import of our own shape", shareOfImport, atLeast(0.5)}},
	{regexp.MustCompile(`^ingest/single/`), unitEvents, leads(2, namePostgREST)},
	{regexp.MustCompile(`^disk$`), unitBytes, leads(2, nameSQL, namePostgREST)},
	{regexp.MustCompile(`^memory$`), unitMiB, goal{"under 512 MiB", shareOf512, atMost(1)}},
}

func atLeast(bound float64) func(float64) bool { return func(v float64) bool { return v >= bound } }
func atMost(bound float64) func(float64) bool  { return func(v float64) bool { return v <= bound } }

func leads(factor float64, peers ...string) goal {
	against := peers[0]
	if len(peers) > 2 {
		against = "the best peer"
	}
	return goal{
		fmt.Sprintf("%gx %s", factor, against),
		func(_ *report, f *figure) float64 { return f.lead(peers...) },
		atLeast(factor),
	}
}

// ours returns auditapi's value in another figure, which may be nil.
func ours(f *figure) float64 {
	if f == nil {
		return 0
	}
	return f.Values[nameOurs]
}

func growth(r *report, f *figure) float64 {
	if r.smaller == nil {
		return math.NaN()
	}
	return quotient(ours(f), ours(r.smaller.find(f.Operation, f.Unit)))
}

func shareOfEmpty(r *report, f *figure) float64 {
	return quotient(ours(f), ours(r.find(strings.TrimSuffix(f.Operation, "full")+"empty", f.Unit)))
}

func shareOfBatch(r *report, f *figure) float64 {
	return quotient(ours(f), ours(r.find(ingest{inBatches, true}.name(), f.Unit)))
}

func shareOfImport(r *report, f *figure) float64 {
	return quotient(ours(f), ours(r.find(ingest{byImport, true}.name(), f.Unit)))
}

func shareOf512(_ *report, f *figure) float64 { return quotient(ours(f), 512) }

// walkMargin can tell without the peer only if the fixed rate is reached.
func walkMargin(_ *report, f *figure) float64 {
	const enough = 200_000
	if _, ok := f.Values[namePostgREST]; !ok && ours(f) >= enough {
		return ours(f) / enough
	}
	return quotient(ours(f), min(enough, 2*f.Values[namePostgREST]))
}

type verdict struct {
	goal, outcome string
	ratio         float64
}

func (v verdict) String() string {
	return strings.TrimSpace(v.goal + ": " + v.outcome + " " + times(v.ratio))
}

// verdicts judges a figure. After any failure of its operation no target counts as met, since the wrong answer
// may have been auditapi's.
func (r *report) verdicts(f *figure) (all []verdict) {
	failed := slices.ContainsFunc(r.Failures, func(x failure) bool { return x.Operation == f.Operation })
	for _, t := range targets {
		if t.unit != f.Unit || !t.operations.MatchString(f.Operation) {
			continue
		}
		v := verdict{t.text, missed, t.ratio(r, f)}
		switch {
		case failed:
			v.outcome = void
		case math.IsNaN(v.ratio):
			v.outcome = unmeasured
		case t.holds(v.ratio):
			v.outcome = met
		}
		all = append(all, v)
	}
	return all
}
