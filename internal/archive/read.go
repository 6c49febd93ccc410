package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// An Export asks for the purged events of a scope.
type Export struct {
	Query  url.Values // list parameters
	Format export.Format
	// Erased says whether an erasure covers an event, given its standard fields.
	Erased func(*event.Event) bool
}

// Export writes every purged event of a scope, and returns the unsigned manifest of what it wrote. It writes
// nothing until it has checked and read every file that may have one, and put any restricted read on record.
func (s *Service) Export(ctx context.Context, p *auth.Principal, x Export, out io.Writer) (m manifest.Manifest, err error) {
	req, err := allow(p, x.Query)
	if err != nil {
		return m, err
	}
	req.Filter.Blind(p.TenantKey.Blind)
	ta := s.archiveOf(p)
	m, files, err := ta.survey(ctx, req)
	if err != nil {
		return m, err
	}

	found := &sorter{order: req.Sort, fields: req.Projection.Fields, limit: sortBytes}
	defer found.close()
	for i := range files {
		err := ta.search(ctx, &files[i], req, &m, x.Erased, func(e *event.Event) error {
			m.Count++
			return found.add(ctx, e)
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return m, err
		}
	}
	if err := ta.record(ctx, x, req, m); err != nil {
		return m, err
	}

	digest := manifest.NewDigest()
	if err := deliver(ctx, found, m.Count, export.NewWriter(io.MultiWriter(out, digest), x.Format, req.Projection)); err != nil {
		return m, err
	}
	m.Scope = req.Hashed(x.Query, p.TenantKey.Blind)
	m.Scope.Del("fields")
	m.Fields, m.Format = strings.Split(cmp.Or(x.Query.Get("fields"), "standard"), ","), string(x.Format)
	m.Bytes, m.SHA256 = digest.Sum()
	return m, nil
}

// allow parses a query and passes it through the gate.
func allow(p *auth.Principal, query url.Values) (*scope.Request, error) {
	req, err := scope.ParseList(query.Encode(), time.Now())
	if err != nil {
		return nil, err
	} else if req.Log != scope.EventsLog {
		return nil, errors.New("the system log is never purged, so no archive has it")
	}
	grant, err := p.Gate(auth.Access{Log: req.Log, Fields: fieldsOf(req)})
	if err != nil {
		return nil, err
	}
	return req, grant.Covers(req.Filter)
}

func fieldsOf(req *scope.Request) event.Set { return req.Projection.Fields | req.Filter.Fields() }

// search yields the purged events of a file that are in a scope, with erased values taken out. It tells the manifest
// how many it could not judge.
func (ta tenantArchive) search(ctx context.Context, f *file, req *scope.Request, m *manifest.Manifest, erased func(*event.Event) bool, yield func(*event.Event) error) error {
	r := reading{key: ta.key(), fields: fieldsOf(req)}
	restricted := r.fields&event.Restricted != 0
	if restricted {
		r.fields |= event.Clear // for erasures and holds
	}
	doubted := req.Scope
	doubted.Filter = req.Filter.Unjudged(0)
	return ta.open(ctx, f, func(content *blob.Content) error {
		var seen extent
		err := r.each(content.SectionReader, func(e *event.Event) error {
			if seen.add(e); restricted && erased(e) {
				e.Erase()
			}
			if !f.isPurged(e) || req.AsOf != nil && e.Seq > *req.AsOf {
				return nil
			}
			if e.Session = ingest.Session(ta.p.TenantKey, e); doubted.Restricted() != 0 && doubted.Has(e) {
				m.Unjudged++
			}
			if !req.Has(e) {
				return nil
			}
			return yield(e)
		})
		if err == nil && seen != f.extent {
			return problem.New(problem.IncompleteRead, "its %d events are not the %d that the database has on record", seen.events, f.events)
		}
		return err
	})
}

// record puts a read of restricted fields in the system log.
func (ta tenantArchive) record(ctx context.Context, x Export, req *scope.Request, m manifest.Manifest) error {
	fields := fieldsOf(req) & event.Restricted
	if fields == 0 {
		return nil
	}
	err := ta.Store.Transact(ctx, func(tx pgx.Tx) error {
		_, err := ta.Auth.Record(ctx, tx, ta.p, "restricted_read", &ingest.Resource{Type: exportResource, ID: ta.p.Tenant},
			map[string]any{"fields": fields.Paths(), "scope": req.Redacted(x.Query), "as_of": m.AsOf, "count": m.Count})
		return err
	})
	if err != nil {
		return fmt.Errorf("recording a restricted read: %w", err)
	}
	return nil
}

// deliver writes the sorted events, and fails unless they are as many as were found, each once.
func deliver(ctx context.Context, found *sorter, total int64, w *export.Writer) error {
	var last keyset.Key
	var delivered int64
	err := found.each(ctx, func(e *event.Event) error {
		key := keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}
		if delivered > 0 && found.compareKeys(last, key) >= 0 {
			return problem.New(problem.IncompleteRead, "the event with seq %d is in the archive twice", e.Seq)
		}
		last, delivered = key, delivered+1
		return w.Write(e)
	})
	if err == nil && delivered != total {
		err = problem.New(problem.IncompleteRead, "%d of %d events came out of the sort", delivered, total)
	}
	if err != nil {
		return err
	}
	return w.Close()
}
