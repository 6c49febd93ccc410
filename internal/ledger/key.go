package ledger

import (
	"crypto/ed25519"
	"fmt"

	"golang.org/x/mod/sumdb/note"

	"github.com/auditapi/auditapi/internal/auth"
)

// A tenant's signing key and its name are derived from the tenant's own random key. So they differ between
// installations, and outlast a change of the operator's secret.

func keyName(p *auth.Principal) string {
	return fmt.Sprintf("auditapi/%x/%s", p.TenantKey.Derive("origin")[:8], p.Tenant)
}

type signer struct {
	note.Verifier
	private ed25519.PrivateKey
	public  string
}

func (s signer) Sign(message []byte) ([]byte, error) { return ed25519.Sign(s.private, message), nil }

func signerOf(p *auth.Principal) signer {
	s := signer{private: ed25519.NewKeyFromSeed(p.TenantKey.Derive("checkpoints"))}
	// Neither can fail: the key has the right size, and a tenant's name has no space or plus sign.
	s.public, _ = note.NewEd25519VerifierKey(keyName(p), ed25519.PublicKey(s.private[ed25519.SeedSize:]))
	s.Verifier, _ = note.NewVerifier(s.public)
	return s
}

// Signer returns the key that signs the checkpoints and manifests of p's tenant.
func (*Service) Signer(p *auth.Principal) note.Signer { return signerOf(p) }

// Verifier returns the public half of [Service.Signer].
func (*Service) Verifier(p *auth.Principal) note.Verifier { return signerOf(p).Verifier }

// PublicKey returns [Service.Verifier] as [note.NewVerifier] reads it.
func (*Service) PublicKey(p *auth.Principal) string { return signerOf(p).public }
