package segment

import (
	"cmp"
	"maps"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A Builder makes segments. Its zero value is ready, and it uses its memory again for the next one.
type Builder struct {
	keys             []rowKey
	weight           int // of the dictionaries and the restricted values
	labelBytes       int // of all the events' labels, counting each repeat
	fields           [event.NumFields]*columnBuilder
	labels           map[string]*columnBuilder
	presence, others *columnBuilder
	secrets          [event.NumFields]texts
	salts            texts

	recent  []*columnBuilder // the column of each label of the last event, which the next tends to have too
	spare   []*columnBuilder // that labels had in an earlier segment
	scratch []byte
}

// Rows returns how many events have been added.
func (b *Builder) Rows() int { return len(b.keys) }

// Weight returns the [Segment.Weight] of the events so far. It is at least half the total size of their labels,
// repeats included, because a rewrite may move labels into the shared column, where repeats are not deduplicated.
func (b *Builder) Weight() int { return max(b.weight, b.labelBytes/2) }

// labelSize returns what a label takes in a value of otherLabels.
func labelSize(key, value []byte) int { return len(key) + len(value) + 2 }

// Add copies a whole event, as [View.ReadEvent] gives it, to a builder that has fewer than [MaxRows].
func (b *Builder) Add(e *event.Event) {
	row := len(b.keys)
	b.keys = append(b.keys, rowKey{keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}, e.ReceivedAt, int32(row)})
	for f, value := range &e.Values {
		switch f := event.Field(f); {
		case value == nil:
		case event.Restricted.Has(f):
			b.setSecret(&b.secrets[f], row, value)
		case b.fields[f] != nil:
			b.weight += b.fields[f].set(row, value)
		default:
			b.set(NameOf(f), row, value)
		}
	}
	b.addLabels(row, e.Labels)
	if salt := saltOf(e); salt != nil {
		b.scratch = appendPresence(b.scratch[:0], e)
		b.set(Presence, row, b.scratch)
		b.set(Sessions, row, e.Session)
		b.setSecret(&b.salts, row, salt)
	}
}

func (b *Builder) set(name Name, row int, value []byte) {
	if value != nil {
		b.weight += b.column(name).set(row, value)
	}
}

// column returns the builder of the named column, and creates it if need be.
func (b *Builder) column(name Name) *columnBuilder {
	var c **columnBuilder
	switch f, isField := name.field(); {
	case isField:
		c = &b.fields[f]
	case name == Presence:
		c = &b.presence
	case name == otherLabels:
		c = &b.others
	default:
		return b.labelColumn(name)
	}
	if *c == nil {
		*c = newColumnBuilder(name)
	}
	return *c
}

func (b *Builder) labelColumn(name Name) *columnBuilder {
	c := b.labels[string(name)]
	if c != nil {
		return c
	}
	if n := len(b.spare); n > 0 {
		c, b.spare = b.spare[n-1], b.spare[:n-1]
	} else {
		c = newColumnBuilder(name)
	}
	if c.name = name; b.labels == nil {
		b.labels = map[string]*columnBuilder{}
	}
	b.labels[string(name)] = c
	return c
}

func (b *Builder) setSecret(t *texts, row int, value []byte) {
	if value != nil {
		padTexts(t, row)
		t.add(value)
		b.weight += len(value)
	}
}

func padTexts(t *texts, rows int) {
	for max(t.len(), 0) < rows {
		t.add(nil)
	}
}

func (b *Builder) addLabels(row int, labels []event.Label) {
	others := b.scratch[:0]
	for i, label := range labels {
		b.labelBytes += labelSize(label.Key, label.Value)
		var c *columnBuilder
		if i < len(b.recent) && string(b.recent[i].name) == string(label.Key) {
			c = b.recent[i]
		} else if c = b.labels[string(label.Key)]; c == nil && len(b.labels) == maxLabelColumns {
			others = append(append(append(append(others, label.Key...), 0), label.Value...), 0)
			continue
		} else if c == nil {
			c = b.labelColumn(Name(label.Key))
		}
		if i < len(b.recent) {
			b.recent[i] = c
		} else if i == len(b.recent) {
			b.recent = append(b.recent, c)
		}
		b.weight += c.set(row, label.Value)
	}
	if b.scratch = others; len(others) > 0 {
		b.set(otherLabels, row, others)
	}
}

// A Plan says what a segment is to be besides its events.
type Plan struct {
	Key        Key
	Seqs       Range
	Rising     Range // the ranks of the ids that need no index
	Unverified bool
}

