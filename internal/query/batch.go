package query

// A batch folds a few of a segment's members at a time, and passes on the subjects that are then complete. That way
// workers seldom wait for each other, and a sum is still in the CPU cache when it is used.
type batch[F any, P folder[F]] struct {
	*fold[F, P]
	*gathered
	sums []F // for the members that are in no other segment

	whole      []*F
	types, ids [][]byte
	spanning   []int         // members
	closed     []*openSum[F] // the spanning members that are now complete
}

const batchSums = 128

// add folds a range of members.
func (b *batch[F, P]) add(from, to int) (err error) {
	b.whole, b.types, b.ids, b.spanning = b.whole[:0], b.types[:0], b.ids[:0], b.spanning[:0]
	for i := from; i < to; i++ {
		if m := &b.members[i]; m.segments > 1 {
			b.spanning = append(b.spanning, i)
		} else if m.wanted && b.events(i) > 0 {
			sum := P(&b.sums[i-from])
			sum.Reset()
			addEach(b.gathered, i, sum)
			b.take(m.typ, m.id, sum)
		}
	}
	if len(b.spanning) == 0 {
		return b.pass()
	}
	var memory int
	if b.closed, memory, err = b.open.add(b.gathered, b.spanning, b.closed); err != nil {
		return err
	}
	b.held.Store(int64(8*len(b.census.slots) + memory))
	if err := b.need(int(b.held.Load())); err != nil {
		return err
	}
	for _, o := range b.closed {
		if o.wanted && o.events {
			b.take(o.typ, o.id, &o.sum)
		}
	}
	return b.pass()
}

func (b *batch[F, P]) take(typ, id []byte, sum *F) {
	b.types, b.ids, b.whole = append(b.types, typ), append(b.ids, id), append(b.whole, sum)
}

func (b *batch[F, P]) pass() (err error) {
	if b.doneMany != nil {
		return b.doneMany(b.whole)
	}
	b.doneMu.Lock()
	defer b.doneMu.Unlock()
	for i := 0; err == nil && i < len(b.whole); i++ {
		err = b.done(b.types[i], b.ids[i], b.whole[i])
	}
	return err
}
