package report

import (
	"context"
	"io"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/store"
)

// finished returns the extract of a run whose result p may have.
func (s *Service) finished(ctx context.Context, p *auth.Principal, id uuid.UUID) (*extract, error) {
	switch r, err := s.find(ctx, p, id); {
	case err != nil:
		return nil, err
	case r.Status == Queued || r.Status == Running:
		return nil, problem.New(problem.NotReady, "the run is %s, with %d of %d rows done; ask again when it has succeeded", r.Status, r.RowsDone, r.RowsTotal)
	case r.Status != Succeeded:
		return nil, problem.New(problem.NotReady, "the run is %s, so it has no result; start a new run", r.Status)
	case r.Error != nil:
		return nil, problem.New(problem.Expired, "%s", r.Error.Detail)
	case r.expired || r.state == nil:
		return nil, problem.New(problem.Expired, "the result is no longer kept; start a new run")
	default:
		x, err := unseal(p, id[:], r.state)
		if err != nil {
			return nil, err
		}
		return x, x.admit(p) // find checked plain columns, which the database's owner can change
	}
}

// admit fails unless p could read the rows of x.
func (x *extract) admit(p *auth.Principal) error {
	q, err := x.query()
	if err == nil {
		_, err = read.Admit(p, q.Request)
	}
	return err
}

// Manifest returns the signed manifest of a run's result.
func (s *Service) Manifest(ctx context.Context, p *auth.Principal, id uuid.UUID) ([]byte, error) {
	x, err := s.finished(ctx, p, id)
	if err != nil {
		return nil, err
	}
	return s.manifest(p, x)
}

// A Result is the file that a run has made.
type Result struct {
	Request
	Bytes  int64
	SHA256 string

	store  *store.Store
	pieces *pieceStore
}

// Result returns a run's result. If that reads or filters on a restricted field, the fetch is on record first.
func (s *Service) Result(ctx context.Context, p *auth.Principal, id uuid.UUID) (*Result, error) {
	x, err := s.finished(ctx, p, id)
	if err != nil {
		return nil, err
	}
	q, err := x.query()
	if err == nil && q.restricted() != 0 {
		err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
			_, err := s.record(ctx, tx, p, "report_result_fetched", id, map[string][]string{"fields": q.restricted().Paths()})
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	r := &Result{Request: x.redacted(q), Bytes: x.Place.Bytes, store: s.Store, pieces: resultOf(p, id)}
	r.SHA256, err = x.sum()
	return r, err
}

// Open returns the bytes of the result. The reader holds one piece at a time and no connection, and keeps in
// failure what made it stop early.
func (r *Result) Open(ctx context.Context, failure *error) io.ReadSeeker {
	var start int64
	var data []byte
	return io.NewSectionReader(readerAt(func(p []byte, offset int64) (n int, err error) {
		for n < len(p) {
			at := offset + int64(n)
			if at < start || at >= start+int64(len(data)) {
				if start, data, *failure = r.pieces.get(ctx, r.store, at, data); *failure != nil {
					return n, *failure
				}
			}
			n += copy(p[n:], data[at-start:])
		}
		return n, nil
	}), 0, r.Bytes)
}

type readerAt func(p []byte, offset int64) (int, error)

func (f readerAt) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