// Finish returns the segment of the events that have been added, and empties the builder.
func (b *Builder) Finish(plan Plan) (*Segment, Stored) {
	defer b.Reset()
	s := &Segment{Seqs: plan.Seqs, Rows: len(b.keys), Weight: b.Weight(), Times: Empty, Received: Empty, IDs: noIDs, Unverified: plan.Unverified}
	w := newWriter(&s.Blob, plan.Key, 1<<10+32*s.Rows+b.weight/4)
	b.sort()
	var index hashIndex
	s.writeKeys(w, b.keys, plan.Rising, &index)
	b.writeColumns(w, &index)
	b.writeSecrets(w)
	index.write(w)
	return s, s.store(w)
}

// sort puts the keys in the order of the rows. Most come in that order, so it sorts only the others, and merges them in.
func (b *Builder) sort() {
	compare := func(a, b rowKey) int { return keyset.OldestFirst.Compare(a.Key, b.Key) }
	inOrder, late := b.keys[:0], []rowKey(nil)
	for _, key := range b.keys {
		if len(inOrder) == 0 || compare(inOrder[len(inOrder)-1], key) <= 0 {
			inOrder = append(inOrder, key)
		} else {
			late = append(late, key)
		}
	}
	slices.SortFunc(late, compare)
	for i, j, k := len(inOrder)-1, len(late)-1, len(b.keys)-1; j >= 0; k-- {
		if i >= 0 && compare(b.keys[i], late[j]) > 0 {
			b.keys[k], i = b.keys[i], i-1
		} else {
			b.keys[k], j = late[j], j-1
		}
	}
}

// usedColumns returns the columns in which some event has a value, with their codes in the order of the sorted keys.
func (b *Builder) usedColumns() []*columnBuilder {
	labels := slices.SortedFunc(maps.Values(b.labels), func(a, b *columnBuilder) int { return cmp.Compare(a.name, b.name) })
	columns := slices.DeleteFunc(append(b.fixedColumns(), labels...), func(c *columnBuilder) bool { return c == nil || len(c.codes) == 0 })
	arrived := make([]uint16, len(b.keys))
	for _, c := range columns {
		c.pad(len(b.keys))
		copy(arrived, c.codes)
		for row := range b.keys {
			c.codes[row] = arrived[b.keys[row].arrival]
		}
	}
	return columns
}

func (b *Builder) fixedColumns() []*columnBuilder {
	return slices.Concat(b.fields[:], []*columnBuilder{b.presence, b.others})
}

func (b *Builder) writeColumns(w *writer, index *hashIndex) {
	columns := b.usedColumns()
	var groups []*groupBuilder
	if len(columns) > 0 {
		groups = groupColumns(columns, len(b.keys))
	}
	firstRows := make([][]uint16, len(groups))
	w.layout.count(len(groups))
	for i, g := range groups {
		firstRows[i] = g.write(w)
	}
	w.layout.count(len(columns))
	for i, g := range groups {
		for _, c := range g.columns {
			c.write(w, i, firstRows[i], index)
		}
	}
}

func (b *Builder) writeSecrets(w *writer) {
	write := func(t *texts) {
		padTexts(t, len(b.keys))
		w.writeList(len(b.keys), func(row int) []byte { return t.at(int(b.keys[row].arrival)) }, true, nil)
	}
	used := event.Where(func(f event.Field) bool { return b.secrets[f].len() > 0 })
	w.layout.count(used.Len())
	for f := range used.Fields() {
		w.layout.count(int(f))
		write(&b.secrets[f])
	}
	if w.layout.flag(b.salts.len() > 0); b.salts.len() > 0 {
		write(&b.salts)
	}
}

// Reset empties the builder.
func (b *Builder) Reset() {
	b.keys, b.weight, b.labelBytes, b.recent = b.keys[:0], 0, 0, b.recent[:0]
	b.spare = slices.AppendSeq(b.spare, maps.Values(b.labels))
	clear(b.labels)
	room := 0
	for _, c := range append(b.fixedColumns(), b.spare...) {
		if c != nil {
			c.reset()
			room += cap(c.values.data)
		}
	}
	for f := range b.secrets {
		b.secrets[f].reset()
		room += cap(b.secrets[f].data)
	}
	if b.salts.reset(); room > 2*MaxWeight { // columns never shrink, so drop them once they are too large
		*b = Builder{}
	}
}
