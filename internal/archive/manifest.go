package archive

import (
	"context"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// The resources of manifests, which keep either kind of file from passing for a read of the log.
const (
	exportResource = "archive"
	fileResource   = "archive_file"
)

// newManifest starts a manifest at the log's head, and returns how many events the log has.
//
//completeness:required
func (ta tenantArchive) newManifest(ctx context.Context, resource string, expect ...store.Point) (m manifest.Manifest, retained int64, err error) {
	//completeness:ignore it asks for no events, only for their exact count
	page, err := ta.Store.Log(ta.log, ta.p.TenantKey).Page(ctx, &store.PageQuery{
		Scope: everything, Snapshot: store.Snapshot{AsOf: store.AtHead, Expect: expect}, Sort: keyset.BySeq, Count: true, Total: keyset.Uncounted,
	}, nil)
	if err != nil {
		return m, 0, err
	}
	checkpoint, err := ta.Ledger.Checkpoint(ctx, ta.p, ta.log, page.AsOf)
	return manifest.Manifest{
		Tenant: ta.p.Tenant, Resource: resource, AsOf: page.AsOf, Fingerprint: page.Fingerprint.String(),
		Checkpoint: string(checkpoint), CreatedAt: time.Now().UTC(),
	}, page.Total, err
}

var everything = scope.Scope{From: event.MinTime, To: event.MaxTime, RetainedOnly: true}

// writeManifest lets `auditapi verify` check the file without the database. Its scope bounds the file's events.
func (d *draft) writeManifest(ctx context.Context) error {
	m, _, err := d.newManifest(ctx, fileResource)
	if err != nil {
		return err
	}
	m.Scope = url.Values{"after_seq": {strconv.FormatInt(d.firstSeq-1, 10)}, "as_of": {strconv.FormatInt(d.lastSeq, 10)}}
	m.Format, m.Count = string(export.Parquet), d.events
	m.Bytes, m.SHA256 = d.digest.Sum()
	text, err := m.Sign(d.Ledger.Signer(d.p))
	if err != nil {
		return err
	}
	return d.folder.Create(ctx, manifestOf(d.name), func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
