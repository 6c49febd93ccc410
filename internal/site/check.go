package site

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"unicode/utf8"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// MaxAdvance is the most receipts, and the most refused events, that one advance can name.
const MaxAdvance = 5000

var (
	namePattern     = regexp.MustCompile(`^[\pL\pM\pN._-]+$`)
	positionPattern = regexp.MustCompile(`^[ -~]{0,128}$`)
	codePattern     = regexp.MustCompile(`^[a-z_]{1,40}$`)
)

// CheckName fails unless a site can have the name.
func CheckName(name string) error {
	if utf8.RuneCountInString(name) > 128 || !namePattern.MatchString(name) {
		return errors.New("must be 1 to 128 letters, digits, dots, dashes and underscores")
	}
	return nil
}

// idOf returns the id of the site whose spool has a token. Nobody can report for a site by knowing its id.
func idOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:12])
}

func validToken(token string) bool { return 26 <= len(token) && len(token) <= 128 }

// Of returns the id of the site that sends events with a token, or "" if there is no token.
func Of(token string) (id string, err error) {
	switch {
	case token == "":
		return "", nil
	case !validToken(token):
		return "", problem.New(problem.InvalidParameter, "Auditapi-Site-Token must be the token of an agent's spool; leave it out")
	}
	return idOf(token), nil
}

// check refuses a malformed report, and returns its receipts.
func check(r *api.SiteReport) (receipts []store.Point, err error) {
	invalid := func(format string, args ...any) ([]store.Point, error) {
		return nil, problem.New(problem.InvalidBody, format, args...)
	}
	switch err, a := CheckName(r.Name), r.Advance; {
	case err != nil:
		return invalid("name %v", err)
	case !validToken(r.Token):
		return invalid("token must be 26 to 128 random characters")
	case r.Backlog < 0 || r.Refused < 0:
		return invalid("backlog and refused cannot be negative")
	case r.OldestWaitingAt != nil && (r.OldestWaitingAt.UTC().Year() < 1 || r.OldestWaitingAt.UTC().Year() > 9999):
		return invalid("oldest_waiting_at must lie in the years 0001 to 9999, in UTC")
	case a == nil:
		return nil, nil
	case !positionPattern.MatchString(a.From) || !positionPattern.MatchString(a.To) || a.From == a.To:
		return invalid("advance.from and advance.to must differ, and have at most 128 printable ASCII characters")
	case a.Lost < 0 || a.Lost > maxCount:
		return invalid("advance.lost must be from 0 to %d", maxCount)
	case max(len(a.Receipts), len(a.Refused)) > MaxAdvance:
		return invalid("advance.receipts and advance.refused hold at most %d items each", MaxAdvance)
	}
	for i, refusal := range r.Advance.Refused {
		if !codePattern.MatchString(refusal.Code) {
			return invalid("item %d of advance.refused needs a code such as id_conflict", i)
		}
	}
	for i, receipt := range r.Advance.Receipts {
		fingerprint, ok := keyset.ParseFingerprint(receipt.Fingerprint)
		if !ok || receipt.AsOf < 1 {
			return invalid("item %d of advance.receipts needs the as_of and fingerprint with which a server acknowledged events", i)
		}
		receipts = append(receipts, store.Point{Seq: receipt.AsOf, Fingerprint: fingerprint})
	}
	return receipts, nil
}
