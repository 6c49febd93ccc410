package query

import (
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A grouped is a sum that takes the group of its subject.
type grouped interface {
	AddGroup(first keyset.Key, group insight.Text)
}

// A memberGroup is the value at a path of a member's first matching row that has one.
type memberGroup struct {
	key   keyset.Key // without its id
	group insight.Text
}

// findGroups gives the members their groups, as far as the match of a selection shows them.
func (m *match) findGroups(class insight.Class, sel Selection, path filter.Path) {
	g, subjects, groups := &m.gathered, m.memberCounter(class), m.newCounter(1)
	g.groups = append(g.groups[:0], make([]memberGroup, len(g.members))...)
	m.addGroups(groups, sel, path)
	var owners []int32
	var texts []insight.Text // by cell
	for n, end := m.pages(); n < end; n++ {
		rows := m.page(n)
		if owners = owners[:0]; len(rows) == 0 {
			continue
		}
		for _, key := range m.keysOf(subjects, n, rows) {
			owners = append(owners, subjects.find(key))
		}
		keys := m.keysOf(groups, n, rows)
		for i := range min(len(keys), len(owners)) {
			cell := groups.find(keys[i])
			if int(cell) == len(texts) {
				texts = append(texts, insight.Text(m.value(groups, &groups.cells[cell], 0)))
			}
			if int(owners[i]) >= len(g.members) || texts[cell] == "" {
				continue
			}
			var key keyset.Key
			key.Timestamp, key.Seq = m.TimeAndSeq(int(rows[i]))
			if first := &g.groups[owners[i]]; first.group == "" || keyset.OldestFirstBySeq.Compare(key, first.key) < 0 {
				*first = memberGroup{key, texts[cell]}
			}
		}
	}
}
