// Package archive keeps purged events in Parquet files, and answers scopes from them.
//
// The database says what the archive is; a folder or a bucket only holds its bytes. A file is kept once it has been
// synced, read back and entered with its hash and the seqs of its events. A purge, in its own transaction,
// strikes each of its seqs from the file that has it, and fails if none does. So each purged event is in
// exactly one kept file, whatever crashes or races, and files can be far larger than a purge's batches.
// A read takes from each kept file, once it has proved authentic, the events that have been struck, and no others.
// A rewrite takes restricted values out of a file, and leaves its name and its events as they are.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Auth   *auth.Service
	Ledger *ledger.Service
	Config
}

// Config is what an operator can set.
type Config struct {
	// Folder has one for each tenant. Without it, a log that has been archived cannot be purged,
	Folder blob.Folder
	// unless Forgo says that its events are to be lost.
	Forgo bool
}

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	if s.Folder == nil {
		return nil
	}
	adoptAll := func(ctx context.Context) (bool, error) {
		tenants, err := s.Auth.Operators(ctx)
		return false, errors.Join(err, s.Adopt(ctx, tenants))
	}
	return []work.Job{{Name: job, Every: time.Minute, Step: adoptAll}}
}

// Adopt marks the tenants of some operators as archived, if there is a folder, so that no other process
// purges them without one. It also removes what crashes have left.
func (s *Service) Adopt(ctx context.Context, tenants []*auth.Principal) (err error) {
	if s.Folder == nil {
		return nil
	}
	for _, p := range tenants {
		err = errors.Join(err, s.archiveOf(p).prepare(ctx))
	}
	return err
}

// A tenantArchive is one tenant's part of the archive.
type tenantArchive struct {
	*Service
	p      *auth.Principal
	log    store.LogID
	folder blob.Folder // nil if this process has no archive
}

func (s *Service) archiveOf(p *auth.Principal) tenantArchive {
	ta := tenantArchive{Service: s, p: p, log: p.EventsLog()}
	if s.Folder != nil {
		ta.folder = s.Folder.Sub(p.Tenant)
	}
	return ta
}

// prepare marks the tenant as archived, and readies its folder. It never makes that again once it has held
// files: an empty mount point would take the new ones, and hide them when its volume came back.
func (ta tenantArchive) prepare(ctx context.Context) error {
	var used bool
	err := ta.Store.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM archive_files WHERE log = $1 AND state = 'kept' AND NOT lost)`, ta.log).Scan(&used)
	if err == nil {
		_, err = ta.Store.Pool().Exec(ctx, `INSERT INTO archives (log, dir) VALUES ($1, $2)
			ON CONFLICT (log) DO UPDATE SET dir = $2 WHERE archives.dir IS NULL`, ta.log, []byte(ta.Folder.Path("")))
	}
	if err != nil {
		return err
	}
	switch err := ta.folder.Check(ctx); {
	case err == nil:
	case !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot reach the archive: %w", err)
	case used:
		return fmt.Errorf("%s lacks the files that tenant %s has archived (%w); mount or name the folder that has them", ta.Folder.Path(""), ta.p.Tenant, err)
	default:
		if err := ta.folder.Make(ctx); err != nil {
			return fmt.Errorf("cannot make the archive's folder: %w", err)
		}
	}
	return ta.sweep(ctx)
}
