package auth

import (
	"crypto/hmac"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A pass is a short-lived token that a key has made. It is this prefix, the key's id, its terms and their
// signature, so nothing is stored for it. The key is looked up whenever it is used, and so ends it when revoked.
const passPrefix = "auditapi."

// maxPassBytes keeps a pass within what proxies allow a header.
const maxPassBytes = 6 << 10

// Terms are what a short-lived token allows.
type Terms struct {
	Can     []Permission `json:"can"`
	Pin     url.Values   `json:"pin"`
	Expires time.Time    `json:"expires"`
}

var passEncoding = base64.RawURLEncoding.Strict()

// Delegate returns a token that allows no more than p's key does, and its terms with the key's pin added.
func (p *Principal) Delegate(terms Terms) (string, Terms, error) {
	if !p.expires.IsZero() {
		return "", terms, problem.New(problem.Forbidden, "a token cannot make another; use a key")
	}
	for _, need := range terms.Can {
		if !slices.Contains(p.can, need) {
			return "", terms, problem.New(problem.Forbidden, "making a token needs a key with the %s permission", need)
		}
	}
	pin := maps.Clone(p.pinParams)
	maps.Copy(pin, terms.Pin)
	terms.Pin = pin
	filters, err := parsePin(pin)
	if err != nil {
		return "", terms, problem.New(problem.InvalidBody, "pin: %v", err)
	}
	if err := (Grant{Pin: p.pin}).Covers(filters); err != nil {
		return "", terms, err
	}
	text, err := json.Marshal(terms)
	if err != nil {
		return "", terms, err
	}
	signed := passPrefix + p.KeyID + "." + passEncoding.EncodeToString(text)
	if len(signed) > maxPassBytes {
		return "", terms, problem.New(problem.InvalidBody, "pin is too long for a token, which must fit in a header; give fewer values")
	}
	return signed + "." + p.signature(signed), terms, nil
}

func (p *Principal) signature(signed string) string {
	sum := p.TenantKey.Sign([]byte(signed))
	return passEncoding.EncodeToString(sum[:])
}

// narrowTo checks a pass of p's key, and leaves p only what that allows.
func (p *Principal) narrowTo(pass string) error {
	end := strings.LastIndexByte(pass, '.')
	if !hmac.Equal([]byte(pass[end+1:]), []byte(p.signature(pass[:end]))) {
		return errNoKey
	}
	text, err := passEncoding.DecodeString(pass[strings.LastIndexByte(pass[:end], '.')+1 : end])
	var terms Terms
	if err == nil {
		err = json.Unmarshal(text, &terms)
	}
	if err == nil {
		p.can, p.expires = terms.Can, terms.Expires
		p.pin, err = scope.ParseFilters(terms.Pin)
	}
	return err
}
