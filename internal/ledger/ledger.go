// Package ledger signs checkpoints of each log, proves what they cover, and verifies the log against them.
//
// The database's owner is not trusted. Trust starts at the tenant's key, which seals the head of each log.
// No checkpoint is signed that has not been proved against that seal, so none covers a change made without
// the key. A change made with it contradicts the checkpoints that were signed before.
package ledger

import (
	"context"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// A Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Auth  *auth.Service
}

// Checkpoint signs the first size events of one of p's logs. It signs the whole log instead if size is
// [store.AtHead], or if a purge has removed the hashes needed for that size. The caller must have checked p's access.
// The checkpoint stays provable whatever is purged later.
func (s *Service) Checkpoint(ctx context.Context, p *auth.Principal, log store.LogID, size int64) ([]byte, error) {
	signed, err := s.sign(ctx, p, log, size, nothingMore)
	if problem.CodeOf(err) == problem.Purged {
		return s.sign(ctx, p, log, store.AtHead, nothingMore)
	}
	return signed, err
}

// A prover reads the hashes that lead to a checkpoint.
type prover func(*tree.Tree, proof.Checkpoint) error

func nothingMore(*tree.Tree, proof.Checkpoint) error { return nil }

// sign returns the signed checkpoint of exactly size events. It first calls prove in the same database snapshot.
func (s *Service) sign(ctx context.Context, p *auth.Principal, log store.LogID, size int64, prove prover) ([]byte, error) {
	c := proof.Checkpoint{Origin: origin(p, log)}
	var err error
	if c.Size, err = tree.NoteCheckpoint(ctx, s.Store.DB, int32(log), size); err != nil {
		return nil, err
	}
	err = s.Store.Log(log, p.TenantKey).ReadTree(ctx, func(t *tree.Tree) (err error) {
		if c.Root, err = t.Root(ctx, c.Size); err != nil {
			return err
		}
		return prove(t, c)
	})
	if err != nil {
		return nil, err
	}
	return c.Sign(s.Signer(p))
}

func origin(p *auth.Principal, log store.LogID) string { return keyName(p) + "/" + nameOf(p, log) }

func nameOf(p *auth.Principal, log store.LogID) string {
	if log == p.SystemLog() {
		return scope.SystemLog
	}
	return scope.EventsLog
}
