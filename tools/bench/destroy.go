package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/auditapi/auditapi/client"
)

func (t turn) purge(ctx context.Context, a *auditapi) error { return t.purgeWith(ctx, a) }

// purgeWith times `auditapi retention run` of the whole log. The server is down meanwhile, or it would take a share.
func (t turn) purgeWith(ctx context.Context, a *auditapi, flags ...string) error {
	const keep = 2 * time.Second
	if _, err := a.client.SetRetention(ctx, keep.String()); err != nil {
		return err
	}
	if err := a.stop(); err != nil {
		return err
	}
	time.Sleep(keep)
	err := t.time(t.filled, func() (purged int64, err error) {
		tenants, err := runJSON[[]client.Purge](ctx, a, append([]string{"retention", "run"}, flags...)...)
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
	if err == nil && left > 0 {
		err = fmt.Errorf("the purge left %d events", left)
	}
	return err
}

// delete vacuums too, as `retention run` does.
func (t turn) delete(ctx context.Context, p plain) error {
	return t.time(t.filled, func() (int64, error) {
		tag, err := p.pool.Exec(ctx, "DELETE FROM "+p.table)
		if err == nil {
			_, err = p.pool.Exec(ctx, "VACUUM "+p.table)
		}
		return tag.RowsAffected(), err
	})
}

// archive times a purge that archives, and then, as a figure of its own, an export of all of the archive.
func (t turn) archive(ctx context.Context, a *auditapi) error {
	dir := filepath.Join(t.dir, "archive")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer func() { warn(os.RemoveAll(dir)) }()
	if err := t.purgeWith(ctx, a, "--archive", dir); err != nil {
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
