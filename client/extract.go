package client

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/manifest"
)

// Resource is what the rows of an [Extract] are.
type Resource string

// The resources. The empty Resource means ResourceEvents.
const (
	ResourceEvents   Resource = "events"
	ResourceEntities Resource = "entities"
	ResourceFlows    Resource = "flows"
	ResourceStats    Resource = "stats"
	ResourceChanges  Resource = "changes"
)

// Format is a kind of file. The empty Format means CSV.
type Format string

// The formats. NDJSON and Parquet are exact, and CSV is for spreadsheets.
const (
	CSV     Format = "csv"
	NDJSON  Format = "ndjson"
	Parquet Format = "parquet"
)

// Extract asks for a whole scope as one file, from [Client.StartRun] or [Client.Export].
type Extract struct {
	Resource Resource
	Scope    Scope
	Format   Format
	// Options are those of the resource's read, such as [WithFields] and [WithSort], but for [WithPageSize].
	Options []ReadOption
	// Breakdown is for ResourceStats.
	Breakdown Breakdown
}

type extractBody struct {
	Resource Resource   `json:"resource,omitzero"`
	Scope    url.Values `json:"scope,omitzero"`
	Fields   []string   `json:"fields,omitzero"`
	Format   Format     `json:"format,omitzero"`
}

// body leaves it to the server to refuse the options of another resource.
func (e Extract) body() (extractBody, error) {
	o, err := gather(e.Options, slices.Concat([]string{"WithFields", "WithSort", "WithWindow"}, entityForm.options, flowForm.options)...)
	query, scopeErr := e.Scope.query()
	if err = cmp.Or(err, scopeErr); err != nil {
		return extractBody{}, err
	}
	if query.Has("after_seq") {
		o.sort = cmp.Or(o.sort, Seq)
	}
	setText(query, "sort", string(o.sort))
	maps.Copy(query, o.parameters)
	maps.Copy(query, e.Breakdown.parameters())
	return extractBody{e.Resource, query, o.fields, e.Format}, nil
}

// Parameters returns the query of the read that e is an extract of.
func (e Extract) Parameters() (url.Values, error) {
	body, err := e.body()
	if err != nil {
		return nil, err
	}
	setText(body.Scope, "fields", strings.Join(body.Fields, ","))
	return body.Scope, nil
}

// ErrMismatch says that a manifest is not what its server signed, or a file not what its manifest describes.
var ErrMismatch = manifest.ErrMismatch

// Manifest is a server's statement that a file holds all of a scope.
type Manifest struct {
	Tenant   string
	Resource Resource
	// Scope has list parameters, with times resolved and a keyed hash for a session id.
	Scope  url.Values
	Fields []string
	Format Format
	// Receipt has the number of rows and their snapshot.
	Receipt
	Bytes  int64
	SHA256 string
	// Checkpoint is the log's signed checkpoint at AsOf or, if a purge has taken the events around that, at its head.
	Checkpoint string
	// Signed is the manifest as the server signed it. Keep it with the file, as FILE.manifest.json.
	Signed []byte
}

// VerifyFile reads a file to its end, and returns its manifest if that is signed by the key and describes the
// file. It needs no server. The key is one that [Client.PublicKey] gave.
func VerifyFile(file io.Reader, signedManifest []byte, publicKey string) (Manifest, error) {
	m, err := manifest.Open(signedManifest, publicKey)
	if err != nil {
		return Manifest{}, err
	}
	digest := manifest.NewDigest()
	if _, err := io.Copy(digest, file); err != nil {
		return Manifest{}, err
	}
	return checked(m, signedManifest, digest)
}

// checked returns a manifest only if it describes the file of a digest.
func checked(m manifest.Manifest, signed []byte, digest *manifest.Digest) (Manifest, error) {
	if err := m.Check(digest); err != nil {
		return Manifest{}, err
	}
	return Manifest{
		Tenant: m.Tenant, Resource: Resource(m.Resource), Scope: m.Scope, Fields: m.Fields, Format: Format(m.Format),
		Receipt: Receipt{Count: m.Count, AsOf: m.AsOf, Fingerprint: m.Fingerprint, Purged: m.Purged, Unjudged: m.Unjudged},
		Bytes:   m.Bytes, SHA256: m.SHA256, Checkpoint: m.Checkpoint, Signed: signed,
	}, nil
}
