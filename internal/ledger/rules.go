package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
)

// Rules are the policies and holds in force in a log. The database's owner can change their tables, and so
// have a server purge what should stay. Each purge therefore records the digest of the rules that it obeyed,
// and [Service.Verify] compares that with the rules that the system log has on record at that point.
type Rules struct {
	Policies map[string]string     // the time to keep, by activity group
	Holds    map[string]url.Values // the scope, by id
}

// NewRules returns the rules of a log with no policies and no holds.
func NewRules() Rules { return Rules{map[string]string{}, map[string]url.Values{}} }

// Digest returns a hash of r, in hex.
func (r Rules) Digest() string {
	h := sha256.New()
	for _, group := range slices.Sorted(maps.Keys(r.Policies)) {
		fmt.Fprintf(h, "policy %x %s\n", group, r.Policies[group])
	}
	for _, id := range slices.Sorted(maps.Keys(r.Holds)) {
		fmt.Fprintf(h, "hold %s %s\n", id, r.Holds[id].Encode())
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
