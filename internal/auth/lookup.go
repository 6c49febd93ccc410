package auth

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/store"
)

// A keyRow is what the database has of a key that has not been revoked.
type keyRow struct {
	ID         string
	Tenant     int32 // noTenant for an operator key
	TenantName string
	WrappedKey []byte
	Hash       []byte
	Can        []Permission
	Pin        string
	ExpiresAt  pgtype.Timestamptz
}

// A finder looks keys up for anyone who asks, so all who wait share the next statement. Any number of guesses
// take one connection, and a valid key never waits for more than two statements.
type finder struct {
	mu      sync.Mutex
	next    *search // nil if nobody waits
	running bool
}

type search struct {
	ids  []string
	done chan struct{}
	rows map[string]*keyRow
	err  error
}

const searchTimeout = 10 * time.Second

// find returns a key as it was at some moment during the call, or nil.
func (f *finder) find(ctx context.Context, st *store.Store, id string) (*keyRow, error) {
	f.mu.Lock()
	if f.next == nil {
		f.next = &search{done: make(chan struct{}), rows: map[string]*keyRow{}}
	}
	s := f.next
	if s.ids = append(s.ids, id); !f.running {
		f.running = true
		go f.run(st)
	}
	f.mu.Unlock()
	select {
	case <-s.done:
		return s.rows[id], s.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *finder) run(st *store.Store) {
	for s := f.take(); s != nil; s = f.take() {
		ctx, cancel := context.WithTimeout(context.Background(), searchTimeout)
		rows, _ := st.Pool().Query(ctx, `
			SELECT k.id, t.id, t.name, t.wrapped_key, k.hash, k.can, k.pin, k.expires_at FROM keys k JOIN tenants t ON t.id = k.tenant
			WHERE k.id = ANY($1) AND k.revoked_at IS NULL
			UNION ALL SELECT id, 0, '', '', hash, '{}', '', expires_at FROM operator_keys WHERE id = ANY($1) AND revoked_at IS NULL`, s.ids)
		var found []*keyRow
		found, s.err = pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[keyRow])
		for _, row := range found {
			s.rows[row.ID] = row
		}
		cancel()
		close(s.done)
	}
}

func (f *finder) take() *search {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.next
	f.next, f.running = nil, s != nil
	return s
}
