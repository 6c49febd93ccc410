// Package archive keeps purged events in Parquet files, and answers scopes from them.
//
// The database says what the archive is; a folder only holds its bytes. A file is kept once it has been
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
	"os"
	"path/filepath"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/folder"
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
	// Dir holds a folder for each tenant. Without it, a log that has been archived cannot be purged,
	Dir string
	// unless Forgo says that its events are to be lost.
	Forgo bool
}

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	if s.Dir == "" {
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
	if s.Dir == "" {
		return nil
	}
	for _, p := range tenants {
		err = errors.Join(err, s.shelfOf(p).prepare(ctx))
	}
	return err
}

// A shelf is one tenant's part of the archive.
type shelf struct {
	*Service
	p   *auth.Principal
	log store.LogID
	dir string
}

func (s *Service) shelfOf(p *auth.Principal) shelf {
	return shelf{s, p, p.EventsLog(), filepath.Join(s.Dir, p.Tenant)}
}

// prepare marks the tenant as archived, and readies its folder. It never makes that again once it has held
// files: an empty mount point would take the new ones, and hide them when its volume came back.
func (sh shelf) prepare(ctx context.Context) error {
	dir, err := filepath.Abs(sh.Dir)
	if err != nil {
		return err
	}
	var used bool
	err = sh.Store.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM archive_files WHERE log = $1 AND state = 'kept')`, sh.log).Scan(&used)
	if err == nil {
		_, err = sh.Store.Pool().Exec(ctx, `INSERT INTO archives (log, dir) VALUES ($1, $2)
			ON CONFLICT (log) DO UPDATE SET dir = $2 WHERE archives.dir IS NULL`, sh.log, []byte(dir))
	}
	if err != nil {
		return err
	}
	if _, err = os.Stat(sh.dir); err != nil && used {
		return fmt.Errorf("%s lacks the files that tenant %s has archived (%w); mount or name the folder that has them", sh.Dir, sh.p.Tenant, err)
	} else if err != nil {
		if err := os.MkdirAll(sh.dir, 0o750); err != nil {
			return fmt.Errorf("cannot make the archive's folder: %w", err)
		}
		if err := errors.Join(folder.Sync(dir), folder.Sync(filepath.Dir(dir))); err != nil {
			return err
		}
	}
	return sh.sweep(ctx)
}
