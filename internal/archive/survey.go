package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// survey returns the files that may have events of a request, and the start of its manifest. It fails unless
// the archive accounts for every event that the log has lost.
func (sh shelf) survey(ctx context.Context, req *scope.Request) (m manifest.Manifest, files []file, err error) {
	var expect []store.Mark
	if req.Fingerprint != nil {
		expect = []store.Mark{{Seq: *cmp.Or(req.AsOf, &req.AfterSeq), Fingerprint: *req.Fingerprint}}
	}
	m, retained, err := sh.newManifest(ctx, exportResource, expect...)
	if err != nil {
		return m, nil, err
	}
	if req.AsOf = cmp.Or(req.AsOf, new(m.AsOf)); max(*req.AsOf, req.AfterSeq) > m.AsOf {
		return m, nil, problem.New(problem.InvalidParameter, "seq %d is beyond the log's head, which is %d", max(*req.AsOf, req.AfterSeq), m.AsOf)
	}
	if err := sh.refuseStrangers(ctx); err != nil {
		return m, nil, err
	}

	// These are read after the count, so a purge in between only adds to what is accounted for.
	if files, err = keptFiles(ctx, sh.Store.Pool(), sh.log, `ORDER BY first_seq`); err != nil {
		return m, nil, err
	}
	var lost extent
	err = sh.Store.Pool().QueryRow(ctx, `SELECT unarchived, first_seq, last_seq, oldest, newest FROM archives WHERE log = $1 AND unarchived > 0`, sh.log).
		Scan(&lost.events, &lost.firstSeq, &lost.lastSeq, (*int64)(&lost.oldest), (*int64)(&lost.newest))
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return m, nil, err
	}
	unaccounted := m.AsOf - retained - lost.events
	for _, f := range files {
		unaccounted -= f.purged()
	}
	if unaccounted > 0 {
		return m, nil, problem.New(problem.IncompleteRead, "%d events have left the log without a record in the archive; run `auditapi verify`", unaccounted)
	}
	if m.Purged = lost.meets(&req.Scope, *req.AsOf); m.Purged && !req.RetainedOnly {
		return m, nil, problem.New(problem.Purged, "%d events from %v to %v were purged without being archived, and may be in this scope; "+
			"narrow it, or accept that with --retained-only", lost.events, lost.oldest, lost.newest)
	}
	return m, slices.DeleteFunc(files, func(f file) bool { return f.purged() == 0 || !f.meets(&req.Scope, *req.AsOf) }), nil
}

func (f *file) purged() int64 { return f.events - int64(f.unpurged.GetCardinality()) }

// RefuseStrangers fails if p's tenant has a file that is not among [Service.Files].
func (s *Service) RefuseStrangers(ctx context.Context, p *auth.Principal) error {
	if s.Dir == "" {
		return nil
	}
	if err := s.shelfOf(p).refuseStrangers(ctx); !errors.Is(err, fs.ErrNotExist) { // else it has no folder yet
		return err
	}
	return nil
}

// refuseStrangers fails if the folder has a finished file that the database never began. Its events were
// purged in some other history, so an answer from this one would lack them.
func (sh shelf) refuseStrangers(ctx context.Context) error {
	entries, err := os.ReadDir(sh.dir)
	if err != nil {
		return fmt.Errorf("%s has no archive of tenant %s: %w", sh.Dir, sh.p.Tenant, err)
	}
	rows, _ := sh.Store.Pool().Query(ctx, `SELECT name FROM archive_files WHERE log = $1`, sh.log)
	known, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	slices.Sort(known)
	for _, entry := range entries {
		name := entry.Name()
		if _, ok := slices.BinarySearch(known, name); ok || !namePattern.MatchString(name) {
			continue
		}
		path := filepath.Join(sh.dir, name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) { // else it has just been swept
			return problem.New(problem.IncompleteRead, "the database has no record of %s: it is another database, or has been restored "+
				"from an earlier backup. Use the one that wrote the file, or move the file out to go on without it", path)
		}
	}
	return nil
}

// Archived returns the operators of the tenants that have files.
func (s *Service) Archived(ctx context.Context) ([]*auth.Principal, error) {
	tenants, err := s.Auth.Operators(ctx)
	if err != nil {
		return nil, err
	}
	rows, _ := s.Store.Pool().Query(ctx, `SELECT DISTINCT log FROM archive_files WHERE state = 'kept'`)
	logs, err := pgx.CollectRows(rows, pgx.RowTo[store.LogID])
	return slices.DeleteFunc(tenants, func(p *auth.Principal) bool { return !slices.Contains(logs, p.EventsLog()) }), err
}
