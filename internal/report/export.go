package report

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/problem"
)

// exportOwner keeps the state of an export from passing for that of a run, whose owner is its id.
var exportOwner = []byte("export")

// Export takes the first step of an export. It needs what reading the same rows needs, and stores nothing.
func (s *Service) Export(ctx context.Context, p *auth.Principal, r Request) (manifest.Step, error) {
	w := s.walker(p, r, now())
	x, err := s.begin(ctx, w)
	if err != nil {
		return manifest.Step{}, err
	}
	return s.advance(ctx, w, x)
}

// ExportMore takes the step after a cursor. Once all rows are done, it needs the indexes of the earlier steps.
func (s *Service) ExportMore(ctx context.Context, p *auth.Principal, cursor string, indexes [][]byte) (manifest.Step, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(cursor)
	x, err := unseal(p, exportOwner, sealed)
	if err != nil {
		return manifest.Step{}, problem.New(problem.InvalidCursor, "cursor is not one that was issued for this tenant; send it exactly as it came")
	}
	if err := x.admit(p); err != nil {
		return manifest.Step{}, err
	}
	if !x.Place.Walked {
		return s.advance(ctx, s.walker(p, x.Request, x.At), x)
	}
	tail, err := x.finish(indexes)
	if err != nil {
		return manifest.Step{}, err
	}
	step := stepOf(x, tail)
	step.Manifest, err = s.manifest(p, x)
	return step, err
}

func (s *Service) advance(ctx context.Context, w *walker, x *extract) (manifest.Step, error) {
	next, err := w.next(ctx, x.Place)
	if err == nil {
		err = x.absorb(next)
	}
	if err != nil {
		return manifest.Step{}, err
	}
	step := stepOf(x, next)
	sealed, err := x.seal(w.as, exportOwner)
	step.Cursor = base64.RawURLEncoding.EncodeToString(sealed)
	return step, err
}

func stepOf(x *extract, last piece) manifest.Step {
	return manifest.Step{RowsDone: x.Place.Rows, RowsTotal: x.Total, Bytes: len(last.Data), Index: last.Index, Data: last.Data}
}

// now is the time as the database keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
