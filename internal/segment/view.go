package segment

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A layout is a segment's header.
type layout struct {
	directory
	rows      int
	firstKeys int // part
	keyZones  []keyZone
	groups    []group
	columns   []Column
	secrets   [event.NumFields]list // of each restricted field that some event has
	salts     list
	index     hashTable

	byField          [event.NumFields]*Column
	labels           []*Column // by key
	presence, others *Column
}

// maxGroups is one for each column that a segment can have.
const maxGroups = 64 + maxLabelColumns + 2

func (d *decoder) layout(dir directory, rows int) *layout {
	l := &layout{directory: dir, rows: rows}
	d.keyZones(l)
	l.groups = make([]group, d.count(maxGroups))
	for i := range l.groups {
		g := &l.groups[i]
		g.tuples = d.count(rows)
		g.rows, g.counts = d.vector(&l.directory, rows, int64(g.tuples-1)), d.vector(&l.directory, g.tuples, int64(rows))
	}
	l.columns = make([]Column, d.count(maxGroups))
	for i := 0; i < len(l.columns) && !d.failed; i++ {
		d.column(l, &l.columns[i])
	}
	slices.SortFunc(l.labels, func(a, b *Column) int { return bytes.Compare([]byte(a.name), []byte(b.name)) })
	for range d.count(event.NumFields) {
		l.secrets[d.count(event.NumFields-1)] = d.list(&l.directory, rows)
	}
	if d.flag() {
		l.salts = d.list(&l.directory, rows)
	}
	l.index = d.hashTable(&l.directory)
	return l
}

func (d *decoder) column(l *layout, c *Column) {
	c.key = d.bytes()
	if c.name, c.Group = Name(c.key), d.count(len(l.groups)-1); d.failed {
		return
	}
	tuples := l.groups[c.Group].tuples
	if c.Codes = d.count(tuples); c.Codes < tuples {
		c.table = d.vector(&l.directory, tuples, int64(c.Codes-1))
	}
	c.dictionary = d.list(&l.directory, c.Codes)
	switch f, isField := c.name.field(); {
	case isField:
		l.byField[f] = c
	case c.name == Presence:
		l.presence = c
	case c.name == otherLabels:
		l.others = c
	default:
		d.require(c.name.isLabel())
		l.labels = append(l.labels, c)
	}
}

// A View is a segment as one reader sees it. A method that needs a page which is not loaded returns a zero value, and
// sets [Reader.Missed].
type View struct {
	*Reader
	*layout
}

// Open returns a view of a segment, unless the reader lacks its header.
func (r *Reader) Open(s *Segment) (View, bool) {
	l, ok := r.header(&s.Blob, func(d *decoder, dir directory) any { return d.layout(dir, s.Rows) }).(*layout)
	return View{r, l}, ok
}

// Rows returns the number of events in the segment.
func (v View) Rows() int { return v.rows }

// ReadWhole calls use with a view of a segment of which it is given all the bytes. It neither reads nor fills
// the cache, so a rewrite or a check that goes through it has seen what the database holds.
func (s *Segment) ReadWhole(data []byte, use func(View) error) error {
	private := &Segment{Blob: s.private(), Rows: s.Rows}
	r := &Reader{whole: data}
	var err error
	if v, ok := r.Open(private); ok {
		err = use(v)
	}
	if r.err != nil {
		return &DamageError{&s.Blob}
	}
	return err
}

// A rowReader finds the values of one row, and the tuple of each group only once.
type rowReader struct {
	View
	row    int
	tuples [maxGroups]int32 // plus 2; 0 until it has been looked up
}

func (r *rowReader) value(c *Column) []byte {
	if c == nil {
		return nil
	}
	if r.tuples[c.Group] == 0 {
		r.tuples[c.Group] = 2 + int32(r.at(&r.directory, &r.groups[c.Group].rows, r.row))
	}
	code := int(r.tuples[c.Group] - 2)
	if code >= 0 && c.table.length > 0 {
		code = int(r.at(&r.directory, &c.table, code))
	}
	if code < 0 {
		return nil
	}
	return r.text(&r.directory, &c.dictionary, code)
}

