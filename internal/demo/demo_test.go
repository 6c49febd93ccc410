package demo_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/demo"
)

var week = demo.Options{Seed: 1, Count: 10_000, End: time.Date(2026, 3, 6, 15, 20, 0, 0, time.UTC), Span: 7 * 24 * time.Hour}

func TestTheSameOptionsGiveTheSameLog(t *testing.T) {
	first := slices.Collect(demo.Events(week))
	if !slices.EqualFunc(first, slices.Collect(demo.Events(week)), bytes.Equal) {
		t.Error("two runs differ")
	}
	other := week
	other.Seed++
	if slices.EqualFunc(first, slices.Collect(demo.Events(other)), bytes.Equal) {
		t.Error("the seed changes nothing")
	}
}

func TestCountAndSpanAreExact(t *testing.T) {
	for _, count := range []int{0, 1, 7, 3000} {
		for _, span := range []time.Duration{0, time.Second, 90 * time.Minute, 400 * 24 * time.Hour} {
			ids := map[string]bool{}
			for text := range demo.Events(demo.Options{Count: count, End: week.End, Span: span}) {
				ids[gjson.GetBytes(text, "id").Str] = true
				if at := gjson.GetBytes(text, "timestamp").Time(); at.After(week.End) || at.Before(week.End.Add(-span)) {
					t.Fatalf("%d events in %v: one is at %v", count, span, at)
				}
			}
			if len(ids) != count {
				t.Errorf("%d events in %v: got %d ids", count, span, len(ids))
			}
		}
	}
}

func TestTheLogIsLifelike(t *testing.T) {
	seen := map[string]int{}
	outcomes, started := map[string]string{}, map[string]bool{}
	var latest time.Time
	var hours [24]int
	for text := range demo.Events(week) {
		e := gjson.ParseBytes(text)
		at, flow, outcome := e.Get("timestamp").Time(), e.Get("parent_flow.correlation_id").Str, e.Get("outcome").Str
		hours[at.Hour()]++
		if outcomes[flow] == "pending" {
			t.Fatalf("flow %s goes on after it stalled", flow)
		}
		for trait, has := range map[string]bool{
			"late":          at.Before(latest),
			"recovered":     outcomes[flow] == "failure" && outcome == "success",
			"stalled":       outcome == "pending",
			"in a child":    started[flow],
			"by a person":   e.Get("actor.name").Exists(),
			"by a service":  e.Get("actor.id_type").Str == "SERVICE",
			"a change":      e.Get("entity.before_value").Exists(),
			"rarely tagged": e.Get("metadata.audit_sample").Exists(),
		} {
			if has {
				seen[trait]++
			}
		}
		outcomes[flow], started[e.Get("target_flow.correlation_id").Str] = outcome, true
		if at.After(latest) {
			latest = at
		}
	}
	if len(seen) != 8 || seen["late"] > week.Count/50 || seen["rarely tagged"] > week.Count/50 {
		t.Errorf("want eight traits, with few late and few tagged; got %v", seen)
	}
	if hours[10] < 5*hours[3] {
		t.Errorf("no daily rhythm: %v", hours)
	}
}
