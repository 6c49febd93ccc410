package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
)

// A file that is lost for good can be written off. It keeps its row, so a read that would need it still fails, but
// nothing waits for it, and those of its events that the log still has are archived again.

// A Loss is a file that has been written off.
type Loss struct {
	Name   string
	Events int64 // that were nowhere else
}

// WriteOff gives up the files of p's tenant that are named or, with none named, all that are missing. It refuses one
// of which anything is left, since an erasure would then pass over values that exist.
func (s *Service) WriteOff(ctx context.Context, p *auth.Principal, names []string, reason string) (losses []Loss, err error) {
	ta := s.archiveOf(p)
	if err := ta.prepare(ctx); err != nil {
		return nil, err
	}
	files, err := keptFiles(ctx, s.Store.Pool(), ta.log, `ORDER BY name`)
	if err != nil {
		return nil, err
	}
	if names, err = ta.missing(ctx, files, names); err != nil {
		return nil, err
	}
	err = ta.inTurn(ctx, func(tx pgx.Tx) error {
		files, err := keptFiles(ctx, tx, ta.log, `AND name = ANY($2) ORDER BY name FOR UPDATE`, names)
		losses = nil
		for i := 0; err == nil && i < len(files); i++ {
			losses = append(losses, Loss{files[i].name, files[i].purged()})
			err = ta.markLost(ctx, tx, &files[i], true, reason)
		}
		return err
	})
	return losses, err
}

// missing returns the names of some files, or of all that are missing, if no trace of them is left.
func (ta tenantArchive) missing(ctx context.Context, files []file, names []string) ([]string, error) {
	present, err := ta.folder.List(ctx, false)
	versioned, failure := ta.folder.List(ctx, true)
	if err := errors.Join(err, failure); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		for _, f := range files {
			if !slices.Contains(present, f.name) {
				names = append(names, f.name)
			}
		}
	}
	for _, name := range names {
		switch path := ta.folder.Path(name); {
		case !slices.ContainsFunc(files, func(f file) bool { return f.name == name }):
			return nil, problem.New(problem.NotFound, "tenant %s has no file %q, or it has been written off already", ta.p.Tenant, name)
		case slices.Contains(present, name):
			return nil, problem.New(problem.Conflict, "%s is there; if it is damaged beyond repair, delete it first", path)
		case slices.Contains(versioned, name):
			return nil, problem.New(problem.Conflict, "the bucket has a version of %s; bring that back, or delete it first", path)
		}
	}
	return names, nil
}

func (ta tenantArchive) markLost(ctx context.Context, tx pgx.Tx, f *file, lost bool, reason string) error {
	if _, err := tx.Exec(ctx, `UPDATE archive_files SET lost = $3 WHERE log = $1 AND name = $2`, ta.log, f.name, lost); err != nil {
		return err
	}
	activity, details := "archive_recovered", map[string]any{"events": f.purged(), "first_seq": f.firstSeq, "last_seq": f.lastSeq}
	if lost {
		activity, details["reason"] = "archive_written_off", reason
	}
	_, err := ta.Auth.Record(ctx, tx, ta.p, activity, &ingest.Resource{Type: fileResource, ID: f.name}, details)
	return err
}

// WrittenOff returns how many of the files of p's tenant are written off.
func (s *Service) WrittenOff(ctx context.Context, p *auth.Principal) (int, error) {
	files, err := lostFiles(ctx, s.Store.Pool(), p.EventsLog())
	return len(files), err
}

// Recover takes back the files of p's tenant that were written off and are there again. They may have values that
// have been erased since.
func (s *Service) Recover(ctx context.Context, p *auth.Principal) error {
	ta := s.archiveOf(p)
	files, err := lostFiles(ctx, s.Store.Pool(), ta.log)
	if err != nil || len(files) == 0 {
		return err
	}
	present, err := ta.folder.List(ctx, false)
	for _, f := range files {
		if !slices.Contains(present, f.name) {
			continue
		}
		failure := ta.open(ctx, &f, nil)
		if failure == nil {
			failure = ta.inTurn(ctx, func(tx pgx.Tx) error { return ta.markLost(ctx, tx, &f, false, "") })
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("taking back a file that was written off: %w", failure))
		}
	}
	return err
}
