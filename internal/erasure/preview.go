package erasure

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/store"
)

// A Preview is what an erasure would report if it began now.
type Preview struct {
	DryRun bool `json:"dry_run"`
	Subject
	OtherEntityIDs     []string `json:"other_entity_ids,omitempty"`
	OtherEntityIDCount int      `json:"other_entity_id_count,omitzero"`
	AsOf               int64    `json:"as_of"`
	Counts
}

// Preview counts what an erasure would take, in the log and in the archive, and erases nothing. The counts reveal
// which events have restricted values, so the preview is recorded in the system log.
func (s *Service) Preview(ctx context.Context, p *auth.Principal, of Subject) (Preview, error) {
	if err := mayErase(p, of); err != nil {
		return Preview{}, err
	}
	x := &Erasure{Subject: of}
	err := s.Store.Pool().QueryRow(ctx, headSQL, p.EventsLog()).Scan(&x.AsOf)
	if err == nil {
		err = s.count(ctx, p, x)
	}
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{DryRun: true, Subject: of, AsOf: x.AsOf, Counts: x.Counts}
	preview.OtherEntityIDs, preview.OtherEntityIDCount = otherIDs(x.aliases)
	return preview, s.Store.Transact(ctx, func(tx pgx.Tx) error {
		_, err := s.Auth.Record(ctx, tx, p, "erasure_previewed", nil, preview)
		return err
	})
}

// count gives x the aliases and the counts that it would end with. The log comes first, as its events may move to
// the archive meanwhile.
func (s *Service) count(ctx context.Context, p *auth.Principal, x *Erasure) (err error) {
	if x.EntityID != nil {
		if x.aliases, err = s.findAliases(ctx, p, x); err != nil {
			return archiveProblem(err)
		}
	}
	t := tally{Counts: &x.Counts, targets: targets{}, seen: roaring64.New()}
	if t.holds, err = s.Retention.InForce(ctx, p); err != nil {
		return err
	}
	for x.place.Alias = range len(x.aliases) + 1 {
		t.targets.add(x.target(), 0)
		q := store.PageQuery{Fields: event.All}
		for more := true; more; {
			if q.AfterSeq, more, err = s.page(ctx, p, x.target().params(), q, t.add); err != nil {
				return err
			}
		}
	}
	files, err := s.Archive.Files(ctx, p)
	for i := 0; err == nil && i < len(files); i++ {
		if err = files[i].ScanWithSalts(ctx, t.add); err != nil {
			err = fmt.Errorf("the file %s: %w", files[i].Name(), err)
		}
	}
	return archiveProblem(err)
}

// A tally counts each event of some targets once, though the log and a file may both have it.
type tally struct {
	*Counts
	targets targets
	holds   retention.Holds
	seen    *roaring64.Bitmap
}

func (t tally) add(e *event.Event) {
	switch {
	case len(t.targets.covering(e)) == 0, !t.seen.CheckedAdd(uint64(e.Seq)):
	case e.Commitment != nil:
		t.AlreadyErased++
	case e.Salt != nil && !t.hold(e, t.holds):
		t.Erased++
	}
}

// archiveProblem turns a failure to read the archive into a problem for the caller, with the text that a real erasure
// would show in waiting_for.
func archiveProblem(err error) error {
	if err == nil || problem.CodeOf(err) != "" || pg.IsUnavailable(err) {
		return err
	}
	return problem.New(problem.Unavailable, "a dry run must read the archive, and cannot: %s", messageOf(err))
}
