package keyring

import (
	"bytes"
	"testing"
)

func TestATenantsKeyIsItsOwn(t *testing.T) {
	ring := &Keyring{root: newKey()}
	wrapped := ring.NewTenantKey("acme")
	key, again, other := must(ring.Unwrap("acme", wrapped)), must(ring.Unwrap("acme", wrapped)), must(ring.Unwrap("b", ring.NewTenantKey("b")))
	if _, err := ring.Unwrap("other", wrapped); err == nil {
		t.Error("one tenant's key unwrapped for another")
	}
	value := []byte("private")
	if key.Segments() != again.Segments() || !bytes.Equal(key.Blind(value), again.Blind(value)) {
		t.Error("one key gives different secrets each time it is unwrapped")
	}
	if key.Segments() == other.Segments() || bytes.Equal(key.Blind(value), other.Blind(value)) {
		t.Error("two tenants share a secret")
	}

	sealed := key.Cipher("a").Seal(nil, nil, value, nil)
	if bytes.Contains(sealed, value) || bytes.Equal(sealed, key.Cipher("a").Seal(nil, nil, value, nil)) {
		t.Error("equal values have equal ciphertexts")
	}
	if opened, err := again.Cipher("a").Open(nil, nil, sealed, nil); err != nil || !bytes.Equal(opened, value) {
		t.Errorf("opened as %q, %v", opened, err)
	}
	_, otherPurpose := key.Cipher("b").Open(nil, nil, sealed, nil)
	_, otherTenant := other.Cipher("a").Open(nil, nil, sealed, nil)
	if otherPurpose == nil || otherTenant == nil {
		t.Error("a value opened for another purpose or tenant")
	}
}
