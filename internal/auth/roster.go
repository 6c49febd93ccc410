package auth

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
)

// enroll makes a new tenant's logs, and puts it on the roster.
func (s *Service) enroll(ctx context.Context, tx pgx.Tx, p *Principal) error {
	if err := store.CreateLogs(ctx, tx, p.tenant, p.TenantKey); err != nil {
		return err
	}
	return s.keyring.ChangeRoster(ctx, tx, func(r keyring.Roster) { r[p.tenant] = p.Tenant })
}

// Dismiss takes p's tenant off the roster, in the transaction that deletes its row.
func (s *Service) Dismiss(ctx context.Context, tx pgx.Tx, p *Principal) error {
	return s.keyring.ChangeRoster(ctx, tx, func(r keyring.Roster) { delete(r, p.tenant) })
}

// An Entry is a tenant that is on the roster, in the table of tenants, or as it should be in both.
type Entry struct {
	ID       int32
	Name     string
	Enrolled bool       // the roster has it
	Operator *Principal // nil if the table lacks it, or has a key that is not its own
}

// Roll returns every tenant, by name. It does not fail on those that have been tampered with.
func (s *Service) Roll(ctx context.Context) (entries []Entry, err error) {
	err = pgx.BeginTxFunc(ctx, s.store.Pool(), pg.OneSnapshot, func(tx pgx.Tx) error {
		roster, err := s.keyring.Roster(ctx, tx)
		if err != nil {
			return err
		}
		var id int32
		var name string
		var wrapped []byte
		rows, _ := tx.Query(ctx, `SELECT id, name, wrapped_key FROM tenants`)
		_, err = pgx.ForEachRow(rows, []any{&id, &name, &wrapped}, func() error {
			entry := Entry{ID: id, Name: name, Enrolled: roster[id] == name}
			entry.Operator, _ = s.newOperator(id, name, wrapped) // nil says that it failed
			if entries = append(entries, entry); entry.Enrolled {
				delete(roster, id)
			}
			return nil
		})
		for id, name := range roster {
			entries = append(entries, Entry{ID: id, Name: name, Enrolled: true})
		}
		return err
	})
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return entries, err
}
