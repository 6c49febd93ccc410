package auth

import (
	"crypto/hmac"
	"encoding/base64"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A pass is a short-lived token that a key has made. It is this prefix, the key's id, its terms and their
// signature, so nothing is stored for it. The key is looked up whenever it is used, and so ends it when revoked.
const passPrefix = "auditapi."

// maxPassBytes keeps a pass within what proxies allow a header.
const maxPassBytes = 6 << 10

// Terms are what a key or a short-lived token allows.
type Terms struct {
	Can     []Permission `json:"can"`
	Pin     url.Values   `json:"pin"`
	Expires time.Time    `json:"expires"`

	// Only a token has these.
	Restricted []string `json:"restricted,omitempty"` // the fields that it may read without that permission
	Subject    string   `json:"subject,omitempty"`    // whom it was made for
}

var passEncoding = base64.RawURLEncoding.Strict()

// Delegate returns a token that allows no more than p's key does, and its terms with the key's pin
// added and no later an end than the key's.
func (p *Principal) Delegate(terms Terms) (string, Terms, error) {
	if p.endsBefore(terms.Expires) {
		terms.Expires = p.expires.UTC()
	}
	terms, err := p.bound(terms, "token")
	if err == nil {
		err = p.checkViewer(terms)
	}
	if err != nil {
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
	return signed + "." + p.signature(p.withKey(signed)), terms, nil
}

// checkViewer fails unless p may give a token these restricted fields and this subject.
func (p *Principal) checkViewer(terms Terms) error {
	if len(terms.Subject) > 255 || !namePattern.MatchString(terms.Subject) {
		return problem.New(problem.InvalidBody, "subject must be at most 255 bytes of printable characters")
	}
	fields, err := restrictedFields(terms.Restricted)
	if err != nil || fields == 0 {
		return err
	}
	return p.Require(Restricted, "making a token that reads restricted fields")
}

func restrictedFields(names []string) (fields event.Set, err error) {
	for _, name := range names {
		named, err := event.ParseProjection([]string{name})
		if err != nil || named.Fields&event.Restricted == 0 {
			return 0, problem.New(problem.InvalidBody, "restricted: %.80q is none of %s", name, strings.Join(event.Restricted.Paths(), ", "))
		}
		fields |= named.Fields & event.Restricted
	}
	return fields, nil
}

// RequireKey fails if p has only a token, which must not be traded for access that outlasts it.
func (p *Principal) RequireKey(doing string) error {
	if p.byToken {
		return problem.New(problem.Forbidden, "%s needs a key; a token cannot do it", doing)
	}
	return nil
}

// bound adds p's own pin and expiry where terms are silent, and fails if they then allow anything that p's
// key does not. what names the resource that is to have them.
func (p *Principal) bound(terms Terms, what string) (Terms, error) {
	if err := p.RequireKey("making a " + what); err != nil {
		return terms, err
	}
	for _, need := range terms.Can {
		if err := p.Require(need, "making such a "+what); err != nil {
			return terms, err
		}
	}
	if terms.Expires.IsZero() {
		terms.Expires = p.expires
	} else if p.endsBefore(terms.Expires) {
		return terms, problem.New(problem.Forbidden, "a %s cannot outlive the key that makes it, which expires at %s",
			what, p.expires.UTC().Format(time.RFC3339Nano))
	}
	pin := url.Values{}
	maps.Copy(pin, p.pinParams)
	maps.Copy(pin, terms.Pin)
	terms.Pin = pin
	filters, err := scope.ParsePin(pin)
	if err != nil {
		return terms, problem.New(problem.InvalidBody, "pin: %v", err)
	}
	return terms, Grant{Pin: p.pin}.Covers(filters.Filter())
}

// withKey adds the hash of the key, which a revocation destroys. So no later change to its row revives a pass.
func (p *Principal) withKey(signed string) string { return signed + "\x00" + string(p.keyHash) }

func (p *Principal) signature(text string) string {
	sum := p.TenantKey.Sign([]byte(text))
	return passEncoding.EncodeToString(sum[:])
}

// narrowTo checks a pass of p's key, and leaves p only what that allows.
func (p *Principal) narrowTo(pass string) error {
	end := strings.LastIndexByte(pass, '.')
	signs := func(text string) bool { return hmac.Equal([]byte(pass[end+1:]), []byte(p.signature(text))) }
	// The first release signed without the key's hash. Its passes run out within 12 hours of an upgrade.
	if len(p.keyHash) == 0 || !signs(p.withKey(pass[:end])) && !signs(pass[:end]) {
		return errNoKey
	}
	text, err := passEncoding.DecodeString(pass[strings.LastIndexByte(pass[:end], '.')+1 : end])
	var terms Terms
	if err == nil {
		err = json.Unmarshal(text, &terms)
	}
	if err == nil {
		p.can, p.pinParams, p.expires, p.byToken = terms.Can, terms.Pin, terms.Expires, true
		p.pin, err = filter.ParseParams(terms.Pin)
	}
	if err == nil {
		p.Party.Subject = terms.Subject
		p.shown, err = restrictedFields(terms.Restricted)
	}
	return err
}
