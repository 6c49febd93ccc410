package segment_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/segment/segmenttest"
)

var anyRank = segment.Range{Min: 0, Max: 1 << 44}

func sample(n int) (*segmenttest.Disk, *segment.Segment, []event.Event) {
	disk, events := new(segmenttest.Disk), segmenttest.Events(rand.New(rand.NewPCG(uint64(n), 1)), n)
	s := disk.Put(events, segment.Range{Min: 1, Max: int64(n + 1)}, anyRank)
	slices.SortFunc(events, func(a, b event.Event) int { return keyset.OldestFirst.Compare(insight.KeyOf(&a), insight.KeyOf(&b)) })
	return disk, s, events
}

func readAll(ctx context.Context, l *segment.Loader, s *segment.Segment, fields event.Set) ([]event.Event, error) {
	events := make([]event.Event, s.Rows)
	begun := false
	return events, l.Each(ctx, func() (int, bool) { begun = !begun; return 0, begun }, func(_ int, r *segment.Reader) error {
		if v, ok := r.Open(s); ok {
			for row := range events {
				v.ReadEvent(row, fields, &events[row])
			}
		}
		return nil
	})
}

func spell(e *event.Event) string {
	return fmt.Sprintf("%s %x %x %x %s", e.AppendJSON(nil, event.Projection{Fields: event.All}), e.Salt, e.Seed, e.Commitment, e.Session)
}

func TestEventsComeBackAsTheyWentIn(t *testing.T) {
	for _, n := range []int{0, 1, 2, 511, 512, 513, 1025, 5000, segment.MaxRows} {
		disk, s, want := sample(n)
		got, err := readAll(t.Context(), disk.Loader(0), s, event.All)
		if err != nil || len(got) != n {
			t.Fatalf("read %d of %d events: %v", len(got), n, err)
		}
		for row := range want {
			if spell(&got[row]) != spell(&want[row]) {
				t.Fatalf("row %d of %d:\n%s", row, n, cmp.Diff(spell(&want[row]), spell(&got[row])))
			}
		}
	}
}

func TestABuilderKeepsNothingOfItsLastSegment(t *testing.T) {
	var b segment.Builder
	for _, n := range []int{3000, 1, 700} {
		_, _, events := sample(n)
		for i := range events {
			b.Add(&events[i])
		}
		s, stored := b.Finish(segment.Plan{Seqs: segment.Range{Min: 1, Max: 3000}, Rising: anyRank})
		err := s.ReadWhole(stored.Data, func(v segment.View) error {
			var e event.Event
			for row := range events {
				if v.ReadEvent(row, event.All, &e); spell(&e) != spell(&events[row]) {
					return fmt.Errorf("row %d is %s", row, spell(&e))
				}
			}
			return nil
		})
		if err != nil {
			t.Errorf("with %d events: %v", n, err)
		}
	}
}

func TestACopyHasTheEventsThatStayAndNothingOfTheOthers(t *testing.T) {
	for _, labels := range []int{20, 1 << 30} { // with a column for each metadata key, and without
		var b segment.Builder
		disk, want := new(segmenttest.Disk), map[int64]string{}
		for events := range slices.Chunk(segmenttest.Events(rand.New(rand.NewPCG(1, 1)), 3000), 1100) {
			gone := func(seq int64) bool { return seq == 1200 || seq > 2200 && seq%3 == 0 }
			for i := range events {
				e := &events[i]
				if e.Seq > int64(labels) {
					e.Labels = nil
				}
				kept := *e
				if e.Seq > 1100 {
					kept.Seed = nil
				}
				if gone(e.Seq) {
					e.Values[event.ActorRole], e.Labels = []byte("purged"), []event.Label{{Key: []byte("purged"), Value: []byte("1")}}
				} else {
					want[e.Seq] = spell(&kept)
				}
			}
			s := disk.Put(events, segment.Range{Min: 1, Max: 3000}, anyRank)
			data, _ := disk.Read(&s.Blob)
			_ = s.ReadWhole(data, func(v segment.View) error {
				var except []int
				for row := range v.Rows() {
					if _, seq := v.TimeAndSeq(row); gone(seq) {
						except = append(except, row)
					}
				}
				b.Copy(v, except)
				return nil
			})
		}
		s, stored := b.Finish(segment.Plan{Seqs: segment.Range{Min: 1, Max: 3000}, Rising: anyRank})
		got := map[int64]string{}
		err := s.ReadWhole(stored.Data, func(v segment.View) error {
			var e event.Event
			for row := range s.Rows {
				v.ReadEvent(row, event.All, &e)
				got[e.Seq] = spell(&e)
			}
			return nil
		})
		if diff := cmp.Diff(want, got); diff != "" || err != nil || bytes.Contains(stored.Data, []byte("purged")) {
			t.Errorf("%v; %.2000s", err, diff)
		}
	}
}

