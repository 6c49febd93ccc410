package erasure

import (
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

// Counts count a subject's events that have, or had, restricted values.
type Counts struct {
	Erased        int64            `json:"erased"`
	AlreadyErased int64            `json:"already_erased"`
	Held          int64            `json:"held"`
	HeldBy        map[string]int64 `json:"held_by"` // by the id of the hold
}

// hold reports whether a hold protects e. If so it counts e as held, and under each hold that matches.
func (c *Counts) hold(e *event.Event, holds retention.Holds) (held bool) {
	for i := range holds {
		if holds[i].Matches(e) {
			c.addHeldBy(holds[i].ID.String(), 1)
			held = true
		}
	}
	if held {
		c.Held++
	}
	return held
}

func (c *Counts) addHeldBy(hold string, n int64) {
	if c.HeldBy == nil {
		c.HeldBy = map[string]int64{}
	}
	c.HeldBy[hold] += n
}

func (c *Counts) add(more Counts) {
	c.Erased, c.AlreadyErased, c.Held = c.Erased+more.Erased, c.AlreadyErased+more.AlreadyErased, c.Held+more.Held
	for hold, n := range more.HeldBy {
		c.addHeldBy(hold, n)
	}
}

// onlyHolds returns counts that name the same holds, and are all zero.
func (c *Counts) onlyHolds() (zero Counts) {
	for hold := range c.HeldBy {
		zero.addHeldBy(hold, 0)
	}
	return zero
}
