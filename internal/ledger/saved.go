package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// Saved is signed checkpoints, by tenant.
type Saved map[string][][]byte

// ParseSaved reads a file of one or more checkpoints.
func ParseSaved(file []byte) (Saved, error) {
	notes, err := proof.SplitCheckpoints(file)
	saved := Saved{}
	for _, signed := range notes {
		c, _ := proof.ParseCheckpoint(signed)
		parts := strings.Split(c.Origin, "/")
		if len(parts) != 4 {
			return nil, fmt.Errorf("%.100q is not the origin of an auditapi log", c.Origin)
		}
		saved[parts[2]] = append(saved[parts[2]], signed)
	}
	return saved, err
}

// Bytes is the inverse of [ParseSaved].
func (s Saved) Bytes() (file []byte) {
	for _, tenant := range slices.Sorted(maps.Keys(s)) {
		file = append(file, bytes.Join(s[tenant], nil)...)
	}
	return file
}

// Renew replaces the checkpoints of a tenant, or with "" of all, by ones of both logs as they are now.
func (s *Service) Renew(ctx context.Context, saved Saved, tenant string) error {
	entries, err := s.roll(ctx, tenant)
	for _, entry := range entries {
		p := entry.Operator
		if p == nil {
			return fmt.Errorf("tenant %s: %w", entry.Name, tree.ErrTampered)
		}
		saved[p.Tenant] = nil
		for _, log := range [...]store.LogID{p.EventsLog(), p.SystemLog()} {
			signed, err := s.Checkpoint(ctx, p, log, store.AtHead)
			if err != nil {
				return fmt.Errorf("signing %s: %w", origin(p, log), err)
			}
			saved[p.Tenant] = append(saved[p.Tenant], signed)
		}
	}
	return err
}

// holdAgainst checks that a log still begins with the events of a saved checkpoint, and reports a finding if not.
func (s *Service) holdAgainst(ctx context.Context, p *auth.Principal, in *inquiry, signed []byte) error {
	c, _ := proof.ParseCheckpoint(signed)
	l := in.events
	if path.Base(c.Origin) == in.system.summary.Log {
		l = in.system
	}
	l.summary.Checkpoints++
	if opened, _ := proof.OpenCheckpoint(signed, s.Verifier(p)); opened != c { // it is zero unless the signature holds
		l.report(Altered.of("the checkpoint of %s is not signed by the tenant's key: it has been edited, "+
			"is of another installation, or the tenant has been replaced", c.Origin))
		return nil
	}
	err := l.log.ReadTree(ctx, func(t *tree.Tree) error {
		if t.Size < c.Size {
			l.report(Removed.at(t.Size+1, c.Size, "the checkpoint has these events, and the log ends before them: it has been rolled back"))
			return nil
		}
		root, err := t.Root(ctx, c.Size)
		if err == nil && root != c.Root {
			l.report(Altered.at(1, c.Size, "the log is not the checkpoint's: somewhere in this range it has been rewritten"))
		}
		return err
	})
	if errors.Is(err, tree.ErrTampered) || problem.CodeOf(err) == problem.Purged || err != nil && l.damaged {
		l.report(BadTree.of("the log can no longer be shown to begin with the %d events of the checkpoint", c.Size))
		return nil
	}
	return err
}
