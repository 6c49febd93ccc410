package query

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// An entityRow is an event, as the questions about before and after values see it.
type entityRow struct {
	keyset.Key
	*entityKind
	row int

	before, after []byte // once [match.readValues] has been called
}

// An entityKind is what some rows of a segment have in common.
type entityKind struct {
	entity          digest // zero if they have none
	typ, id         []byte
	present, erased event.Set // of [insight.ChangeFields]
	failed          bool

	place int // for the caller's use
}

// entityRows returns the matching rows whose kind keep accepts. If changes is set, those are only the ones that have
// or had a before or an after value.
func (m *match) entityRows(changes, withIDs bool, keep func(*entityKind) bool) (found []entityRow) {
	c := m.newCounter(0, slices.Concat(subjectColumns(insight.Entities), []segment.Name{segment.Presence, segment.NameOf(event.Outcome)})...)
	var kinds []*entityKind // by cell; nil for one that is not kept
	var k *entityKind       // the next, which only a kind that is kept uses up
	kindOf := func(cell *cell) *entityKind {
		present, erased := segment.ParsePresence(m.value(c, cell, 2))
		if changes && (present|erased)&insight.ChangeFields == 0 {
			return nil
		}
		if k == nil {
			k = new(entityKind)
		}
		*k = entityKind{
			id: m.value(c, cell, 0), typ: m.value(c, cell, 1), present: present & insight.ChangeFields, erased: erased & insight.ChangeFields,
			failed: event.OutcomeIndex(m.value(c, cell, 3)) == insight.Failure,
		}
		if k.id != nil {
			k.entity = entityDigest(k.typ, k.id)
		}
		if !keep(k) {
			return nil
		}
		kept := k
		k = nil
		return kept
	}
	var keys []keyset.Key
	for n, end := m.pages(); n < end; n++ {
		rows, first := m.page(n), len(found)
		if len(rows) == 0 {
			continue
		}
		for i, key := range m.keysOf(c, n, rows) {
			cell := c.find(key)
			if int(cell) == len(kinds) {
				kinds = append(kinds, kindOf(&c.cells[cell]))
			}
			if kinds[cell] != nil {
				rows[len(found)-first] = rows[i]
				found = append(found, entityRow{entityKind: kinds[cell], row: int(rows[i])})
			}
		}
		keys = m.ReadKeys(keys[:0], rows[:len(found)-first], withIDs)
		for i, key := range keys {
			found[first+i].Key = key
		}
	}
	return found
}

// rowsMemory returns about what a question's workers take if each has so many rows.
func rowsMemory(rows int) int {
	return rows * int(unsafe.Sizeof(entityRow{})+unsafe.Sizeof(entityKind{})) * min(runtime.GOMAXPROCS(0), maxWorkers)
}

func entityDigest(typ, id []byte) digest { return digestOf(id).with(digestOf(typ)) }

// readValues gives some rows their before and after values, which it decrypts.
func (m *match) readValues(rows []entityRow) {
	for i := range rows {
		r := &rows[i]
		if r.present.Has(event.EntityBefore) {
			r.before = m.Secret(event.EntityBefore, r.row)
		}
		if r.present.Has(event.EntityAfter) {
			r.after = m.Secret(event.EntityAfter, r.row)
		}
	}
}
