package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/pgtest"
)

// quickArgs makes a run as short as it can be, on a PostgreSQL of the test's own.
func quickArgs(t *testing.T) []string {
	return []string{"-postgres", pgtest.Start(t, nil).URL(), "-n", "3000", "-ingest", "1000", "-time", "10ms", "-steady", "10ms"}
}

func openBench(t *testing.T, args ...string) *bench {
	t.Helper()
	o, err := parseOptions(args)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{options: o}
	t.Cleanup(b.close)
	if err := b.open(t.Context()); err != nil {
		t.Fatal(err)
	}
	return b
}

func TestWholeRunAgreesAndKeepsItsData(t *testing.T) {
	args := quickArgs(t)
	first := openBench(t, append(args, "-skip", "^cold/[^f]")...) // Each of those starts three servers.
	first.measure(t.Context())
	if first.report.Failures != nil {
		t.Fatal(first.report.markdown())
	}
	absent := regexp.MustCompile("metadata|substring/context") // The generated events may have no such values.
	for _, op := range first.operations() {
		measured := slices.ContainsFunc(first.report.Figures, func(f *figure) bool {
			return strings.HasPrefix(f.Operation, op.name) && (f.Values[nameOurs] > 0 || f.Absent && absent.MatchString(op.name))
		})
		if !measured {
			t.Errorf("no figure for %s", op.name)
		}
	}

	// The peer now holds more than the file, and must still agree.
	args = append(args, "-binary", first.ours.binary, "-run", "^(lookup/|question/(entities|flow))")
	for _, tt := range []struct {
		flags []string
		kept  bool
	}{{nil, true}, {[]string{"-reload", nameSQL}, false}} {
		again := openBench(t, append(args, tt.flags...)...)
		if again.measure(t.Context()); again.report.Failures != nil {
			t.Fatal(tt.flags, again.report.markdown())
		}
		peerHolds, err := countFrom(t.Context(), again.contenders[1], time.Time{})
		if err != nil || again.profile.stored != 3000 || peerHolds > 3000 != tt.kept {
			t.Errorf("%v: auditapi holds %d events and the peer %d: %v", tt.flags, again.profile.stored, peerHolds, err)
		}
	}

	targeted := openBench(t, append(args, "-baseline", first.ours.binary, "-targets", "-run", "^(evidence/|cold/top/actors)")...)
	targeted.measure(t.Context())
	var got []string
	for _, f := range targeted.report.Figures {
		got = append(got, fmt.Sprint(f.Operation, slices.Sorted(maps.Keys(f.Values))))
	}
	want := []string{"question/top/actors[auditapi]", "cold/top/actors[auditapi]", "evidence/verify[auditapi baseline]"}
	if len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		t.Errorf("with -targets, got the figures %v, want first %v", got, want)
	}
}

// A liar spoils the answers of a real contender.
type liar struct {
	contender
	spoil func(*answer)
}

func (liar) name() string { return namePostgREST }

func (l liar) read(q query) (call, error) {
	do, err := l.contender.read(q)
	return func(ctx context.Context, decode bool) (answer, error) {
		got, err := do(ctx, decode)
		if len(got.Items) > 1 {
			l.spoil(&got)
		}
		return got, err
	}, err
}

// forgetful acknowledges a batch whose last event it has dropped.
type forgetful struct{ contender }

func (f forgetful) write(events [][]byte) (call, error) {
	return f.contender.write(events[:len(events)-1])
}

func TestWrongAnswersAreCaught(t *testing.T) {
	b := openBench(t, append(quickArgs(t), "-contenders", nameSQL)...)
	honest := b.contenders[0]
	for _, tt := range []struct {
		fault, operation, want string
		contender              contender
	}{
		{"total", "first-page/unfiltered/wide", "totals of", liar{honest, func(a *answer) { a.Total++ }}},
		{"order", "first-page/unfiltered/wide", "item 0 is", liar{honest, func(a *answer) { slices.Reverse(a.Items) }}},
		{"short page", "next-page", "200 and 199 items", liar{honest, func(a *answer) { a.Items = a.Items[1:] }}},
		{"other event", "lookup/batch-get", "disagree", liar{honest, func(a *answer) { a.Items[0] = a.Items[1] }}},
		{"other state", "subjects/states", "disagree", liar{honest, func(a *answer) { a.Items[0].Timestamp = a.Items[0].Timestamp.Add(time.Second) }}},
		{"other count", "question/top/actors", "disagree", liar{honest, func(a *answer) { a.Items[0].Count++ }}},
		{"other measure", "measure/distinct-by-day/all", "a measure of", liar{honest, func(a *answer) { a.Items[0].Measure++ }}},
		{"short walk", "walk/serial", "a walk gave", liar{honest, func(a *answer) { a.Items = a.Items[1:] }}},
		{"lost write", "ingest/batch/full", "has acknowledged", forgetful{honest}},
	} {
		t.Run(tt.fault, func(t *testing.T) {
			b.contenders, b.report = []contender{honest, tt.contender}, new(report)
			b.only = regexp.MustCompile("^(" + tt.operation + "|count/unfiltered/wide)$")
			b.measure(t.Context())
			got := b.report.Failures
			if len(got) != 1 || got[0].Operation != tt.operation || !strings.Contains(got[0].Error, tt.want) {
				t.Errorf("failures = %v, want one of %s with %q", got, tt.operation, tt.want)
			}
			if b.report.find("count/unfiltered/wide", unitMillis).Values[nameSQL] == 0 {
				t.Error("the other operation was lost")
			}
		})
	}
}

