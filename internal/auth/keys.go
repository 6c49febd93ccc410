package auth

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/url"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Key describes an API key.
type Key struct {
	ID        string       `json:"id"`
	Token     string       `json:"key,omitempty"` // only when it has just been made
	Name      string       `json:"name,omitempty"`
	Tenant    string       `json:"tenant"`
	Can       []Permission `json:"can"`
	Pin       url.Values   `json:"pin"`
	CreatedBy string       `json:"created_by,omitempty"` // the id of a key, or empty for the operator
	CreatedAt time.Time    `json:"created_at"`
	ExpiresAt *time.Time   `json:"expires_at"`
	RevokedAt *time.Time   `json:"revoked_at"`
}

// Active reports whether k has been neither revoked nor outlived.
func (k Key) Active() bool {
	return k.RevokedAt == nil && (k.ExpiresAt == nil || k.ExpiresAt.After(time.Now()))
}

// A KeyRequest asks for a key. Without an expiry, it lasts as long as its maker.
type KeyRequest struct {
	Name string
	Terms
}

var (
	namePattern  = regexp.MustCompile(`^\PC*$`)
	idPattern    = regexp.MustCompile(`^[0-9a-f]+$`)
	errUnknownID = problem.New(problem.NotFound, "no key has that id; the list of keys shows the ids")
)

// check refuses what no maker could grant, and puts the rest in its stored form.
func (r *KeyRequest) check() (err error) {
	if err := r.checkNameAndEnd(); err != nil {
		return err
	}
	if _, err := scope.ParsePin(r.Pin); err != nil {
		return problem.New(problem.InvalidBody, "pin: %v", err)
	}
	r.Can, err = ParsePermissions(r.Can)
	return err
}

// checkNameAndEnd is the part of check that holds for an operator key too.
func (r *KeyRequest) checkNameAndEnd() error {
	if utf8.RuneCountInString(r.Name) > 100 || !namePattern.MatchString(r.Name) {
		return problem.New(problem.InvalidBody, "name must be at most 100 printable characters")
	}
	if r.Expires = r.Expires.Truncate(time.Microsecond); !r.Expires.IsZero() && (r.Expires.Before(time.Now()) || r.Expires.UTC().Year() > 9999) {
		return problem.New(problem.InvalidBody, "the key must expire in the future, and before the year 10000")
	}
	return nil
}

// newKey returns a key on r's terms, with a new id and token.
func (r *KeyRequest) newKey() Key {
	var random [6]byte
	rand.Read(random[:])
	key := Key{ID: hex.EncodeToString(random[:]), Name: r.Name, Can: r.Can, Pin: r.Pin}
	if key.Token = tokenPrefix + key.ID + "_" + rand.Text(); !r.Expires.IsZero() {
		key.ExpiresAt = new(r.Expires.UTC())
	}
	return key
}

// MakeKey makes a key in p's tenant that allows no more than p's own does.
func (s *Service) MakeKey(ctx context.Context, p *Principal, r KeyRequest) (key Key, err error) {
	if err = p.Require(Admin, "making a key"); err == nil {
		err = r.check()
	}
	if err == nil {
		r.Terms, err = p.bound(r.Terms, "key")
	}
	if err != nil {
		return key, err
	}
	err = s.store.Transact(ctx, func(tx pgx.Tx) error {
		key, err = s.addKey(ctx, tx, p, r)
		return err
	})
	return key, err
}

// addKey stores a key whose terms have been checked, and records it.
func (s *Service) addKey(ctx context.Context, tx pgx.Tx, p *Principal, r KeyRequest) (Key, error) {
	key := r.newKey()
	number, err := s.recordKey(ctx, tx, p, "key_created", key)
	if err == nil {
		err = refuseRevoked(ctx, tx, p)
	}
	if err != nil {
		return Key{}, err
	}
	hash := keyHash(p.TenantKey, key.Token, key.Can, key.Pin.Encode(), r.Expires)
	stored, err := scanKey(tx.QueryRow(ctx, `
		INSERT INTO keys (tenant, id, hash, can, pin, number, name, expires_at, created_by) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		RETURNING `+keyList.Select, p.tenant, key.ID, hash, key.Can, key.Pin.Encode(), number, key.Name, key.ExpiresAt, p.KeyID))
	stored.Token = key.Token
	return stored, err
}

func (s *Service) recordKey(ctx context.Context, tx pgx.Tx, p *Principal, activity string, key Key) (int64, error) {
	return s.Record(ctx, tx, p, activity, &ingest.Resource{Type: "key", ID: key.ID}, struct {
		Name      string       `json:"name,omitempty"`
		Can       []Permission `json:"can"`
		Pin       url.Values   `json:"pin,omitempty"`
		ExpiresAt *time.Time   `json:"expires_at,omitempty"`
	}{key.Name, key.Can, key.Pin, key.ExpiresAt})
}

// Key returns a key of p's tenant. One that reaches outside p's pin is not found.
func (s *Service) Key(ctx context.Context, p *Principal, id string) (Key, error) {
	if err := p.Require(Admin, "managing keys"); err != nil {
		return Key{}, err
	}
	if !idPattern.MatchString(id) {
		return Key{}, errUnknownID
	}
	key, err := scanKey(s.store.Pool().QueryRow(ctx, `SELECT `+keyList.Select+` FROM keys WHERE tenant = $1 AND id = $2`, p.tenant, id))
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Key{}, err
	}
	if pin, _ := filter.ParseParams(key.Pin); err != nil || p.pin.Unimplied(pin) != nil {
		return Key{}, errUnknownID
	}
	return key, nil
}

// ListKeys returns a page of the keys of p's tenant, revoked and expired ones included.
//
//completeness:page
func (s *Service) ListKeys(ctx context.Context, p *Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer("listing keys"); err != nil {
		return listing.Page{}, err
	}
	return keyList.Page(ctx, s.store, p, rawQuery, p.tenant)
}

var keyList = listing.List[Key]{
	Select: `id, name, (SELECT t.name FROM tenants t WHERE t.id = tenant), can, pin, created_by, created_at, expires_at, revoked_at`,
	From:   `keys WHERE tenant = $1`,
	Number: `number`,
	Filters: map[string]listing.Filter{
		"created_by": {Text: `created_by`},
		"state": {
			Text:    `CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN expires_at < now() THEN 'expired' ELSE 'active' END`,
			Choices: []string{"active", "expired", "revoked"}, Changes: true,
		},
	},
	Scan: scanKey,
}

func scanKey(row pgx.Row) (key Key, err error) {
	var pin string
	if err = row.Scan(&key.ID, &key.Name, &key.Tenant, &key.Can, &pin, &key.CreatedBy, &key.CreatedAt, &key.ExpiresAt, &key.RevokedAt); err == nil {
		key.Pin, err = url.ParseQuery(pin)
	}
	return key, err
}
