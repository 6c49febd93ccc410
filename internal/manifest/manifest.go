// Package manifest says what a file of events holds, in a statement that its server has signed.
//
// A server signs only the digest of bytes that it made itself, in a read that passed its tripwire. The
// signature covers the canonical form (RFC 8785) of every other member, so it outlasts reformatting. A
// manifest names no key: whoever checks it must already have one.
package manifest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/note"
)

// Suffix follows the name of a file in the name of its manifest.
const Suffix = ".manifest.json"

// Aside comes before that name in an archive's folder, since Spark and Arrow then leave it out of the table.
const Aside = "_"

// preamble keeps a manifest's signature from being one of anything else that the key signs.
const preamble = "auditapi manifest v1\n"

// ErrMismatch says that a manifest is not what its server signed, or a file not what its manifest describes.
var ErrMismatch = errors.New("verification failed")

// A Manifest describes one file.
type Manifest struct {
	Tenant      string     `json:"tenant"`
	Resource    string     `json:"resource"`
	Scope       url.Values `json:"scope"` // list parameters, with times resolved and a keyed hash for each restricted value
	Fields      []string   `json:"fields,omitempty"`
	Format      string     `json:"format"`
	AsOf        int64      `json:"as_of"`
	Fingerprint string     `json:"fingerprint"`
	Purged      bool       `json:"purged,omitzero"`   // a purge had removed other events from the scope
	Unjudged    int64      `json:"unjudged,omitzero"` // events that an erasure had left the scope in doubt about
	Count       int64      `json:"count"`
	Bytes       int64      `json:"bytes"`
	SHA256      string     `json:"sha256"`
	Checkpoint  string     `json:"checkpoint"` // a signed note
	CreatedAt   time.Time  `json:"created_at"`
	Signature   string     `json:"signature,omitzero"`
}

// Sign returns the text of m with its signature.
func (m Manifest) Sign(signer note.Signer) ([]byte, error) {
	m.Signature = ""
	text, err := json.Marshal(m)
	if err == nil {
		text, err = message(text)
	}
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(text)
	if err != nil {
		return nil, err
	}
	m.Signature = base64.StdEncoding.EncodeToString(signature)
	text, err = json.Marshal(m, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// Open returns the manifest in text, if it is signed by a public key in the spelling of package note.
func Open(text []byte, publicKey string) (Manifest, error) {
	verifier, err := note.NewVerifier(publicKey)
	if err != nil {
		return Manifest{}, fmt.Errorf("the public key is malformed: %w", err)
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return Manifest{}, fmt.Errorf("%w: the manifest is malformed: %w", ErrMismatch, err)
	}
	signed, err := message(text)
	signature, _ := base64.StdEncoding.DecodeString(m.Signature)
	if err != nil || !verifier.Verify(signed, signature) {
		return Manifest{}, fmt.Errorf("%w: the manifest has been changed, or was not signed by the key of %s", ErrMismatch, verifier.Name())
	}
	return m, nil
}

// message returns what the signature of a manifest's text covers.
func message(text []byte) ([]byte, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(text, &members); err != nil {
		return nil, err
	}
	delete(members, "signature")
	rest, err := json.Marshal(members)
	if err == nil {
		err = (*jsontext.Value)(&rest).Canonicalize()
	}
	return append([]byte(preamble), rest...), err
}

// A Digest measures the file that is written to it.
type Digest struct {
	hash  hash.Hash
	bytes int64
}

// NewDigest returns the digest of an empty file.
func NewDigest() *Digest { return &Digest{hash: sha256.New()} }

func (d *Digest) Write(p []byte) (int, error) {
	d.bytes += int64(len(p))
	return d.hash.Write(p)
}

// Sum returns the file's length, and its SHA-256 in hex.
func (d *Digest) Sum() (bytes int64, sum string) { return d.bytes, hex.EncodeToString(d.hash.Sum(nil)) }

// Check fails unless d is of the file that m describes.
func (m Manifest) Check(d *Digest) error {
	if bytes, sum := d.Sum(); bytes != m.Bytes || sum != m.SHA256 {
		return fmt.Errorf("%w: the file has %d bytes with SHA-256 %s, and its manifest says %d bytes with %s", ErrMismatch, bytes, sum, m.Bytes, m.SHA256)
	}
	return nil
}
