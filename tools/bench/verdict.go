package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A verdict is what one figure says about one target.
type verdict struct {
	operation, goal, outcome string
	ratio                    float64
}

func (v verdict) String() string {
	return strings.TrimSpace(v.goal + ": " + v.outcome + " " + times(v.ratio))
}

func (t target) covers(f *figure) bool {
	return !f.Absent && t.unit == f.Unit && t.operations.MatchString(f.Operation)
}

// judge counts no target as met after a failure of its operation, since the wrong answer may have been
// auditapi's, nor if a peer that might have been faster was not in the run.
func (r *report) judge(t target, f *figure) verdict {
	v := verdict{f.Operation, t.text, met, t.ratio(r, f)}
	switch {
	case r.failed(f.Operation):
		v.outcome = void
	case v.ratio < t.least:
		v.outcome = missed
	case math.IsNaN(v.ratio), slices.ContainsFunc(t.peers, func(peer string) bool { return !slices.Contains(r.Contenders, peer) }):
		v.outcome = unmeasured
	}
	return v
}

// verdicts judges a figure by every target that covers it.
func (r *report) verdicts(f *figure) (all []verdict) {
	for _, t := range slices.Concat(targets, sideTargets) {
		if t.covers(f) {
			all = append(all, r.judge(t, f))
		}
	}
	return all
}

// verdictRow judges a target by the worst of its figures.
func (r *report) verdictRow(t target) string {
	var all []verdict
	var good int
	for _, f := range r.Figures {
		if !t.covers(f) {
			continue
		}
		v := r.judge(t, f)
		if all = append(all, v); v.outcome == met {
			good++
		}
	}
	if all == nil {
		return fmt.Sprintf("| %s | %s | %s | | |", t.title, t.text, unmeasured)
	}
	worst := slices.MinFunc(all, func(a, b verdict) int {
		return cmp.Or(slices.Index(outcomes, b.outcome)-slices.Index(outcomes, a.outcome), cmp.Compare(a.ratio, b.ratio))
	})
	return fmt.Sprintf("| %s | %s | %s | %d of %d | %s %s |", t.title, t.text, worst.outcome, good, len(all), worst.operation, times(worst.ratio))
}
