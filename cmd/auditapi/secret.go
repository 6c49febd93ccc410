package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/keyring"
)

func oldSecret() string { return strings.TrimSpace(os.Getenv("AUDITAPI_OLD_SECRET")) }

// openKeyring also tries the old secret, so that a server may be given both before `migrate` has run.
func (db *database) openKeyring(ctx context.Context) (ring *keyring.Keyring, byOld bool, err error) {
	ring, err = keyring.Open(ctx, db.store.Pool(), db.secret)
	if _, unset := datadir.EnvSecret(); unset != nil && oldSecret() == "" && errors.Is(err, keyring.ErrWrongSecret) {
		err = fmt.Errorf("%s is not the secret that this database was set up with; restore it from a backup, or give that in AUDITAPI_SECRET", db.dir.SecretFile())
	}
	if oldSecret() == "" || !errors.Is(err, keyring.ErrWrongSecret) {
		return ring, false, err
	}
	if ring, err = keyring.Open(ctx, db.store.Pool(), oldSecret()); errors.Is(err, keyring.ErrWrongSecret) {
		err = fmt.Errorf("%w, and nor is AUDITAPI_OLD_SECRET", err)
	}
	return ring, true, err
}

// adoptSecret makes the secret the newest if there is an old one to replace, and reports whether it had to.
// With retire, it then makes it the only one. It returns how many others still open the database.
func (db *database) adoptSecret(ctx context.Context, retire bool) (changed bool, others int, err error) {
	ring, byOld, err := db.openKeyring(ctx)
	if err != nil {
		return false, 0, err
	}
	if changed = byOld || !ring.Newest && oldSecret() != ""; changed {
		err = db.store.Transact(ctx, func(tx pgx.Tx) error { return ring.ChangeSecret(ctx, tx, db.secret) })
	}
	if err == nil && retire {
		err = db.store.Transact(ctx, func(tx pgx.Tx) error { return ring.RetireOthers(ctx, tx) })
	}
	return changed, ring.Others, err
}
