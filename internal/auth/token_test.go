package auth

import (
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/keyring"
)

func TestATokenOfTheFirstReleaseWorksUntilItsKeyIsRevoked(t *testing.T) {
	key := Principal{KeyID: "0a", TenantKey: new(keyring.TenantKey), can: []Permission{Read}, keyHash: []byte("hash")}
	token, _, err := key.Delegate(Terms{Can: key.can})
	if err != nil {
		t.Fatal(err)
	}
	signed := token[:strings.LastIndexByte(token, '.')]
	sum := key.TenantKey.Sign([]byte(signed))
	old := signed + "." + passEncoding.EncodeToString(sum[:])

	for _, test := range []struct {
		name, token, hash string
		valid             bool
	}{
		{"an old token", old, "hash", true},
		{"an old token of a revoked key", old, "", false},
		{"an old token with another key's id", strings.Replace(old, ".0a.", ".0b.", 1), "hash", false},
		{"a new token", token, "hash", true},
		{"a new token of a revoked key that was given a hash", token, "any", false},
	} {
		p := key
		p.keyHash = []byte(test.hash)
		if err := p.narrowTo(test.token); (err == nil) != test.valid {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}