func TestNoChangedByteGoesUnnoticed(t *testing.T) {
	disk, s, _ := sample(25)
	data, _ := disk.Read(&s.Blob)
	if err := s.Check(data); err != nil {
		t.Fatal(err)
	}
	for i := range data {
		data[i] ^= 1
		_, err := readAll(t.Context(), disk.Loader(0), s, event.All)
		if !errors.Is(s.Check(data), segment.ErrDamaged) || !errors.Is(err, segment.ErrDamaged) {
			t.Fatalf("byte %d of %d: the read gave %v, and the check %v", i, len(data), err, s.Check(data))
		}
		data[i] ^= 1
	}
}

func TestASummaryOpensOnlyForItsBlobAndLog(t *testing.T) {
	s, stored := new(segment.Builder).Finish(segment.Plan{Key: segmenttest.Key, Seqs: segment.Range{Min: 1, Max: 9}})
	otherLog, otherID := segmenttest.Key, s.ID
	otherLog.Log, otherID[0] = otherLog.Log+2, otherID[0]+1
	_, sound := segment.Parse(segmenttest.Key, s.ID, stored.Summary)
	_, moved := segment.Parse(otherLog, s.ID, stored.Summary)
	_, renamed := segment.Parse(segmenttest.Key, otherID, stored.Summary)
	_, asIndex := segment.ParseIndex(segmenttest.Key, s.ID, stored.Summary)
	if sound != nil || moved == nil || renamed == nil || asIndex == nil {
		t.Errorf("as stored: %v; in another log: %v; under another id: %v; as an index: %v", sound, moved, renamed, asIndex)
	}
}

func TestARestrictedFieldIsFetchedOnlyByNameAndNeverCached(t *testing.T) {
	disk, s, _ := sample(3000)
	if data, _ := disk.Read(&s.Blob); bytes.Contains(data, []byte("secret")) {
		t.Error("a restricted value is stored in clear")
	}
	l, fetched := disk.Loader(1<<30), 0
	l.Source = func(ctx context.Context, slices []segment.Slice, weight int) error {
		for _, s := range slices {
			fetched += len(s.Data)
		}
		return disk.Fetch(ctx, slices, weight)
	}
	cost := func(fields event.Set) int {
		fetched = 0
		if _, err := readAll(t.Context(), l, s, fields); err != nil {
			t.Fatal(err)
		}
		return fetched
	}
	cost(event.All)
	standard, name, after := cost(event.Standard), cost(event.ActorName.Set()), cost(event.EntityAfter.Set())
	if both := cost(event.Restricted); standard != 0 || name == 0 || after == 0 || both != name+after {
		t.Errorf("once cached, standard fields fetch %d bytes, the name %d, the after value %d, and both %d", standard, name, after, both)
	}
}

func TestTheCacheKeepsToItsSize(t *testing.T) {
	disk, s, _ := sample(5000)
	l := disk.Loader(50_000)
	if _, err := readAll(t.Context(), l, s, event.Standard); err != nil || l.Cache.Size() > 50_000 || l.Cache.Size() < 25_000 {
		t.Errorf("it holds %d bytes: %v", l.Cache.Size(), err)
	}
}
