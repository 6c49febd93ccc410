package keyset_test

import (
	"crypto/sha256"
	"net/url"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
)

type signer string

func (s signer) Sign(message []byte) [16]byte {
	sum := sha256.Sum256(append([]byte(s), message...))
	return [16]byte(sum[:])
}

func TestCursorComesBackOnlyUnchanged(t *testing.T) {
	cursor := keyset.Cursor{
		Scope: [16]byte{1}, AsOf: 1 << 40, Fingerprint: keyset.Fingerprint{Hash: [16]byte{2}, Purges: 3},
		From: event.MinTime, To: event.MaxTime, Total: keyset.Uncounted, Delivered: 7,
		Last: keyset.Key{Timestamp: -5, ID: uuid.Max, Seq: 6}, Figure: -8,
	}
	text := cursor.Encode(signer("a"))
	if got, err := keyset.Decode(text, signer("a"), cursor.Scope); err != nil || got != cursor || url.QueryEscape(text) != text {
		t.Fatalf("Decode(%s) = %+v, %v", text, got, err)
	}
	refused := func(text string, s signer, scope [16]byte) {
		t.Helper()
		if _, err := keyset.Decode(text, s, scope); problem.CodeOf(err) != problem.InvalidCursor {
			t.Errorf("Decode(%s) = %v, want it refused", text, err)
		}
	}
	refused(text, "b", cursor.Scope)
	refused(text, "a", [16]byte{})
	for i := range text {
		refused(text[:i], "a", cursor.Scope)
		refused(text[:i]+string(text[i]^1)+text[i+1:], "a", cursor.Scope)
	}
}

func TestOnlyAWalkOfExactlyItsTotalEnds(t *testing.T) {
	for total := range 6 {
		for stored := range 6 {
			for limit := 1; limit < 7; limit++ {
				cursor := keyset.Cursor{Total: int64(total)}
				var err error
				for left, more := stored, true; more && err == nil; left -= limit {
					more = left > limit
					err = cursor.Advance(min(left, limit), keyset.Key{}, more)
				}
				if (err == nil) != (stored == total) {
					t.Errorf("total %d, %d stored, limit %d: %v", total, stored, limit, err)
				}
			}
		}
	}
}
