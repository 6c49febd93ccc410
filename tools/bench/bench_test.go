package main

import (
	"context"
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
	return []string{"-postgres", pgtest.Start(t, nil).URL(), "-n", "3000", "-ingest", "1000", "-time", "10ms"}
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
	first := openBench(t, args...)
	first.measure(t.Context())
	if first.report.Failures != nil {
		t.Fatal(first.report.markdown())
	}
	for _, op := range first.operations() {
		measured := slices.ContainsFunc(first.report.Figures, func(f *figure) bool {
			return strings.HasPrefix(f.Operation, op.name) && (f.Values[nameOurs] > 0 || f.Absent && strings.Contains(op.name, "metadata"))
		})
		if !measured {
			t.Errorf("no figure for %s", op.name)
		}
	}

	// The contenders now hold more than the file, and not the same events.
	args = append(args, "-binary", first.ours.binary, "-run", "^(entity|actor|count)")
	for _, tt := range []struct {
		flags []string
		kept  bool
	}{{nil, true}, {[]string{"-reload", nameOurs}, false}} {
		var out strings.Builder
		if err := run(t.Context(), append(args, tt.flags...), &out); err != nil {
			t.Fatalf("%v: %v\n%s", tt.flags, err, &out)
		}
		if reloaded := strings.HasPrefix(out.String(), "3000 events"); reloaded == tt.kept {
			t.Errorf("%v: want the data kept = %v, got:\n%s", tt.flags, tt.kept, &out)
		}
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
		{"order", "first-page/unfiltered/wide", "event 0 is", liar{honest, func(a *answer) { slices.Reverse(a.Items) }}},
		{"short page", "next-page", "200 and 199 events", liar{honest, func(a *answer) { a.Items = a.Items[1:] }}},
		{"other event", "batch-get", "disagree", liar{honest, func(a *answer) { a.Items[0] = a.Items[1] }}},
		{"other state", "subjects/states", "disagree", liar{honest, func(a *answer) { a.Items[0].Timestamp = a.Items[0].Timestamp.Add(time.Second) }}},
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
		{"entity", unitMillis, values{nameOurs: 2, namePostgREST: 1}, false, missed, 0.5},
		{"entity", unitRequests, values{nameOurs: 2, namePostgREST: 1}, false, met, 2},
		{"entity", unitRequests, values{nameOurs: 9, namePostgREST: 1}, true, void, 9},
		{"entity", unitRequests, values{nameOurs: 9, nameSQL: 1}, false, unmeasured, math.NaN()},
		{"count/unfiltered/wide", unitMillis, values{nameOurs: 1, nameClickHouse: 4}, false, met, 4},
		{"count/filtered/type", unitMillis, values{nameOurs: 1, nameClickHouse: 4}, false, missed, 4},
		{"count/metadata/rare", unitMillis, values{nameOurs: 2, nameClickHouse: 3, nameSQL: 90}, false, missed, 1.5},
		{"walk/serial", unitEvents, values{nameOurs: 100_000, namePostgREST: 40_000}, false, met, 1.25},
		{"walk/serial", unitEvents, values{nameOurs: 200_000, namePostgREST: 150_000}, false, met, 1},
		{"walk/serial", unitEvents, values{nameOurs: 100_000}, false, unmeasured, math.NaN()},
		{"disk", unitBytes, values{nameOurs: 500, nameSQL: 800, nameClickHouse: 60}, false, missed, 1.6},
		{"memory", unitMiB, values{nameOurs: 1024}, false, missed, 2},
	} {
		r := new(report)
		if tt.failed {
			r.Failures = []failure{{Operation: tt.operation}}
		}
		got := r.verdicts(&figure{Operation: tt.operation, Unit: tt.unit, Values: tt.values})[0]
		if got.outcome != tt.outcome || times(got.ratio) != times(tt.ratio) {
			t.Errorf("%s %v: got %v, want %s %s", tt.operation, tt.values, got, tt.outcome, times(tt.ratio))
		}
	}
}
