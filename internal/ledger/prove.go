package ledger

import (
	"context"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// answer signs the checkpoint that a request names, if p may read its log. A pin does not matter: a
// checkpoint tells only the log's size, as every page does.
func (s *Service) answer(ctx context.Context, p *auth.Principal, r scope.Evidence, prove prover) (string, error) {
	grant, err := p.Gate(auth.Access{Log: r.Log})
	if err != nil {
		return "", err
	}
	size := int64(store.AtHead)
	if r.AsOf != nil {
		size = *r.AsOf
	}
	signed, err := s.sign(ctx, p, grant.Log, size, prove)
	return string(signed), err
}

// ReadCheckpoint signs the checkpoint that a request names.
func (s *Service) ReadCheckpoint(ctx context.Context, p *auth.Principal, r scope.Evidence) (string, error) {
	return s.answer(ctx, p, r, nothingMore)
}

// ProveConsistency proves that a new checkpoint extends the log as it was at an earlier size.
func (s *Service) ProveConsistency(ctx context.Context, p *auth.Principal, r scope.Evidence) (c proof.Consistency, err error) {
	c.Checkpoint, err = s.answer(ctx, p, r, func(t *tree.Tree, later proof.Checkpoint) (err error) {
		if r.OldSize > later.Size {
			return problem.New(problem.LogRewound, "old_size=%d is beyond the log's head, which is %d: if a checkpoint "+
				"has that size, the log has been rewound", r.OldSize, later.Size)
		}
		if r.OldSize > 0 {
			c.Hashes, err = tlog.ProveTree(later.Size, r.OldSize, t.Hashes(ctx))
		}
		return err
	})
	return c, err
}

// ProveInclusion proves that an event is under a checkpoint. It fails rather than give a proof that is false.
func (s *Service) ProveInclusion(ctx context.Context, p *auth.Principal, id uuid.UUID, r scope.Evidence) (in proof.Inclusion, err error) {
	if in.Exhibit, err = (read.Reader{Store: s.Store}).Exhibit(ctx, p, r.Log, id, r.Restricted); err != nil {
		return in, err
	}
	leaf, err := in.Leaf()
	if err != nil {
		return in, tree.ErrTampered
	}
	in.Checkpoint, err = s.answer(ctx, p, r, func(t *tree.Tree, c proof.Checkpoint) (err error) {
		if leaf.Last > c.Size && r.AsOf != nil {
			return problem.New(problem.InvalidParameter, "the event has seq %d, which is above as_of; use a later checkpoint", leaf.Last)
		}
		if in.Hashes, err = tlog.ProveRecord(c.Size, leaf.After(), t.Hashes(ctx)); err == nil && in.Check(c) != nil {
			err = tree.ErrTampered
		}
		return err
	})
	return in, err
}
