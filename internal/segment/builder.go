package segment

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A Builder makes segments. Its zero value is ready, and it uses its memory again for the next one.
type Builder struct {
	keys    []rowKey
	weight  int
	fields  [event.NumFields]*columnBuilder
	labels  map[string]*columnBuilder
	recent  []*columnBuilder // the column of each label of the last event, which the next tends to have too
	special [2]*columnBuilder
	secrets [event.NumFields]texts
	salts   texts
	scratch []byte
}

// Rows returns how many events have been added.
func (b *Builder) Rows() int { return len(b.keys) }

// Weight returns what [Segment.Weight] would be.
func (b *Builder) Weight() int { return b.weight }

// Add copies a whole event, as [View.ReadEvent] gives it, to a builder that has fewer than [MaxRows].
func (b *Builder) Add(e *event.Event) {
	row := len(b.keys)
	b.keys = append(b.keys, rowKey{keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}, e.ReceivedAt, int32(row)})
	for f := range columnFields.Fields() {
		b.set(&b.fields[f], NameOf(f), row, e.Values[f])
	}
	b.addLabels(row, e.Labels)
	if e.Present(event.Restricted)|e.Erased == 0 {
		return
	}
	b.scratch = appendPresence(b.scratch[:0], e)
	b.set(&b.special[0], Presence, row, b.scratch)
	b.set(&b.fields[event.ActorContext], Sessions, row, e.Session)
	for f := range event.Restricted.Fields() {
		b.setSecret(&b.secrets[f], row, e.Values[f])
	}
	b.setSecret(&b.salts, row, saltOf(e))
}

func (b *Builder) set(c **columnBuilder, name Name, row int, value []byte) {
	if value == nil {
		return
	}
	if *c == nil {
		*c = newColumnBuilder(name)
	}
	b.weight += (*c).set(row, value)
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
		if i >= len(b.recent) || string(b.recent[i].name) != string(label.Key) {
			c := b.labels[string(label.Key)]
			if c == nil && len(b.labels) == maxLabelColumns {
				others = append(append(append(append(others, label.Key...), 0), label.Value...), 0)
				continue
			}
			if c == nil {
				if b.labels == nil {
					b.labels = map[string]*columnBuilder{}
				}
				c = newColumnBuilder(Name(label.Key))
				b.labels[string(c.name)] = c
			}
			if i > len(b.recent) {
				b.weight += c.set(row, label.Value)
				continue
			}
			b.recent = append(b.recent[:i], c)
		}
		b.weight += b.recent[i].set(row, label.Value)
	}
	if b.scratch = others; len(others) > 0 {
		b.set(&b.special[1], otherLabels, row, others)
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
	s := &Segment{Seqs: plan.Seqs, Rows: len(b.keys), Weight: b.weight, Times: Empty, IDs: noIDs, Unverified: plan.Unverified}
	w := newWriter(&s.Blob, plan.Key, 1<<10+32*s.Rows+b.weight/4)
	slices.SortFunc(b.keys, func(a, b rowKey) int { return keyset.OldestFirst.Compare(a.Key, b.Key) })
	var index hashIndex
	s.writeKeys(w, b.keys, plan.Rising, &index)
	b.writeColumns(w, &index)
	b.writeSecrets(w)
	index.write(w)
	return s, s.store(w)
}

// usedColumns returns those in which some event has a value, with their codes in the order of the sorted keys.
func (b *Builder) usedColumns() []*columnBuilder {
	var labels []*columnBuilder
	for _, c := range b.labels {
		labels = append(labels, c)
	}
	slices.SortFunc(labels, func(a, b *columnBuilder) int { return slices.Compare([]byte(a.name), []byte(b.name)) })
	columns := slices.DeleteFunc(slices.Concat(b.fields[:], b.special[:], labels), func(c *columnBuilder) bool { return c == nil || len(c.codes) == 0 })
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
	b.keys, b.weight, b.recent = b.keys[:0], 0, b.recent[:0]
	clear(b.labels)
	for _, c := range slices.Concat(b.fields[:], b.special[:]) {
		if c != nil {
			c.reset()
		}
	}
	for f := range b.secrets {
		b.secrets[f].reset()
	}
	b.salts.reset()
}
