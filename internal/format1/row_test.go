package format1

import (
	"encoding/binary"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/segment"
)

// Whoever owns the database chooses these bytes, and one log must not stop the conversion of the others.
func FuzzARowIsRefusedOrFitForASegment(f *testing.F) {
	f.Add([]byte("vregion\x00r1\x00"), []byte("\xff\x00\x00\x01"+string(rune('A'+event.Outcome))+"\xfesuccess\xff\x00\x02\xff"),
		[]byte("\x02\x01a\x011\x00\x02{}"), []byte("\x02\xde\xad"), make([]byte, 32), int64(-1))
	f.Fuzz(func(t *testing.T, word, labels, body, text, salt []byte, ts int64) {
		words := dictionary{}
		words.add(2, word)
		number := func(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }
		row := [][]byte{number(1), number(ts), make([]byte, 16), {0, 0, 0, 2 << 2}, labels, body, salt}
		for len(row) < numColumns {
			row = append(row, text)
		}
		e := newDecoder(words, new(keyring.TenantKey)).decode(row)
		if e == nil {
			return
		}
		want := string(e.AppendJSON(nil, event.Projection{Fields: event.All}))
		var b segment.Builder
		b.Add(e)
		s, stored := b.Finish(segment.Plan{Seqs: segment.Range{Min: 1, Max: 1}})
		err := s.ReadWhole(stored.Data, func(v segment.View) error {
			var back event.Event
			v.ReadEvent(0, event.All, &back)
			if got := string(back.AppendJSON(nil, event.Projection{Fields: event.All})); got != want || !jsontext.Value(got).IsValid(freeJSON) {
				t.Errorf("%q comes back as %q", want, got)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}
