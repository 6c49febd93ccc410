package auth

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/store"
)

// enroll makes a new tenant's logs, and puts it on the roster.
func (s *Service) enroll(ctx context.Context, tx pgx.Tx, id int32, name string, wrapped []byte) error {
	key, err := s.keyring.Unwrap(name, wrapped)
	if err != nil {
		return err
	}
	if err := store.CreateLogs(ctx, tx, id); err != nil {
		return err
	}
	if err := store.SealLogs(ctx, tx, id, key); err != nil {
		return err
	}
	return s.keyring.ChangeRoster(ctx, tx, func(r keyring.Roster) { r[id] = name })
}

// Dismiss takes p's tenant off the roster, in the transaction that deletes its row.
func (s *Service) Dismiss(ctx context.Context, tx pgx.Tx, p *Principal) error {
	return s.keyring.ChangeRoster(ctx, tx, func(r keyring.Roster) { delete(r, p.tenant) })
}
