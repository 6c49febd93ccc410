package read

import (
	"context"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A Page is one step of a walk.
type Page struct {
	Items       []byte // JSON objects, with commas between them
	NextCursor  string // empty when nothing is left
	Total       int64  // or keyset.Uncounted
	AsOf        int64
	Fingerprint keyset.Fingerprint
	Purged      bool           // a purge overlaps the scope
	Unjudged    int64          // events for which an erasure has left the answer in doubt
	Unmatched   []insight.Text // on the first page of flows, the final steps that none in scope has
}

// envelopeBytes is more than a page takes besides its items.
const envelopeBytes = 1 << 10

// Events returns a page of events. It may use buf for the items.
//
//completeness:page
func (r Reader) Events(ctx context.Context, p *auth.Principal, req *scope.Request, buf []byte) (Page, error) {
	grant, err := admit(p, req)
	if err != nil {
		return Page{}, err
	}
	return r.walk(ctx, p, req, "events", buf, func(q *store.PageQuery, d *delivery) (store.Page, error) {
		return r.log(p, grant).Page(ctx, q, d.add)
	})
}

// admit checks that p may read the whole scope of req, and replaces the restricted values in its filters by the keyed
// hashes that the store searches for.
func admit(p *auth.Principal, req *scope.Request) (auth.Grant, error) {
	grant, err := p.Gate(auth.Access{Log: req.Log, Fields: req.Projection.Fields | req.Restricted()})
	if err != nil {
		return grant, err
	}
	req.Filter.Blind(p.TenantKey.Blind)
	return grant, grant.Covers(req.Filter)
}

// walk returns the next page of a list of events, entities or flows. It handles the cursor, the total and the
// tripwire; fetch runs the query and adds each item to the delivery.
func (r Reader) walk(ctx context.Context, p *auth.Principal, req *scope.Request, resource string, buf []byte,
	fetch func(*store.PageQuery, *delivery) (store.Page, error),
) (Page, error) {
	cursor, q, err := resume(req, resource, p.TenantKey)
	if err != nil {
		return Page{}, err
	}
	d := &delivery{
		to: p, projection: req.Projection, scope: req.Scope, maxBytes: keyset.MaxPageBytes - envelopeBytes,
		json: buf[:0], ids: make([]uuid.UUID, 0, req.Limit),
	}
	if q.Count && q.After != nil { // the walk began without a total
		counting := *q
		counting.After, counting.Limit = nil, 0
		counted, err := fetch(&counting, d)
		if err != nil {
			return Page{}, err
		}
		q.Count, q.Total = false, counted.Total
	}

	found, err := fetch(q, d)
	if err != nil {
		return Page{}, err
	}
	cursor.AsOf, cursor.Fingerprint, cursor.Total = found.AsOf, found.Fingerprint, found.Total
	cursor.Purged, cursor.Unjudged = cursor.Purged || found.Purged, max(cursor.Unjudged, found.Unjudged)
	if len(d.ids) > 0 {
		cursor.Figure = d.figure
	}
	if err := cursor.Advance(len(d.ids), d.last, found.More); err != nil {
		return Page{}, err
	}

	page := Page{Total: keyset.Uncounted, AsOf: found.AsOf, Fingerprint: found.Fingerprint, Purged: cursor.Purged}
	page.Unjudged, page.Unmatched = cursor.Unjudged, found.Unmatched
	if req.IncludeTotal {
		page.Total = found.Total
	}
	if found.More {
		page.NextCursor = cursor.Encode(p.TenantKey)
	}
	page.Items, err = r.release(ctx, d)
	return page, err
}

// resume returns the state of the walk that a request starts or continues, and the query for its next page.
func resume(req *scope.Request, resource string, signer keyset.Signer) (keyset.Cursor, *store.PageQuery, error) {
	q := &store.PageQuery{Scope: req.Scope, Snapshot: snapshotOf(req), Sort: req.Sort, Limit: req.Limit, Fields: req.Projection.Fields}
	cursor := keyset.Cursor{
		Scope: req.Hash(resource), AsOf: q.AsOf, From: req.From, To: req.To, IdleSince: req.FlowFilter.IdleSince, Total: keyset.Uncounted,
	}
	if req.Cursor != "" {
		var err error
		if cursor, err = keyset.Decode(req.Cursor, signer, cursor.Scope); err != nil {
			return cursor, nil, err
		}
		if req.AsOf != nil && *req.AsOf != cursor.AsOf {
			return cursor, nil, problem.New(problem.InvalidCursor,
				"cursor belongs to the snapshot as_of=%d; send that as_of, or none", cursor.AsOf)
		}
		q.Expect = append(q.Expect, store.Point{Seq: cursor.AsOf, Fingerprint: cursor.Fingerprint, OfCursor: true})
		q.Cursor = new(cursor)
	}

	q.AsOf, q.From, q.To, q.Total, q.Delivered = cursor.AsOf, cursor.From, cursor.To, cursor.Total, cursor.Delivered
	req.FlowFilter.IdleSince = cursor.IdleSince
	q.Count = req.IncludeTotal && cursor.Total == keyset.Uncounted
	if last := cursor.Last; cursor.Delivered > 0 {
		q.After = &last
	}
	return cursor, q, nil
}

// snapshotOf returns the snapshot that a request names, apart from any cursor.
func snapshotOf(req *scope.Request) store.Snapshot {
	snapshot, claimed := store.Snapshot{AsOf: store.AtHead}, req.AfterSeq // the seq that the fingerprint is of
	if req.AsOf != nil {
		snapshot.AsOf, claimed = *req.AsOf, *req.AsOf
	}
	if req.Fingerprint != nil {
		snapshot.Expect = []store.Point{{Seq: claimed, Fingerprint: *req.Fingerprint}}
	}
	return snapshot
}
