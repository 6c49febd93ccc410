package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/localpg"
)

const setsUpKey = "sets up"

// settingUp marks a command as one that may make the data folder and the private database. Any other fails without
// them, so that a mistyped folder does not pass for an empty store.
func settingUp(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{setsUpKey: "yes"}
	return cmd
}

// findPrivate returns the URL of the data folder's PostgreSQL: a running server's, or else one that it starts.
// It waits for another command to finish, and does not share that one's, which could stop at any moment.
func (db *database) findPrivate(ctx context.Context, setUp bool) (url string, err error) {
	if db.dir, err = datadir.Open(setUp); err != nil {
		return "", err
	}
	if db.secret, err = db.dir.Secret(); err != nil && !errors.Is(err, datadir.ErrSecretMissing) {
		return "", err
	}
	for tries := 0; ; tries++ {
		if _, err = db.dir.ServerURL(); err == nil {
			url, err = localpg.Find(db.dir.Postgres())
		}
		if !errors.Is(err, datadir.ErrNotRunning) {
			return url, err
		}
		if db.postgres, err = localpg.Start(ctx, localpg.Config{Dir: db.dir.Postgres(), Log: db.log}); err == nil {
			return db.postgres.URL(), nil
		} else if !errors.Is(err, localpg.ErrInUse) {
			return "", err
		}
		if tries == 1 {
			db.log.InfoContext(ctx, "waiting for another auditapi command to finish", "dir", db.dir)
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// ensureSecret makes the data folder's secret, unless the database was set up with one that is gone.
func (db *database) ensureSecret(ctx context.Context) (err error) {
	if db.secret, err = db.dir.Secret(); !errors.Is(err, datadir.ErrSecretMissing) {
		return err
	}
	used, failure := keyring.Exists(ctx, db.store.Pool())
	if failure != nil {
		return failure
	} else if used {
		return fmt.Errorf("%w, and the database cannot be opened without it; restore it from a backup, or give it in AUDITAPI_SECRET", err)
	}
	db.secret, err = db.dir.MakeSecret()
	return err
}
