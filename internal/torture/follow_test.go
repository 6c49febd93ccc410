//go:build unix

package torture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/client"
)

// followKept follows from the start a group that no purge touches, so nothing may ever stop it.
func (u *user) followKept() error { return u.follow(client.Scope{ActivityGroup: []string{kept}}) }

// followAll follows from now. If a purge overtakes it, it must be told.
func (u *user) followAll() error {
	return u.follow(client.Scope{AfterSeq: u.begin(client.Scope{}, "", false).head})
}

// follow requires each event to be the very next in scope, across restarts from a stored position.
func (u *user) follow(scope client.Scope) error {
	m, rd := u.model, u.begin(scope, client.Seq, false)
	var at client.Position
	last := scope.AfterSeq
	take := func(items []client.Event, next client.Position) error {
		err := m.catchUp(u.ctx)
		m.locked(func() {
			for ; err == nil && len(items) > 0; last++ {
				if last >= int64(len(m.log)) {
					err = fmt.Errorf("seq %d comes after seq %d, at the log's head", items[0].Seq, last)
				} else if r := m.log[last]; rd.selects(r) {
					err, items = m.compare(items[0], r, rd), items[1:]
					u.seen.add("events followed", 1)
				}
			}
		})
		if at = next; err == nil && u.oneIn(5) {
			return errInterrupted
		}
		return err
	}
	for {
		switch err := u.Follow(u.running, scope, at, take, client.WithPollInterval(500*time.Millisecond)); {
		case errors.Is(err, context.Canceled):
			return nil
		case !errors.Is(err, errInterrupted):
			return u.excuse(rd, err)
		}
		u.rest(pick(u, time.Second, time.Second, time.Second, 10*time.Second))
	}
}
