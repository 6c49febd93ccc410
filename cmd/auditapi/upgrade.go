package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/auditapi/auditapi/internal/folder"
	"github.com/auditapi/auditapi/internal/format1"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/migrations"
)

// An upgraded is what [database.upgrade] did.
type upgraded struct {
	applied, distributed int
	tampered             []format1.Tampered
}

// upgrade brings the schema up to date, and on the way converts the events of the first release. With citus it
// begins to distribute the tables.
func (db *database) upgrade(ctx context.Context, citus bool) (u upgraded, err error) {
	if _, err := db.prepareConversion(ctx); err != nil {
		return u, err
	}
	for {
		result, err := migrations.Apply(ctx, db.store.Pool())
		if err != nil {
			return u, err
		}
		if result.Closed != nil {
			fmt.Fprintf(db.screen, "Privileges on auditapi's tables have been taken from: %s.\n", strings.Join(result.Closed, ", "))
		}
		distributed, err := migrations.Distribute(ctx, db.store.Pool(), citus)
		if u.applied, u.distributed = u.applied+result.Applied, u.distributed+distributed; err != nil || !result.Unconverted {
			return u, err
		}
		if err := db.convert(ctx, &u); err != nil {
			return u, fmt.Errorf("converting the events: %w; nothing is lost, and `auditapi migrate` goes on from there", err)
		}
	}
}

// rehearse says what an upgrade would convert.
func (db *database) rehearse(ctx context.Context) error {
	needed, err := db.prepareConversion(ctx)
	if err == nil && !needed {
		fmt.Fprintln(db.screen, "No events have to be converted.")
	}
	return err
}

// prepareConversion reports whether one is needed. It changes nothing, and fails if it can tell that one would.
func (db *database) prepareConversion(ctx context.Context) (needed bool, err error) {
	if needed, err = migrations.InFormat1(ctx, db.store.Pool()); err != nil || !needed {
		return false, err
	}
	if db.dir != "" && db.postgres == nil {
		return true, errors.New("an earlier release is serving from the data folder; stop it, so that its events can be converted")
	}
	if _, _, err := db.openKeyring(ctx); err != nil {
		return true, err
	}
	room, err := format1.Room(ctx, db.store.Pool())
	if err != nil {
		return true, err
	}
	notice := fmt.Sprintf("The events of an earlier release have to be converted, which may take up to %d MiB more on disk.", room>>20+1)
	if db.dir == "" {
		fmt.Fprintln(db.screen, notice, "PostgreSQL does not tell how much its disk has free.")
		return true, nil
	}
	free, err := folder.Free(db.dir.Postgres())
	if err != nil {
		return true, err
	} else if free < room {
		return true, fmt.Errorf("the disk is too small: converting the events of an earlier release may take %d MiB, and %s has %d MiB free; nothing has been changed",
			room>>20+1, db.dir, free>>20)
	}
	fmt.Fprintln(db.screen, notice)
	return true, nil
}

func (db *database) convert(ctx context.Context, u *upgraded) error {
	ring, _, err := db.openKeyring(ctx)
	if err != nil {
		return err
	}
	owner, err := store.Open(ctx, db.url) // without the purging role, which has no rights on the new tables yet
	if err != nil {
		return err
	}
	defer owner.Close()
	bar := newProgress(db.screen, nil, "converting", "events")
	defer bar.clear()
	c := format1.Converter{Store: owner, Keyring: ring, Progress: bar.set, Report: func(t format1.Tampered) {
		u.tampered = append(u.tampered, t)
		bar.println(t)
	}}
	return c.Run(ctx)
}
