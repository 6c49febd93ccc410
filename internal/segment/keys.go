package segment

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// Each page of keys is two neighbouring parts. The first has the timestamps, seqs and times of receipt. The second
// has the ids: their first 48 bits less the timestamp's millisecond, which is 0 for most, and two halves of the rest.

// A keyZone is what the header says of a page of keys.
type keyZone struct{ times, seqs, rising Range }

// A rowKey is an event's key on its way into a segment.
type rowKey struct {
	keyset.Key
	receivedAt event.Micros
	arrival    int32 // its place in the builder
}

func splitID(id uuid.UUID, at event.Micros) [3]int64 {
	high, low := binary.BigEndian.Uint64(id[:8]), binary.BigEndian.Uint64(id[8:])
	return [3]int64{int64(high>>16) - int64(at)/1000, int64(high&0xffff<<24 | low>>40), int64(low & (1<<40 - 1))}
}

func joinID(parts [3]int64, at event.Micros) (id uuid.UUID) {
	binary.BigEndian.PutUint64(id[:8], uint64(parts[0]+int64(at)/1000)<<16|uint64(parts[1])>>24&0xffff)
	binary.BigEndian.PutUint64(id[8:], uint64(parts[1])<<40|uint64(parts[2])&(1<<40-1))
	return id
}

// writeKeys adds sorted keys. Ids whose rank is outside rising go into the index.
func (s *Segment) writeKeys(w *writer, keys []rowKey, rising Range, index *hashIndex) {
	w.layout.count(w.count)
	pack := func(keys []rowKey, of func(*rowKey) int64) Range {
		w.numbers = w.numbers[:0]
		for i := range keys {
			w.numbers = append(w.numbers, of(&keys[i]))
		}
		return w.page.pack(w.numbers)
	}
	for n := 0; len(keys) > 0; n++ {
		some := keys[:min(len(keys), keyRows)]
		keys, w.page = keys[len(some):], w.page[:0]
		zone := keyZone{
			times:  pack(some, func(k *rowKey) int64 { return int64(k.Timestamp) }),
			seqs:   pack(some, func(k *rowKey) int64 { return k.Seq }),
			rising: Empty,
		}
		s.Received = s.Received.Join(pack(some, func(k *rowKey) int64 { return int64(k.receivedAt) }))
		w.add(w.page, 0, false)

		w.page = w.page[:0]
		for third := range 3 {
			pack(some, func(k *rowKey) int64 { return splitID(k.ID, k.Timestamp)[third] })
		}
		w.add(w.page, 0, false)

		for i := range some {
			switch rank := Rank(some[i].ID); {
			case rising.Has(rank):
				zone.rising = zone.rising.With(rank)
				continue
			case rank < rising.Min:
				s.IDs.Below = s.IDs.Below.With(rank)
			default:
				s.IDs.Above = s.IDs.Above.With(rank)
			}
			index.add(HashID(some[i].ID), n)
		}
		s.Times, s.IDs.Rising = s.Times.Join(zone.times), s.IDs.Rising.Join(zone.rising)
		w.layout.span(zone.times)
		w.layout.span(zone.seqs)
		w.layout.span(zone.rising)
	}
}

func (d *decoder) keyZones(l *layout) {
	pages := pagesFor(l.rows, keyRows)
	l.firstKeys, l.keyZones = d.pages(&l.directory, 2*pages), make([]keyZone, pages)
	for i := range l.keyZones {
		l.keyZones[i] = keyZone{d.span(), d.span(), d.span()}
	}
}

// The two parts of a page of keys.
const (
	timesPart = iota
	idsPart
)

func (v View) keyPageLength(n int) int { return min(keyRows, v.rows-n*keyRows) }

// keys returns a part of the nth page of keys, or nil.
func (v View) keys(n, which int) *[3]packed {
	number := v.firstKeys + 2*n + which
	p := v.parts[number].get()
	if p == nil {
		length := v.keyPageLength(n)
		p = v.load(&v.directory, number, func(d *decoder, p *page) { p.keys = &[3]packed{d.packed(length), d.packed(length), d.packed(length)} })
		if p == nil {
			return nil
		}
	}
	return p.keys
}

// TimeAndSeq returns the timestamp and seq of a row.
func (v View) TimeAndSeq(row int) (event.Micros, int64) {
	times := v.keys(row/keyRows, timesPart)
	if times == nil {
		return 0, 0
	}
	return event.Micros(times[0].at(row % keyRows)), times[1].at(row % keyRows)
}

// Key returns the key of a row.
func (v View) Key(row int) (key keyset.Key) {
	key.Timestamp, key.Seq = v.TimeAndSeq(row)
	if ids, i := v.keys(row/keyRows, idsPart), row%keyRows; ids != nil {
		key.ID = joinID([3]int64{ids[0].at(i), ids[1].at(i), ids[2].at(i)}, key.Timestamp)
	}
	return key
}

// ReadKeys appends the keys of ascending rows, with or without their ids.
func (v View) ReadKeys(keys []keyset.Key, rows []uint16, withIDs bool) []keyset.Key {
	if withIDs {
		for _, row := range rows {
			keys = append(keys, v.Key(int(row)))
		}
		return keys
	}
	keys = append(keys, make([]keyset.Key, len(rows))...)
	added, page := keys[len(keys)-len(rows):], -1
	var times *[3]packed
	for i, row := range rows {
		if int(row/keyRows) != page {
			page = int(row / keyRows)
			times = v.keys(page, timesPart)
		}
		if at := int(row % keyRows); times != nil {
			added[i].Timestamp, added[i].Seq = event.Micros(times[0].at(at)), times[1].at(at)
		}
	}
	return keys
}

