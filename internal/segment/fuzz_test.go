package segment

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

func FuzzPacked(f *testing.F) {
	f.Add(int64(0), int64(1), int64(2), uint8(9))
	f.Add(int64(event.MinTime), int64(event.MaxTime), int64(1e6), uint8(200))
	f.Add(int64(5000), int64(0), int64(math.MaxUint16), uint8(33))
	f.Fuzz(func(t *testing.T, a, b, c int64, n uint8) {
		numbers := slices.Repeat([]int64{a, b, c, b}, 1+int(n))[n%4:]
		var e encoder
		zone := e.pack(numbers)
		d := &decoder{rest: slices.Grow([]byte(e), padding)}
		p, small := d.packed(len(numbers)), new(Numbers)
		p.unpack(small, len(numbers))
		for i, want := range numbers {
			if p.at(i) != want || (Range{0, math.MaxUint16}).Covers(zone) && int64(small.At(i)) != want {
				t.Fatalf("number %d is %d, or unpacked %d, and not %d", i, p.at(i), small.At(i), want)
			}
		}
	})
}

// FuzzDecoder changes a segment's parts and header, and seals them again as only a holder of the key could. A reader
// may then give any values, or fail; it must not crash.
func FuzzDecoder(f *testing.F) {
	var b Builder
	for i := range 1500 {
		e := event.Event{Timestamp: event.Micros(i * 1000), Seq: int64(i + 1), ID: [16]byte{15: byte(i), 14: byte(i >> 8)}, Salt: make([]byte, event.SaltSize)}
		e.Values[event.ActivityType], e.Values[event.EntityID], e.Values[event.Raw] = fmt.Append(nil, i%3), fmt.Appendf(nil, "%030d", i/5), []byte("1")
		e.Labels = []event.Label{{Key: fmt.Append(nil, i%70), Value: []byte("v")}}
		b.Add(&e)
	}
	s, stored := b.Finish(Plan{Seqs: Range{1, 1500}, Rising: Empty})
	type sealedPart struct {
		number, offset, size int
		secret               bool
	}
	parts := []sealedPart{{headerPart, s.Size - s.headerSize, s.headerSize, false}}
	_ = s.ReadWhole(stored.Data, func(v View) error {
		for i := range v.parts {
			if p := &v.parts[i]; p.placement != inHeader {
				parts = append(parts, sealedPart{i, int(p.offset), int(p.size), p.placement == inBodyEncrypted})
			}
		}
		return nil
	})
	for i := range 300 {
		f.Add(uint16(i%2*i), uint32(s.headerSize-tagSize-1-7*i), []byte{byte(37 * i)})
	}
	f.Fuzz(func(_ *testing.T, which uint16, at uint32, patch []byte) {
		data, p := bytes.Clone(stored.Data), parts[int(which)%len(parts)]
		plain, _ := s.sealer().open(data[p.offset:][:p.size], p.number, p.secret)
		copy(plain[int(at)%len(plain):], patch)
		copy(data[p.offset:], s.sealer().seal(nil, plain, p.number, p.secret))
		_ = s.ReadWhole(data, func(v View) error {
			var e event.Event
			for row := 0; row < v.Rows(); row += 97 {
				v.ReadEvent(row, event.All, &e)
				v.Seek(e.Timestamp, e.ID)
				v.FindLoose([]uuid.UUID{e.ID}, func(int, int) {})
			}
			for _, name := range []Name{NameOf(event.EntityID), "69"} {
				if c := v.Column(name); c != nil {
					v.Find(nil, c, e.Values[event.EntityID])
				}
			}
			return nil
		})
	})
}
