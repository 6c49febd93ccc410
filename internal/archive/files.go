package archive

import (
	"context"
	"fmt"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/event"
)

// A File is one of a tenant's files.
type File struct {
	file
	tenantArchive tenantArchive
}

// Name returns the file's name in its tenant's folder.
func (f File) Name() string { return f.name }

// FirstSeq returns the least seq in the file.
func (f File) FirstSeq() int64 { return f.firstSeq }

// Used reports whether p's tenant has a file, or the beginning of one.
func (s *Service) Used(ctx context.Context, p *auth.Principal) (bool, error) {
	first, err := s.archiveOf(p).firstName(ctx)
	return first != "", err
}

func (ta tenantArchive) firstName(ctx context.Context) (name string, err error) {
	err = ta.Store.Pool().QueryRow(ctx, `SELECT coalesce(min(name), '') FROM archive_files WHERE log = $1`, ta.log).Scan(&name)
	return name, err
}

// Files returns the files of p's tenant, by name. No other file has, or will have, a value that left the log
// before the call. So it fails with [ErrOvertaken] while one is being written.
func (s *Service) Files(ctx context.Context, p *auth.Principal) ([]File, error) {
	ta := s.archiveOf(p)
	first, err := ta.firstName(ctx)
	if err != nil || first == "" {
		return nil, err
	}
	if s.Folder != nil {
		err = ta.prepare(ctx)
	} else if dir, failure := archiveDir(ctx, s.Store.Pool(), ta.log); failure != nil {
		err = failure
	} else {
		err = fmt.Errorf("this process has no archive; give the server --archive %s, or run `auditapi archive rewrite %[1]s`", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached, nor any other file of tenant %s: %w", first, p.Tenant, err)
	}
	if err := ta.takeOver(ctx); err != nil {
		return nil, err
	}
	kept, err := keptFiles(ctx, s.Store.Pool(), ta.log, `ORDER BY name COLLATE "C"`)
	files := make([]File, len(kept))
	for i := range kept {
		files[i] = File{kept[i], ta}
	}
	return files, err
}

// Scan yields some standard fields of each event in the file. An event is valid only during the call.
func (f File) Scan(ctx context.Context, fields event.Set, yield func(*event.Event)) error {
	return f.scan(ctx, reading{fields: fields & event.Clear}, yield)
}

// ScanWithSalts is [File.Scan] of all standard fields, with each event's salt or, if it is erased, its commitment.
func (f File) ScanWithSalts(ctx context.Context, yield func(*event.Event)) error {
	return f.scan(ctx, reading{key: f.tenantArchive.key(), fields: event.Clear, salts: true}, yield)
}

func (f File) scan(ctx context.Context, r reading, yield func(*event.Event)) error {
	if err := admit.From(ctx).Need(admit.Input, readMemory); err != nil { // of a request; a job has its step
		return err
	}
	return f.read(ctx, func(content *blob.Content) error {
		return r.each(content.SectionReader, func(e *event.Event) error {
			yield(e)
			return ctx.Err()
		})
	})
}

func (f File) read(ctx context.Context, use func(*blob.Content) error) error {
	return admit.Step(ctx, job, readMemory, func(ctx context.Context) error { return f.tenantArchive.open(ctx, &f.file, use) })
}
