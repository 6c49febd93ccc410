package keyset_test

import (
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
)

// Any cursor comes back as it was, and text that has been spliced into it is refused.
func FuzzCursor(f *testing.F) {
	f.Add(int64(0), int64(-1), uint32(0), uint8(0), uint8(0), "")
	f.Add(int64(1<<63-1), int64(-1<<63), uint32(1<<32-1), uint8(9), uint8(1), "A")
	f.Add(int64(90412), int64(200), uint32(3), uint8(255), uint8(0), "=")
	f.Add(int64(90412), int64(200), uint32(3), uint8(40), uint8(0), "\r\n")
	f.Fuzz(func(t *testing.T, a, b int64, purges uint32, at, cut uint8, splice string) {
		id := uuid.NewSHA1(uuid.Nil, []byte(splice))
		cursor := keyset.Cursor{
			Scope: [16]byte{at}, AsOf: a, Fingerprint: keyset.Fingerprint{Hash: [16]byte{15: cut}, Purges: purges},
			From: event.Micros(b), To: event.Micros(a + b), IdleSince: event.Micros(a - b), Total: ^a, Delivered: ^b,
			Last: keyset.Key{Timestamp: event.Micros(a * b), ID: id, Seq: a ^ b},
		}
		issued := cursor.Encode(signer("a"))
		start := min(int(at), len(issued))
		text := issued[:start] + splice + issued[min(start+int(cut), len(issued)):]
		if got, err := keyset.Decode(issued, signer("a"), cursor.Scope); err != nil || got != cursor {
			t.Errorf("%+v came back as %+v, %v", cursor, got, err)
		}
		if _, err := keyset.Decode(text, signer("a"), cursor.Scope); text != issued && problem.CodeOf(err) != problem.InvalidCursor {
			t.Errorf("Decode(%q) = %v, though %q was issued", text, err, issued)
		}
	})
}

// A fingerprint has one spelling.
func FuzzFingerprint(f *testing.F) {
	whole := keyset.Fingerprint{Hash: uuid.Max, Purges: 7}.String()
	for _, seed := range []string{whole, whole + "=", whole + "\n", whole[1:], whole[:26] + "B", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := keyset.ParseFingerprint(text); ok && got.String() != text {
			t.Errorf("%q was taken for %q", text, got)
		}
	})
}
