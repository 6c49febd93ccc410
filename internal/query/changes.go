package query

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/segment"
)

// SumChanges returns the figures of each path that the events of a selection change. For each share of the entities, it
// gathers their changes, and then counts their events in the windows around those.
func (l *Log) SumChanges(ctx context.Context, sel Selection, window event.Micros) ([]insight.PathStats, error) {
	var stats insight.ChangeStats
	err := inShares(func(s share) error {
		c := &changeShare{Log: l, stats: &stats, share: s, times: segment.Empty, loose: map[int32]int64{}}
		if err := c.gather(ctx, sel); err != nil {
			return err
		}
		byEntity := insight.ByEntity(c.changes)
		if err := c.countWindows(ctx, byEntity, Everything.Between(0, sel.Seqs.Max), window); err != nil {
			return err
		}
		for _, changes := range byEntity {
			stats.Add(changes)
		}
		for path, n := range c.loose {
			stats.AddLoose(path, n)
		}
		return nil
	})
	return stats.Finish(), err
}

// A changeShare is the changes in scope of one share of the entities.
type changeShare struct {
	*Log
	stats *insight.ChangeStats // which it asks only for the numbers of paths
	share share

	mu        sync.Mutex
	changes   []insight.Change
	entities  table             // with the number of each, plus 1
	named     []insight.Subject // the first entities
	times     segment.Range     // of their changes
	loose     map[int32]int64   // how many changes without an entity each path has
	kindBytes int
}

func (c *changeShare) gather(ctx context.Context, sel Selection) error {
	targets, err := c.plan(ctx, sel)
	if err != nil {
		return err
	}
	lookups := c.worthLookingUp()
	return c.scan(ctx, sel, targets, func(_ int, m *match) error {
		rows := m.entityRows(true, false, func(k *entityKind) bool { return k.present != 0 && c.share.has(k.entity) })
		if m.readValues(rows); m.Missed() {
			return nil
		}
		d, kinds := newDiffer(c.number), make([]*insight.ChangeKind, len(rows))
		for i := range rows {
			if kinds[i] = d.kindOf(&rows[i]); d.err != nil || ctx.Err() != nil {
				return cmp.Or(d.err, ctx.Err())
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if slices.ContainsFunc(rows, func(r entityRow) bool { return r.id != nil }) { // or else none of the kinds is kept
			c.kindBytes += d.memory
		}
		return c.add(rows, kinds, lookups)
	})
}

func (c *changeShare) number(path string) (int32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stats.Number(path)
}

// add takes the rows of a segment, given the kind of change that each is, if it is one.
func (c *changeShare) add(rows []entityRow, kinds []*insight.ChangeKind, lookups int) error {
	for i, kind := range kinds {
		switch row := &rows[i]; {
		case kind == nil:
		case row.id == nil:
			for _, path := range kind.Paths {
				c.loose[path]++
			}
		default:
			if err := c.entities.reserve(1, c.need); err != nil {
				return err
			}
			slot := c.entities.add(row.entity)
			if slot.value == 0 {
				if slot.value = int64(c.entities.len); len(c.named) < lookups {
					c.named = append(c.named, subjectOf(row.typ, row.id))
				}
			}
			c.changes, c.times = append(c.changes, insight.NewChange(int32(slot.value-1), row.Key, kind)), c.times.With(int64(row.Timestamp))
		}
	}
	if len(c.changes)*insight.ChangeBytes+c.kindBytes > 2*foldMemory {
		return c.overflow()
	}
	return c.need(c.memory() + rowsMemory(len(rows)))
}

func (c *changeShare) memory() int {
	return cap(c.changes)*insight.ChangeBytes + c.kindBytes + (len(c.entities.slots)+c.entities.len)*slotBytes
}

var errTooManyChanges = problem.New(problem.TooLarge, "one entity has too many changes in scope to sum up; narrow the scope, as with from and to")

// overflow returns the error for a share that takes too much memory. Halving it does not help if one entity takes most.
func (c *changeShare) overflow() error {
	counts := make([]int, c.entities.len)
	for i := range c.changes {
		if counts[c.changes[i].Entity]++; counts[c.changes[i].Entity]*insight.ChangeBytes > foldMemory {
			return errTooManyChanges
		}
	}
	if c.entities.len <= 1 { // the kinds take the memory
		return errTooManyChanges
	}
	return errFull
}

// countWindows gives the changes of each entity its events of a snapshot.
func (c *changeShare) countWindows(ctx context.Context, byEntity []insight.Changes, snapshot Selection, window event.Micros) error {
	if len(byEntity) == 0 {
		return nil
	}
	sel := snapshot.During(event.Micros(c.times.Min)-window, event.Micros(c.times.Max)+window+1)
	if len(c.named) == len(byEntity) {
		sel = sel.ofSubjects(insight.Entities, c.named)
	}
	targets, err := c.plan(ctx, sel)
	if err != nil {
		return err
	}
	return c.scan(ctx, sel, targets, func(_ int, m *match) error {
		rows := m.entityRows(false, false, func(k *entityKind) bool {
			if !c.share.has(k.entity) {
				return false
			}
			k.place = c.entities.find(k.entity)
			return k.place >= 0
		})
		if m.Missed() {
			return nil
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		for i := range rows {
			byEntity[c.entities.slots[rows[i].place].value-1].Count(rows[i].Key, rows[i].failed, window)
		}
		return c.need(c.memory() + rowsMemory(len(rows)))
	})
}
