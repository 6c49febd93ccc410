package pack_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

var sizes = map[string]int{
	"":                                     1,
	"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21": 17,
	"01943C5E-7B2A-7C11-9A3E-5D1F0B6C8E21": 28,
	"-1943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21": 28,
	"4bf92f3577b34da6a3ce929d0e0e4736":     17,
	"1HGCM8K6X3AZT4W5B":                    14,
	`{"count":1200,"state":"in stock"}`:    20,
	"größe":                                8,
}

func TestSizes(t *testing.T) {
	for text, want := range sizes {
		if got := pack.Append(nil, []byte(text)); len(got) != want {
			t.Errorf("%s packs into %d bytes, want %d", text, len(got), want)
		}
	}
}

// Stored events depend on every form and every pair.
func TestFormsNeverChange(t *testing.T) {
	var packed []byte
	for a := byte(' '); a < 0x80; a++ {
		for b := byte(' '); b < 0x80; b++ {
			for n := range 12 {
				packed = pack.Append(packed, bytes.Repeat([]byte{a, b}, 6)[:n])
			}
		}
	}
	if got, want := fmt.Sprintf("%.8x", sha256.Sum256(packed)), "5eb3bc02e9521cd3"; got != want {
		t.Errorf("the packed forms hash to %s, want %s", got, want)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for text := range sizes {
		for n := range len(text) + 1 {
			f.Add(text[:n])
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		scratch, text := []byte("kept"), event.Escape(s)
		if got := pack.Unpack(&scratch, pack.Append(nil, text)); got == nil || !bytes.Equal(got, text) || string(scratch[:4]) != "kept" {
			t.Errorf("%q came back as %q", text, got)
		}
		pack.Unpack(&scratch, []byte(s)) // A damaged row must not panic.
	})
}
