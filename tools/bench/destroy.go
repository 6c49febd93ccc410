package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/auditapi/auditapi/client"
)

// keep is the shortest policy there is.
const keep = 2 * time.Second

func (t turn) purgeAll(ctx context.Context, a *auditapi) error { return t.purgeAllWith(ctx, a) }

func (t turn) purgeAllWith(ctx context.Context, a *auditapi, flags ...string) error {
	return t.purge(ctx, a, t.filled, nil, flags)
}

// purgeGroup purges the activity group whose share of the events is nearest to a tenth. Its rate is of those purged.
func (t turn) purgeGroup(ctx context.Context, a *auditapi) error {
	if t.fig.Absent = len(t.profile.groups) == 0; t.fig.Absent {
		return errNotOffered
	}
	distance := func(g tally) int { return max(10*g.count-len(t.profile.events), len(t.profile.events)-10*g.count) }
	group := slices.MinFunc(t.profile.groups, func(a, b tally) int { return distance(a) - distance(b) }).value
	due, err := ask(ctx, a, query{Total: true}.where("activity_group", group))
	if err != nil {
		return err
	}
	return t.purge(ctx, a, due.Total, []string{"--activity-group", group}, nil)
}

// purge sets a policy and times `auditapi retention run`, each with its flags. The server is down meanwhile, or
// it would take a share.
func (t turn) purge(ctx context.Context, a *auditapi, due int64, setFlags, runFlags []string) error {
	if err := a.stop(); err != nil {
		return err
	}
	if _, err := a.run(ctx, append([]string{"retention", "set", "--tenant", tenant, "--keep", keep.String()}, setFlags...)...); err != nil {
		return err
	}
	time.Sleep(keep)
	err := t.time(due, func() (purged int64, err error) {
		tenants, err := runJSON[[]client.Purge](ctx, a, append([]string{"retention", "run"}, runFlags...)...)
		for _, result := range tenants {
			purged += result.Events
		}
		return purged, err
	})
	if err == nil {
		err = a.start(ctx)
	}
	if err != nil {
		return err
	}
	left, err := countFrom(ctx, a, time.Time{})
	if err == nil && left != t.filled-due {
		err = fmt.Errorf("a purge of %d events left %d of %d", due, left, t.filled)
	}
	return err
}

// archive times a purge that archives, and then, as a figure of its own, an export of all of the archive.
func (t turn) archive(ctx context.Context, a *auditapi) error {
	dir := filepath.Join(t.dir, "archive")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer func() { warn(os.RemoveAll(dir)) }()
	if err := t.purgeAllWith(ctx, a, "--archive", dir); err != nil {
		return err
	}
	t.fig = t.report.figure(t.fig.Operation+"/export", unitEvents)
	return t.exportFile(ctx, a, "ndjson", t.filled, "--archive", dir)
}

// busiest returns the actor to erase: the one with the most events.
func (t turn) busiest() (actor string, err error) {
	if t.fig.Absent = len(t.profile.actors) == 0; t.fig.Absent {
		return "", errNotOffered
	}
	return t.profile.actors[0].value, nil
}

func (t turn) erase(ctx context.Context, a *auditapi) error {
	actor, err := t.busiest()
	if err != nil {
		return err
	}
	withValues := func() (n int64, err error) {
		_, err = a.client.Events(client.Scope{ActorID: []string{actor}}, client.WithFields("restricted")).Each(ctx, func(e client.Event) error {
			if len(e.Entity.BeforeValue)+len(e.Entity.AfterValue)+len(e.Actor.Name)+len(e.Actor.Context)+len(e.Raw) > 0 {
				n++
			}
			return nil
		})
		return n, err
	}
	want, err := withValues()
	if err != nil {
		return err
	}
	err = t.time(want, func() (int64, error) {
		erasure, err := a.client.EraseActor(ctx, actor)
		return erasure.Erased, err
	})
	if err != nil {
		return err
	}
	left, err := withValues()
	if err == nil && left > 0 {
		err = fmt.Errorf("the erasure left the values of %d events", left)
	}
	return err
}

// nullify also updates the actor's events that have no restricted value.
func (t turn) nullify(ctx context.Context, p plain) error {
	actor, err := t.busiest()
	if err != nil {
		return err
	}
	want, err := ask(ctx, p, query{Total: true}.where("actor_id", actor))
	if err != nil {
		return err
	}
	return t.time(want.Total, func() (int64, error) {
		tag, err := p.pool.Exec(ctx, "UPDATE "+p.table+
			" SET entity_before_value = NULL, entity_after_value = NULL, actor_name = NULL, actor_context = NULL WHERE actor_id = $1", actor)
		return tag.RowsAffected(), err
	})
}
