package archive

import (
	"cmp"
	"context"
	"errors"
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
func (ta tenantArchive) survey(ctx context.Context, req *scope.Request) (m manifest.Manifest, files []file, err error) {
	var expect []store.Point
	if req.Fingerprint != nil {
		expect = []store.Point{{Seq: *cmp.Or(req.AsOf, &req.AfterSeq), Fingerprint: *req.Fingerprint}}
	}
	m, retained, err := ta.newManifest(ctx, exportResource, expect...)
	if err != nil {
		return m, nil, err
	}
	if req.AsOf = cmp.Or(req.AsOf, new(m.AsOf)); max(*req.AsOf, req.AfterSeq) > m.AsOf {
		return m, nil, problem.New(problem.InvalidParameter, "seq %d is beyond the log's head, which is %d", max(*req.AsOf, req.AfterSeq), m.AsOf)
	}
	if err := ta.refuseStrangers(ctx, false); err != nil {
		return m, nil, err
	}

	// These are read after the count, so a purge in between only adds to what is accounted for.
	if files, err = queryFiles(ctx, ta.Store.Pool(), ta.log, `ORDER BY first_seq`); err != nil {
		return m, nil, err
	}
	var lost extent
	err = ta.Store.Pool().QueryRow(ctx, `SELECT unarchived, first_seq, last_seq, oldest, newest FROM archives WHERE log = $1 AND unarchived > 0`, ta.log).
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
	files = slices.DeleteFunc(files, func(f file) bool { return f.purged() == 0 || !f.meets(&req.Scope, *req.AsOf) })
	for _, f := range files {
		if m.Purged = m.Purged || f.lost; f.lost && !req.RetainedOnly {
			return m, nil, problem.New(problem.Purged, "%d events from %v to %v were lost with the file %s, and may be in this scope; "+
				"narrow it, or accept that with --retained-only", f.purged(), f.oldest, f.newest, f.name)
		}
	}
	return m, slices.DeleteFunc(files, func(f file) bool { return f.lost }), nil
}

func (f *file) purged() int64 { return f.events - int64(f.unpurged.GetCardinality()) }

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
