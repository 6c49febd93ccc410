package alert

import (
	"context"
	"fmt"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/window"
)

// A family is alerts that share a tallying, a length of window and a position.
type family struct {
	tallying
	members []*member
	groups  [][]string // those of each member, if the tallying is shared
}

type familyKey struct {
	tallying string
	length   event.Micros
	from     position
}

func (m *member) keyOf(t tallying) familyKey { return familyKey{t.key, m.rule.Length, m.from} }

func alone(m *member) *family { return &family{tallying: m.own, members: []*member{m}} }

// allBelow reports whether every member watches for too few events.
func (f *family) allBelow() bool {
	return !slices.ContainsFunc(f.members, func(m *member) bool { return !m.rule.Below })
}

// familiesOf puts each alert in the largest family that it could be in.
func familiesOf(members []*member) (families []*family) {
	sizes := map[familyKey]int{}
	for _, m := range members {
		sizes[m.keyOf(m.own)]++
		for _, t := range m.shared {
			sizes[m.keyOf(t)]++
		}
	}
	byKey := map[familyKey]*family{}
	for _, m := range members {
		best := m.own
		for _, t := range m.shared {
			if sizes[m.keyOf(t)] > sizes[m.keyOf(best)] {
				best = t
			}
		}
		f := byKey[m.keyOf(best)]
		if f == nil {
			f = &family{tallying: best}
			byKey[m.keyOf(best)], families = f, append(families, f)
		}
		if f.members = append(f.members, m); best.groups != nil {
			f.groups = append(f.groups, best.groups)
		}
	}
	for _, f := range families {
		if f.groups != nil {
			f.tallying = f.only(slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.groups...)))))
		}
	}
	return families
}

// part returns the nth member's part of the family's timelines.
func (f *family) part(n int, all window.Timelines) window.Timelines {
	if f.groups == nil {
		return all
	}
	var sum window.Timeline
	for _, group := range f.groups[n] {
		sum = append(sum, all[group]...)
	}
	return window.Timelines{"": sum}
}

// A memo is a family's counts of one snapshot. They are whole within some spans.
type memo struct {
	asOf        int64
	fingerprint keyset.Fingerprint
	spans       window.Spans
	timelines   window.Timelines
}

// evaluate takes a family through the round. If something keeps it from that, it finds out which alerts are concerned.
func (r *round) evaluate(ctx context.Context, f *family) error {
	source := &source{round: r, tallying: f.tallying}
	key := fmt.Sprint(r.lease.Log, r.lease.ID, f.members[0].rule.Length, f.key)
	m, _ := r.memos.Invalidate(key) // so that nobody else uses it meanwhile
	m, shared, err := source.count(ctx, f, m)
	if err != nil && !lasting(err) {
		return err
	}
	for i, member := range f.members {
		var failure error
		switch {
		case (err != nil || source.purged) && (f.groups != nil || member.rule.Below && !f.allBelow()): // it needs fewer events
			failure = r.evaluate(ctx, alone(member))
		case err != nil:
			member.fail(err)
		default:
			member.purged = source.purged
			failure = r.judge(ctx, member, f.part(i, shared.Old), f.part(i, shared.Fresh))
		}
		if failure != nil {
			return failure
		}
	}
	if err == nil && !source.purged {
		m.asOf, m.fingerprint = r.to.asOf, r.fingerprints[r.to.asOf]
		m.timelines.Merge(shared.Fresh, m.spans, shared.Width())
		r.memos.Set(key, m)
	}
	return nil
}

// count returns the old and the fresh events that a family's round needs, and a memo of the old ones. It reads only
// those that an earlier memo, which may be nil, lacks.
func (s *source) count(ctx context.Context, f *family, m *memo) (_ *memo, shared *window.Round, err error) {
	from := f.members[0].from
	shared = &window.Round{Rule: window.Rule{Length: f.members[0].rule.Length, Below: f.allBelow()}, Before: from.clock, Now: s.to.clock}
	matters, width := window.Span{From: event.MinTime, To: event.MaxTime}, shared.Width()
	if shared.Below { // Only the windows that the round passes count, so a purge of other events hides nothing.
		matters = shared.Needs()[0]
	}
	if shared.Fresh, err = s.between(ctx, from.asOf, s.to.asOf)(matters, width, nil); err != nil {
		return nil, nil, err
	}
	if m == nil || m.asOf > from.asOf || !s.stillHas(ctx, m.asOf, m.fingerprint) {
		m = &memo{asOf: from.asOf, timelines: window.Timelines{}}
	}
	needs := shared.Needs()
	lacking := needs.Without(m.spans)
	add := func(after int64, spans window.Spans) {
		for i := 0; i < len(spans) && err == nil && after < from.asOf; i++ {
			var more window.Timelines
			more, err = s.between(ctx, after, from.asOf)(spans[i], width, nil)
			for group, t := range more {
				m.timelines[group] = append(m.timelines[group], t...)
			}
		}
	}
	add(m.asOf, needs.Without(lacking)) // what other servers' rounds have passed
	add(0, lacking)
	m.spans, shared.Old = needs, m.timelines
	return m, shared, err
}