func TestOwnTieOrderExcusesOnlyTies(t *testing.T) {
	// Each word is an id, whose digit is its timestamp.
	parse := func(page string) (got answer) {
		for id := range strings.FieldsSeq(page) {
			got.Items = append(got.Items, item{ID: id, Timestamp: time.Unix(int64(id[0]), 0)})
		}
		return got
	}
	for _, tt := range []struct {
		page  string
		limit int
		own   bool
		agree bool
	}{
		{"3a 3b 2a 1b", 4, false, false},
		{"3a 3b 2a 1b", 4, true, true},
		{"3b 3a 2a 1a", 4, true, true},
		{"3b 3a 2a 1a", 5, true, false},
		{"3b 3c 2a 1b", 4, true, false},
		{"3b 2a 3a 1b", 4, true, false},
		{"3b 3a 2a 0b", 4, true, false},
	} {
		got := parse(tt.page)
		got.OwnTieOrder = tt.own
		if err := differ(query{Limit: tt.limit}, parse("3b 3a 2a 1b"), got); (err == nil) != tt.agree {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}

func TestVerdicts(t *testing.T) {
	type values = map[string]float64
	for _, tt := range []struct {
		operation, unit string
		values          values
		failed          bool
		outcome         string
		ratio           float64
	}{
		{"lookup/entity", unitMillis, values{nameOurs: 2, namePostgREST: 1}, false, met, 0.5},
		{"lookup/entity", unitMillis, values{nameOurs: 4, namePostgREST: 1}, false, missed, 0.25},
		{"lookup-2048/entity", unitRequests, values{nameOurs: 2, namePostgREST: 1}, false, met, 2},
		{"lookup-2048/entity", unitRequests, values{nameOurs: 9, namePostgREST: 1}, true, void, 9},
		{"lookup-2048/entity", unitRequests, values{nameOurs: 9, nameSQL: 1}, false, unmeasured, math.NaN()},
		{"count/unfiltered/wide", unitMillis, values{nameOurs: 1, nameClickHouse: 4}, false, met, 4},
		{"count/filtered/type", unitMillis, values{nameOurs: 1, nameClickHouse: 4}, false, missed, 4},
		{"question/flows/failed", unitMillis, values{nameOurs: 2, nameClickHouse: 90, nameVictoriaLogs: 3}, false, missed, 1.5},
		{"question/flows/failed", unitMillis, values{nameOurs: 2, nameClickHouse: 90}, false, unmeasured, 45},
		{"cold/flows/failed", unitMillis, values{nameOurs: 2, nameClickHouse: 90, nameVictoriaLogs: 3}, false, met, 1.5},
		{diskLoaded, unitBytes, values{nameOurs: 80, nameSQL: 800, nameClickHouse: 60}, false, missed, 0.75},
		{diskRandom, unitBytes, values{nameOurs: 100}, false, met, 1},
		{purgeGroup, unitEvents, values{nameOurs: 50_000}, false, missed, 0.5},
		{"memory/512", unitMiB, values{nameOurs: 1024}, false, missed, 0.5},
	} {
		r := &report{Contenders: slices.Collect(maps.Keys(tt.values))}
		r.figure(diskLoaded, unitBytes).Values[nameClickHouse] = 65
		if tt.failed {
			r.Failures = []failure{{Operation: tt.operation}}
		}
		got := r.verdicts(&figure{Operation: tt.operation, Unit: tt.unit, Values: tt.values})[0]
		if got.outcome != tt.outcome || times(got.ratio) != times(tt.ratio) {
			t.Errorf("%s %v: got %v, want %s %s", tt.operation, tt.values, got, tt.outcome, times(tt.ratio))
		}
	}
}

func TestATargetIsJudgedByItsWorstFigure(t *testing.T) {
	r := &report{Contenders: []string{nameOurs, namePostgREST}}
	for operation, rate := range map[string]float64{"ingest/single/empty": 3, "ingest/single/full": 1.5, "walk/serial": 4, "walk/parallel": 2} {
		r.figure(operation, unitEvents).Values = map[string]float64{nameOurs: rate, namePostgREST: 1}
	}
	for _, want := range []string{
		"| Single events | 2x postgrest | **missed** | 1 of 2 | ingest/single/full 1.50x |",
		"| Walks | 2x postgrest | met | 2 of 2 | walk/parallel 2.00x |",
		"| Verify | 2x baseline | not measured | | |",
	} {
		if got := r.markdown(); !strings.Contains(got, want) {
			t.Errorf("no line %q in:\n%s", want, got)
		}
	}
}
