package report

import (
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"errors"
	"hash"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/manifest"
	"github.com/auditapi/auditapi/internal/problem"
)

// An extract is the state of a file that is being made. Its scope and its hash state may hold restricted values, so
// it is always encrypted before it is stored or sent.
type extract struct {
	Request
	At          time.Time // when it began, which relative times count back from
	AsOf        int64
	Fingerprint string
	Purged      bool
	Unjudged    int64
	Total       int64
	Checkpoint  string
	First       string // the cursor before the first row

	Place   place
	Hash    []byte // the state of SHA-256 after the pieces so far
	Indexes []byte // a chain of hashes over their indexes
}

// A place lies between two pieces.
type place struct {
	Cursor      string
	Rows, Bytes int64
	Walked      bool // only the tail is left
}

// A piece knows where it starts and where it ends.
type piece struct {
	export.Piece
	start int64
	end   place
}

// query parses x's request again. That can fail only if the server's rules have changed since x began.
func (x *extract) query() (query, error) { return x.parse(x.At) }

// rewind takes x back to before its first byte.
func (x *extract) rewind() { x.Place, x.Hash, x.Indexes = place{Cursor: x.First}, nil, nil }

func (x *extract) hash() (hash.Hash, error) {
	h := sha256.New()
	if resumable, ok := h.(encoding.BinaryUnmarshaler); ok && len(x.Hash) > 0 {
		return h, resumable.UnmarshalBinary(x.Hash)
	}
	return h, nil
}

// absorb moves x past its next piece.
func (x *extract) absorb(next piece) error {
	h, err := x.hash()
	if err != nil {
		return err
	}
	h.Write(next.Data)
	if next.Index != nil {
		x.Indexes = chain(x.Indexes, next.Index)
	}
	resumable, _ := h.(encoding.BinaryMarshaler)
	x.Place = next.end
	x.Hash, err = resumable.MarshalBinary()
	return err
}

func chain(before, index []byte) []byte {
	h := sha256.New()
	h.Write(before)
	h.Write(index)
	return h.Sum(nil)
}

// finish makes, absorbs and returns the file's last piece, given the indexes of the earlier pieces. It fails unless
// the rows add up to the total, a check that is independent of the cursor's tripwire.
func (x *extract) finish(indexes [][]byte) (piece, error) {
	if !x.Place.Walked || x.Place.Rows != x.Total {
		return piece{}, problem.New(problem.IncompleteRead, "the extract has %d rows where the total is %d; tell the operator", x.Place.Rows, x.Total)
	}
	var sum []byte
	for _, index := range indexes {
		sum = chain(sum, index)
	}
	if string(sum) != string(x.Indexes) {
		return piece{}, invalid("indexes are not those of the pieces; send each that came, in order")
	}
	q, err := x.query()
	if err != nil {
		return piece{}, err
	}
	tail := piece{start: x.Place.Bytes, end: x.Place}
	if tail.Data, err = x.encoder(q).Tail(indexes); err != nil {
		return piece{}, err
	}
	tail.end.Bytes += int64(len(tail.Data))
	return tail, x.absorb(tail)
}

// sum returns, in hex, the SHA-256 of the pieces so far.
func (x *extract) sum() (string, error) {
	h, err := x.hash()
	return hex.EncodeToString(h.Sum(nil)), err
}

// manifest returns the signed manifest of a finished extract.
func (s *Service) manifest(p *auth.Principal, x *extract) ([]byte, error) {
	q, err := x.query()
	if err != nil {
		return nil, err
	}
	m := manifest.Manifest{
		Tenant: p.Tenant, Resource: x.Resource, Fields: x.Fields, Format: string(x.Format),
		Scope: q.Hashed(x.Scope, p.TenantKey.Blind),
		AsOf:  x.AsOf, Fingerprint: x.Fingerprint, Purged: x.Purged, Unjudged: x.Unjudged, Checkpoint: x.Checkpoint,
		Count: x.Total, Bytes: x.Place.Bytes, CreatedAt: x.At,
	}
	if m.SHA256, err = x.sum(); err != nil {
		return nil, err
	}
	return m.Sign(s.Ledger.Signer(p))
}

const extractPurpose = "extracts"

var errUnsealed = errors.New("the state of a report run does not decrypt: it has been changed in the database")

// seal encrypts x under the key of p's tenant. owner is a run's id or exportOwner, and [unseal] needs the same one.
func (x *extract) seal(p *auth.Principal, owner []byte) ([]byte, error) {
	text, err := json.Marshal(x)
	return p.TenantKey.Cipher(extractPurpose).Seal(nil, nil, text, owner), err
}

func unseal(p *auth.Principal, owner, sealed []byte) (*extract, error) {
	text, err := p.TenantKey.Cipher(extractPurpose).Open(nil, nil, sealed, owner)
	if err != nil {
		return nil, errUnsealed
	}
	x := new(extract)
	return x, json.Unmarshal(text, x)
}
