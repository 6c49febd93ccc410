package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/localpg"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/revoke"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/migrations"
)

// A database is the one at DATABASE_URL, or else the private one in the data folder.
type database struct {
	store  *store.Store
	url    string
	secret string
	log    *slog.Logger
	screen io.Writer // for progress and warnings

	dir      datadir.Dir     // empty with DATABASE_URL
	postgres *localpg.Server // if this process started it
}

// withDatabase connects, starting the private PostgreSQL if need be, and undoes that when use returns.
func withDatabase(cmd *cobra.Command, use func(context.Context, *database) error) (err error) {
	ctx := cmd.Context()
	db := &database{screen: cmd.ErrOrStderr()}
	if db.log, err = newLog(cmd); err != nil {
		return err
	}
	if db.url = os.Getenv("DATABASE_URL"); db.url != "" {
		db.secret, err = datadir.EnvSecret()
	} else {
		db.url, err = db.findPrivate(ctx, cmd.Annotations[setsUpKey] != "")
	}
	if err != nil {
		return err
	}
	if db.postgres != nil {
		defer func() { err = errors.Join(err, db.postgres.Stop()) }()
	}
	if db.store, err = store.Open(ctx, db.url); err != nil {
		return fmt.Errorf("cannot reach the database: %w", err)
	}
	defer db.store.Close()
	if db.secret == "" {
		if err := db.ensureSecret(ctx); err != nil {
			return err
		}
	}
	if url := os.Getenv("AUDITAPI_PURGE_DATABASE_URL"); url != "" {
		purger, err := pg.Open(ctx, url)
		if err != nil {
			return fmt.Errorf("cannot reach the database at AUDITAPI_PURGE_DATABASE_URL: %w", err)
		}
		defer purger.Close()
		db.store.DestroyThrough(purger)
	}
	return use(ctx, db)
}

// unlock checks the schema and the secret. It migrates the private database, which has no operator to do so.
func (db *database) unlock(ctx context.Context) (*auth.Service, error) {
	var err error
	if db.dir != "" {
		_, err = db.upgrade(ctx, false)
	} else {
		err = migrations.Check(ctx, db.store.Pool())
	}
	if err != nil {
		return nil, err
	}
	ring, _, err := db.openKeyring(ctx)
	if err != nil {
		return nil, err
	}
	if ring.Others > 0 {
		db.log.WarnContext(ctx, "an old secret still opens the database; once every server has the new one, run `auditapi migrate --retire-old-secrets`")
	}
	keys := auth.New(db.store, ring)
	if db.dir != "" {
		err = revoke.FindMakers(ctx, db.store, keys)
	}
	return keys, err
}

// withKeys is withDatabase followed by unlock.
func withKeys(cmd *cobra.Command, use func(context.Context, *database, *auth.Service) error) error {
	return withDatabase(cmd, func(ctx context.Context, db *database) error {
		keys, err := db.unlock(ctx)
		if err != nil {
			return err
		}
		return use(ctx, db, keys)
	})
}
