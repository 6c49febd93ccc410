package keyring

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
)

func TestSealedValuesOpenOnlyInTheirPlace(t *testing.T) {
	ring := &Keyring{root: newKey()}
	wrapped := ring.NewTenantKey("acme")
	key := must(ring.Unwrap("acme", wrapped))
	if _, err := ring.Unwrap("other", wrapped); err == nil {
		t.Error("one tenant's key unwrapped for another")
	}
	const text = `{"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","timestamp":"2026-03-04T09:15:02Z","activity_type":"A",` +
		`"entity":{"before_value":"private","after_value":"private"},"actor":{"name":""}}`
	events := must(event.ParseBatch([]byte(text + text)))
	everything := event.Projection{Fields: event.All}
	plain := events[0].AppendJSON(nil, everything)
	Salt(events)
	key.Seal(&events[0])
	key.Seal(&events[1])

	a, b := events[0], events[1]
	if sealed := a.Values[event.EntityBefore]; bytes.Contains(sealed, []byte("private")) ||
		bytes.Equal(sealed[:6], a.Values[event.EntityAfter][:6]) || bytes.Equal(sealed, b.Values[event.EntityBefore]) {
		t.Error("equal values have equal ciphertexts")
	}
	if err := key.Open(&a); err != nil || !bytes.Equal(a.AppendJSON(nil, everything), plain) {
		t.Errorf("opened as %s, %v", a.AppendJSON(nil, everything), err)
	}

	otherField, otherEvent, otherTenant := b, b, b
	otherField.Values[event.EntityAfter] = b.Values[event.EntityBefore]
	otherEvent.ID[0]++
	if key.Open(&otherField) == nil || key.Open(&otherEvent) == nil || must(ring.Unwrap("b", ring.NewTenantKey("b"))).Open(&otherTenant) == nil {
		t.Error("a value opened in another field, event or tenant")
	}
}

// Seal's buffers go into the holes between canaries of their own size.
func TestSealWritesOnlyToItsOwnMemory(t *testing.T) {
	ring := &Keyring{root: newKey()}
	key := must(ring.Unwrap("a", ring.NewTenantKey("a")))
	for _, slot := range []int{32, 48, 64} {
		canaries := make([][]byte, 2000)
		for i := range canaries {
			canaries[i] = bytes.Repeat([]byte{1}, slot)
		}
		for i := 0; i < len(canaries); i += 2 {
			canaries[i] = nil
		}
		runtime.GC()
		for i := range len(canaries) {
			var e event.Event
			e.Values[event.EntityBefore], e.Values[event.Raw] = []byte("é"+strings.Repeat("x", i%7)), []byte("é"+strings.Repeat("x", i%40))
			key.Seal(&e)
		}
		for _, canary := range canaries {
			if bytes.IndexByte(canary, 0) >= 0 {
				t.Fatalf("Seal wrote into its neighbour: %x", canary)
			}
		}
	}
}