func (v View) receivedAt(row int) event.Micros {
	if times := v.keys(row/keyRows, timesPart); times != nil {
		return event.Micros(times[2].at(row % keyRows))
	}
	return 0
}

// Seek returns the first row that is not before a timestamp and id.
func (v View) Seek(at event.Micros, id uuid.UUID) int {
	return sort.Search(v.rows, func(row int) bool {
		if zone := v.keyZones[row/keyRows].times; !zone.Has(int64(at)) {
			return zone.Min > int64(at)
		}
		if t, _ := v.TimeAndSeq(row); t != at || id == uuid.Nil {
			return t >= at
		}
		found := v.Key(row).ID
		return bytes.Compare(found[:], id[:]) >= 0
	})
}

// Split divides the rows [from, to) into periods of time. periodEnd returns the end of the period that contains a
// time. yield gets the rows of each period, and their first timestamp.
func (v View) Split(from, to int, periodEnd func(event.Micros) event.Micros, yield func(from, to int, first event.Micros)) {
	for from < to {
		first := event.Micros(v.keyZones[from/keyRows].times.Min)
		if from%keyRows > 0 {
			if v.keys(from/keyRows, timesPart) == nil { // go on, to ask for the later pages in the same fetch
				from += keyRows - from%keyRows
				continue
			}
			first, _ = v.TimeAndSeq(from)
		}
		end := min(max(v.Seek(periodEnd(first), uuid.Nil), from+1), to)
		yield(from, end, first)
		from = end
	}
}

// KeepSeqs returns those of some ascending rows whose seq is in a range. It overwrites rows.
func (v View) KeepSeqs(rows []uint16, seqs Range) []uint16 {
	kept := rows[:0]
	for len(rows) > 0 {
		n := int(rows[0]) / keyRows
		end := sort.Search(len(rows), func(i int) bool { return int(rows[i])/keyRows > n })
		if zone := v.keyZones[n].seqs; seqs.Covers(zone) {
			kept = append(kept, rows[:end]...)
		} else if seqs.Meets(zone) {
			if times := v.keys(n, timesPart); times != nil {
				for _, row := range rows[:end] {
					if seqs.Has(times[1].at(int(row) % keyRows)) {
						kept = append(kept, row)
					}
				}
			}
		}
		rows = rows[end:]
	}
	return kept
}

// MayHaveSeqs reports whether the nth page of [PageRows] rows may have a seq in a range.
func (v View) MayHaveSeqs(n int, seqs Range) bool {
	const perPage = PageRows / keyRows
	zones := v.keyZones[n*perPage : min((n+1)*perPage, len(v.keyZones))]
	return slices.ContainsFunc(zones, func(z keyZone) bool { return z.seqs.Meets(seqs) })
}

// FindRising calls yield with the row of each of some sorted UUIDv7s that is in the segment and not loose.
func (v View) FindRising(ids []uuid.UUID, yield func(i, row int)) {
	if len(ids) == 0 {
		return
	}
	sought := Range{Rank(ids[0]), Rank(ids[len(ids)-1])}
	for n := range v.keyZones {
		ranks := v.keyZones[n].rising
		if !ranks.Meets(sought) {
			continue
		}
		from := sort.Search(len(ids), func(i int) bool { return Rank(ids[i]) >= ranks.Min })
		to := sort.Search(len(ids), func(i int) bool { return Rank(ids[i]) > ranks.Max })
		if to-from > manyIDs {
			v.findRowsAmong(n, ids[from:to], func(i, row int) { yield(from+i, row) })
			continue
		}
		for i := from; i < to; i++ {
			if row := v.findInPage(n, ids[i]); row >= 0 {
				yield(i, row)
			}
		}
	}
}

// manyIDs is the number of ids above which [View.FindRising] looks each row of a page up among the ids, instead of
// each id up in the page.
const manyIDs = keyRows / 8

func (v View) findRowsAmong(n int, ids []uuid.UUID, yield func(i, row int)) {
	if times, idsOfPage := v.keys(n, timesPart), v.keys(n, idsPart); times == nil || idsOfPage == nil {
		return
	}
	for row := n * keyRows; row < n*keyRows+v.keyPageLength(n); row++ {
		id := v.Key(row).ID
		i := sort.Search(len(ids), func(i int) bool { return bytes.Compare(ids[i][:], id[:]) >= 0 })
		for ; i < len(ids) && ids[i] == id; i++ {
			yield(i, row)
		}
	}
}

// FindLoose calls yield with the row of each of some ids that is in the segment and loose.
func (v View) FindLoose(ids []uuid.UUID, yield func(i, row int)) {
	for i, id := range ids {
		v.lookUp(HashID(id), len(v.keyZones), func(n int) {
			if row := v.findInPage(n, id); row >= 0 {
				yield(i, row)
			}
		})
	}
}

func (v View) findInPage(n int, id uuid.UUID) int {
	times, ids := v.keys(n, timesPart), v.keys(n, idsPart)
	if times == nil || ids == nil {
		return -1
	}
	from, to, last := 0, v.keyPageLength(n), splitID(id, 0)
	if ids[0].width == 0 && v.keyZones[n].times.Min >= 0 { // the ids' first bits follow the timestamps
		from = sort.Search(to, func(i int) bool { return times[0].at(i)/1000+ids[0].base >= last[0] })
		to = sort.Search(to, func(i int) bool { return times[0].at(i)/1000+ids[0].base > last[0] })
	}
	for i := from; i < to; i++ {
		if ids[2].at(i) == last[2] && v.Key(n*keyRows+i).ID == id {
			return n*keyRows + i
		}
	}
	return -1
}
