package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
)

// A Summary says how much of a log has been verified.
type Summary struct {
	Tenant      string `json:"tenant"`
	Log         string `json:"log"`
	Size        int64  `json:"size"`   // the last seq that was read
	Events      int64  `json:"events"` // that are stored and unchanged
	Erased      int64  `json:"erased"`
	Checkpoints int    `json:"checkpoints"` // saved ones that the log was checked against
	Findings    int    `json:"findings"`
}

// Verify reads the logs of a tenant, or with "" of all, and holds them against checkpoints that were saved
// earlier. It calls emit with each finding as it is made. An error means that it could not finish.
//
//completeness:required
func (s *Service) Verify(ctx context.Context, tenant string, saved Saved, emit func(Finding)) (summaries []Summary, err error) {
	saved = maps.Clone(saved)
	maps.DeleteFunc(saved, func(name string, _ [][]byte) bool { return tenant != "" && name != tenant })
	entries, err := s.roll(ctx, tenant)
	if err != nil {
		return nil, err
	}
	if tenant != "" && len(entries) == 0 && len(saved) == 0 {
		return nil, fmt.Errorf("there is no tenant %q; `auditapi status` shows the tenants", tenant)
	}
	for _, entry := range entries {
		if entry.Operator == nil {
			emit(Removed.of("the tenant or its key is gone, and `auditapi tenants delete` did not do it").in(entry.Name, ""))
		} else {
			if !entry.Enrolled {
				emit(BadState.of("the tenant is not on the roster, so others may have been removed").in(entry.Name, ""))
			}
			logs, err := s.verifyTenant(ctx, entry, saved[entry.Name], emit)
			if summaries = append(summaries, logs...); err != nil {
				return summaries, fmt.Errorf("verifying tenant %s: %w", entry.Name, err)
			}
		}
		delete(saved, entry.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		emit(Removed.of("a checkpoint is of this tenant, which the database does not have; "+
			"if it was deleted on purpose, take its checkpoints out of the file").in(name, ""))
	}
	return summaries, nil
}

// VerifyLogs is [Service.Verify] for the logs of one operator's tenant. It calls read for each event that is sound.
func (s *Service) VerifyLogs(ctx context.Context, p *auth.Principal, read func(), emit func(Finding)) error {
	in := s.newInquiry(p, emit)
	for _, l := range in.logs() {
		sound := l.sound
		l.sound = func(e *event.Event) {
			sound(e)
			read()
		}
		defer l.flush()
	}
	return in.run(ctx)
}

// roll returns the entries of a tenant, or with "" of all.
func (s *Service) roll(ctx context.Context, tenant string) ([]auth.Entry, error) {
	entries, err := s.Auth.Roll(ctx)
	return slices.DeleteFunc(entries, func(e auth.Entry) bool { return tenant != "" && e.Name != tenant }), err
}

// verifyTenant verifies one tenant. It drops the findings about a tenant that is legitimately deleted while it runs,
// since that also makes rows vanish.
func (s *Service) verifyTenant(ctx context.Context, entry auth.Entry, saved [][]byte, emit func(Finding)) ([]Summary, error) {
	deleted := sync.OnceValue(func() bool {
		entries, err := s.Auth.Roll(ctx)
		return err == nil && len(saved) == 0 && !slices.ContainsFunc(entries, func(e auth.Entry) bool { return e.ID == entry.ID })
	})
	in := s.newInquiry(entry.Operator, func(f Finding) {
		if !deleted() {
			emit(f)
		}
	})
	err := in.run(ctx)
	for i := 0; err == nil && i < len(saved); i++ {
		err = s.holdAgainst(ctx, entry.Operator, in, saved[i])
	}
	var summaries []Summary
	troubled := err != nil
	for _, l := range in.logs() {
		l.flush()
		summaries, troubled = append(summaries, l.summary), troubled || l.summary.Findings > 0
	}
	if troubled && deleted() {
		return nil, nil
	}
	return summaries, err
}
