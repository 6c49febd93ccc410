package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

// RefuseStrangers fails if p's tenant has a file, or a version of one, that is not among [Service.Files].
func (s *Service) RefuseStrangers(ctx context.Context, p *auth.Principal) error {
	if s.Folder == nil {
		return nil
	}
	ta := s.archiveOf(p)
	if err := ta.sweepAll(ctx); err != nil {
		return err
	}
	if err := ta.refuseStrangers(ctx, true); !errors.Is(err, fs.ErrNotExist) { // else it has no folder yet
		return err
	}
	return nil
}

// refuseStrangers fails if the folder has a finished file that the database never began, or has written off. The
// events of the first were purged in some other history, so an answer from this one would lack them.
func (ta tenantArchive) refuseStrangers(ctx context.Context, versions bool) error {
	names, err := ta.folder.List(ctx, versions)
	if err != nil {
		return fmt.Errorf("cannot read the archive of tenant %s: %w", ta.p.Tenant, err)
	}
	var name string
	var lost bool
	isLost := map[string]bool{}
	rows, _ := ta.Store.Pool().Query(ctx, `SELECT name, lost FROM archive_files WHERE log = $1`, ta.log)
	if _, err = pgx.ForEachRow(rows, []any{&name, &lost}, func() error { isLost[name] = lost; return nil }); err != nil {
		return err
	}
	strangers := slices.DeleteFunc(names, func(name string) bool {
		lost, known := isLost[name]
		return known && !lost || !namePattern.MatchString(name)
	})
	if len(strangers) == 0 {
		return nil
	}
	if names, err = ta.folder.List(ctx, versions); err != nil { // One may have been swept in between.
		return err
	}
	slices.Sort(names)
	for _, name := range strangers {
		if _, there := slices.BinarySearch(names, name); there && isLost[name] {
			return problem.New(problem.IncompleteRead, "%s was written off, and is there again; run `auditapi archive rewrite` to take it back",
				ta.folder.Path(name))
		} else if there {
			return problem.New(problem.IncompleteRead, "the database has no record of %s: it is another database, or has been restored from an "+
				"earlier backup. Use the one that wrote the file, or move the file out, with any versions of it, to go on without it", ta.folder.Path(name))
		}
	}
	return nil
}
