package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// gathered is the rows that the members of a fold have in one segment.
type gathered struct {
	members []member
	starts  []int32       // of each member in order, and then the end
	groups  []memberGroup // of each member, or none

	// By row.
	keys    []keyset.Key
	kindOf  []int32
	owners  []int32
	order   []orderedRow // one member after another
	withIDs bool

	kinds []insight.Step // without their keys
}

// An orderedRow has what most folds need of a row, so that they read memory in order.
type orderedRow struct {
	at        event.Micros
	seq       int64
	kind, row int32
}

// A member is a subject in one segment that is in a fold's census.
type member struct {
	typ, id  []byte
	key      uint32 // of its cell, in a counter of [subjectColumns]
	place    int32  // in the census
	segments int32  // how many segments the subject is in
	wanted   bool   // as far as this segment shows
}

// choose resets the gathered rows, and makes a member of each subject in keys whose place in the census takes
// accepts.
func (m *match) choose(class insight.Class, keys []uint32, share share, c *census, takes func(place int32) bool) {
	g := &m.gathered
	keys, hashes := m.hashSubjects(class, keys, share)
	ids, types := m.subjectDictionaries(class)
	g.members = slices.Grow(g.members[:0], len(keys))
	for i, key := range keys {
		c.touch(hashes, i)
		if place := int32(c.find(hashes[i])); place >= 0 && takes(place) {
			g.members = g.members[:len(g.members)+1]
			chosen := &g.members[len(g.members)-1]
			chosen.typ, chosen.id = types.Value(int(key>>16)), ids.Value(int(uint16(key)))
			chosen.key, chosen.place, chosen.segments, chosen.wanted = key, place, c.segments(place), false
		}
	}
	g.groups = g.groups[:0]
	g.keys, g.kindOf, g.owners, g.kinds = g.keys[:0], g.kindOf[:0], g.owners[:0], g.kinds[:0]
	g.starts = slices.Grow(g.starts[:0], len(g.members)+2)[:len(g.members)+2]
	clear(g.starts)
}

// sort puts the rows in order of their members.
func (g *gathered) sort() {
	for _, owner := range g.owners {
		g.starts[owner+2]++
	}
	for i := 2; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
	g.order = slices.Grow(g.order[:0], len(g.owners))[:len(g.owners)]
	for row, owner := range g.owners {
		g.order[g.starts[owner+1]] = orderedRow{g.keys[row].Timestamp, g.keys[row].Seq, g.kindOf[row], int32(row)}
		g.starts[owner+1]++
	}
}

func (g *gathered) events(member int) int { return int(g.starts[member+1] - g.starts[member]) }

// addEach adds the rows of a member to a sum.
func addEach[P interface{ Add(*insight.Step) }](g *gathered, member int, sum P) {
	for _, row := range g.order[g.starts[member]:g.starts[member+1]] {
		step := &g.kinds[row.kind]
		if step.Timestamp, step.Seq = row.at, row.seq; g.withIDs {
			step.ID = g.keys[row.row].ID
		}
		sum.Add(step)
	}
	if len(g.groups) > 0 && g.groups[member].group != "" {
		if sum, ok := any(sum).(grouped); ok {
			sum.AddGroup(g.groups[member].key, g.groups[member].group)
		}
	}
}

// stepFields are the fields that make up a step. The last is left out when steps say whether they change their
// entity.
var stepFields = [...]event.Field{event.ActivityType, event.ActivitySequence, event.Outcome, event.ParentFlowType}

// memberCounter returns a counter of subjects whose ith cell is that of the ith member.
func (m *match) memberCounter(class insight.Class) *cellCounter {
	subjects := m.newCounter(0, subjectColumns(class)...)
	for i := range m.gathered.members {
		subjects.find(uint64(m.gathered.members[i].key))
	}
	return subjects
}

// markWanted marks the members that have a matching row.
func (m *match) markWanted(class insight.Class) {
	members := m.gathered.members
	var cells []cell
	if !m.takesAll() {
		cells = m.count(m.memberCounter(class))
	}
	for i := range members {
		members[i].wanted = cells == nil || cells[i].events > 0
	}
}

// prefetch asks for all that it takes to gather every row, so that a segment which is not in the cache needs one fetch
// and no work is done twice.
func (m *match) prefetch(class insight.Class) {
	for _, name := range subjectColumns(class) {
		m.Prefetch(m.Column(name))
	}
	for _, field := range stepFields {
		m.Prefetch(m.Column(segment.NameOf(field)))
	}
	m.PrefetchTimes()
}

// gather adds the members' matching rows to the scratch.
func (m *match) gather(class insight.Class, withIDs, changes bool) {
	g, members, subjects := &m.gathered, m.gathered.members, m.memberCounter(class)
	g.withIDs = withIDs
	if ids := subjects.columns[0]; 2*len(members) < ids.Codes {
		codes := m.codes.take(len(members))
		for i, member := range members {
			codes[i] = uint16(member.key)
		}
		slices.Sort(codes)
		m.require(m.newTest(ids, slices.Compact(codes)))
	}
	var names [len(stepFields)]segment.Name
	for i, field := range stepFields {
		names[i] = segment.NameOf(field)
	}
	last := len(names) - 1
	if changes {
		names[last] = segment.Presence
	}
	kinds := m.newCounter(1, names[:]...)
	const recentBits = 9
	var recent [1 << recentBits]struct { // spares most rows the search of a long chain
		key  uint64
		cell int32 // plus 1
	}
	for n, end := m.pages(); n < end; n++ {
		rows, kept := m.page(n), 0
		if len(rows) == 0 {
			continue
		}
		for i, key := range m.keysOf(subjects, n, rows) {
			if owner := subjects.find(key); int(owner) < len(members) {
				rows[kept], g.owners = rows[i], append(g.owners, owner)
				kept++
			}
		}
		g.keys = m.ReadKeys(g.keys, rows[:kept], withIDs)
		for _, key := range m.keysOf(kinds, n, rows[:kept]) {
			known := &recent[key*0x9e3779b97f4a7c15>>(64-recentBits)]
			if known.key != key || known.cell == 0 {
				known.key, known.cell = key, 1+kinds.find(key)
			}
			g.kindOf = append(g.kindOf, int32(len(g.kinds))+known.cell-1)
		}
	}
	for i := range kinds.cells {
		var e event.Event
		for column, field := range stepFields {
			e.Values[field] = m.value(kinds, &kinds.cells[i], column)
		}
		if changes {
			present, erased := segment.ParsePresence(e.Values[stepFields[last]])
			e.Values[stepFields[last]], e.Erased = nil, present|erased
		}
		g.kinds = append(g.kinds, insight.StepOf(&e))
	}
}