// columnFields are those that are kept as columns.
var columnFields = event.Clear &^ (event.Keys | event.Assigned | event.Metadata.Set())

// ReadEvent sets e to some fields of a row, and touches no restricted field but those. The session comes with
// its field. With [event.All] it also gives the salt or the commitment, which hashing and rewriting need. The values never change.
func (v View) ReadEvent(row int, fields event.Set, e *event.Event) {
	key := v.Key(row)
	*e = event.Event{ID: key.ID, Timestamp: key.Timestamp, Seq: key.Seq, ReceivedAt: v.receivedAt(row), Labels: e.Labels[:0]}
	v.ReadFields(row, fields&^(event.Keys|event.Assigned), e)
	if fields == event.All && (e.Present(event.Restricted)|e.Erased != 0 || v.Missed()) {
		setSalt(e, (&rowReader{View: v, row: row}).secret(&v.salts))
	}
}

// ReadFields is [View.ReadEvent] for just those fields. It leaves the others of e as they are, and is quicker.
func (v View) ReadFields(row int, fields event.Set, e *event.Event) {
	if fields&event.Keys != 0 {
		key := v.Key(row)
		e.ID, e.Timestamp, e.Seq = key.ID, key.Timestamp, key.Seq
	}
	if fields.Has(event.ReceivedAt) {
		e.ReceivedAt = v.receivedAt(row)
	}
	if fields&^(event.Keys|event.Assigned) == 0 {
		return
	}
	r := rowReader{View: v, row: row}
	for f := range (fields & columnFields).Fields() {
		e.Values[f] = r.value(v.byField[f])
	}
	if fields.Has(event.Metadata) {
		e.Labels = e.Labels[:0]
		r.readLabels(e)
	}
	if fields&event.Restricted == 0 {
		return
	}
	present, erased := ParsePresence(r.value(v.presence))
	e.Erased = erased & fields
	for f := range (fields & event.Restricted).Fields() {
		if e.Values[f] = nil; present.Has(f) {
			e.Values[f] = r.secret(&v.secrets[f])
		}
	}
	if fields.Has(event.ActorContext) {
		e.Session = r.value(v.byField[event.ActorContext])
	}
}

func (r *rowReader) secret(l *list) []byte {
	if l.starts == nil {
		return nil
	}
	return r.text(&r.directory, l, r.row)
}

func (r *rowReader) readLabels(e *event.Event) {
	for _, c := range r.labels {
		if value := r.value(c); value != nil {
			e.Labels = append(e.Labels, event.Label{Key: c.key, Value: value})
		}
	}
	if others := r.value(r.others); others != nil {
		e.Labels = slices.AppendSeq(e.Labels, labelsIn(others))
		slices.SortFunc(e.Labels, func(a, b event.Label) int { return bytes.Compare(a.Key, b.Key) })
	}
}

// appendPresence appends the value of [Presence] for an event.
func appendPresence(dst []byte, e *event.Event) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.Present(event.Restricted))), uint64(e.Erased))
}

// ParsePresence reads a value of [Presence].
func ParsePresence(value []byte) (present, erased event.Set) {
	first, n := binary.Uvarint(value)
	second, _ := binary.Uvarint(value[max(n, 0):])
	return event.Set(first) & event.Restricted, event.Set(second) & event.Restricted
}

// saltOf returns what the list of salts stores for an event: its commitment, its seed or its salt. They differ in
// length, which is how [setSalt] tells them apart.
func saltOf(e *event.Event) []byte {
	switch {
	case e.Commitment != nil:
		return e.Commitment
	case e.Seed != nil:
		return e.Seed
	}
	return e.Salt
}

func setSalt(e *event.Event, stored []byte) {
	switch len(stored) {
	case event.SaltSize:
		e.Salt = stored
	case event.SeedSize:
		e.SetSeed(stored)
	default:
		e.Commitment = stored
	}
}
