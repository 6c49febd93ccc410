package store

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// largeBatch returns enough events for a commit that may overlap, all with one new word.
func largeBatch(name string) []event.Event {
	events := make([]event.Event, manyIDs+blockSize)
	for i := range events {
		events[i] = newEventAt(time.Now(), "batch", name)
	}
	return events
}

// inSeqOrder calls each with every event of a log, and returns the walk's total.
func inSeqOrder(t *testing.T, s *Store, log LogID, each func(*event.Event)) int64 {
	t.Helper()
	q := firstPage(t, url.Values{"sort": {"seq"}, "limit": {"200"}})
	for more := true; more; {
		//completeness:ignore expectLog compares the pages with the total, and with what was sent
		more = turn(t, s, log, q, each)
	}
	return q.Total
}

// expectLog fails unless the log has exactly the events of some batches, in their order, and a whole tree.
func expectLog(t *testing.T, s *Store, log LogID, batches ...[]event.Event) {
	t.Helper()
	want, i := slices.Concat(batches...), 0
	total := inSeqOrder(t, s, log, func(e *event.Event) {
		if i++; i > len(want) || e.Seq != int64(i) || !slices.Equal(e.AppendSent(nil), want[i-1].AppendSent(nil)) {
			t.Fatalf("event %d of %d is %s, with seq %d", i, len(want), e.AppendSent(nil), e.Seq)
		}
	})
	var blocks int
	check(t, s.writes.QueryRow(t.Context(), `SELECT count(*) FROM blocks WHERE log = $1`, log).Scan(&blocks))
	if i != len(want) || total != int64(i) || blocks != i/blockSize {
		t.Errorf("read %d events of a total of %d in %d blocks, want %d", i, total, blocks, len(want))
	}
}

// The first commit is played by the test, which publishes its draft and then decides what becomes of it.
func TestACommitOnADraftHoldsOnlyIfTheDraftDoes(t *testing.T) {
	for _, fate := range []string{"commits", "fails", "fails for another", "is followed by another", "shares an id"} {
		t.Run(fate, func(t *testing.T) {
			s, ctx := newStore(t), t.Context()
			log, old, first, second, foreign := newLog(t, s, 1), largeBatch("old"), largeBatch("first"), largeBatch("second"), largeBatch("foreign")
			store(t, s, log, old)
			again := []event.Event{old[0]}
			if fate == "shares an id" {
				again = append(again, first[0])
			}

			tx, err := s.writes.Begin(ctx)
			check(t, err)
			v, basis := s.viewIn(tx, log), newDraft(nil)
			check(t, v.append(ctx, []*request{{Batch: batchOf(first...)}}, basis))
			check(t, v.flush(ctx))

			r, d, done := &request{Batch: batchOf(slices.Concat(second, again)...)}, newDraft(basis), make(chan error)
			go func() { done <- s.commitInTurn(ctx, log, []*request{r}, d) }()
			if early := basis.bears([]*request{r}); early == (fate == "shares an id") {
				t.Errorf("starting early is %v", early)
			} else if early {
				if <-d.ready; d.head != int64(len(old)+len(first)+len(second)) {
					t.Errorf("while the first commit was open, the second came to head %d", d.head)
				}
			}
			want := [][]event.Event{old}
			if fate == "fails" || fate == "fails for another" {
				check(t, tx.Rollback(ctx))
			} else {
				check(t, tx.Commit(ctx))
				want = append(want, first)
			}
			if fate == "fails for another" || fate == "is followed by another" { // the former leaves the draft's own head
				store(t, s, log, foreign)
				want = append(want, foreign)
			}
			basis.end()

			check(t, <-done)
			expectLog(t, s, log, append(want, second)...)
			if r.err != nil || r.receipt.Accepted != len(second) || r.receipt.Duplicates != len(again) || r.receipt.AsOf != int64((len(want)+1)*len(old)) {
				t.Errorf("the second commit got %+v, %v", r.receipt, r.err)
			}
			if wasted := fate != "commits" && fate != "shares an id"; s.resting(log) != wasted {
				t.Errorf("resting is %v", !wasted)
			}
		})
	}
}

// A commit whose answer was lost may still be open, with ids that no query can find.
func TestNoCommitStartsOnADraftWhoseOwnBasisIsUnseen(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	log, lost := newLog(t, s, 1), largeBatch("lost")
	tx, err := s.writes.Begin(ctx)
	check(t, err)
	defer func() { check(t, tx.Rollback(ctx)) }()
	v, basis := s.viewIn(tx, log), newDraft(nil)
	check(t, v.append(ctx, []*request{{Batch: batchOf(lost...)}}, newDraft(nil)))
	check(t, v.flush(ctx))
	check(t, v.append(ctx, []*request{{Batch: batchOf(largeBatch("basis")...)}}, basis))

	if err := s.commit(ctx, log, []*request{{Batch: batchOf(lost...)}}, newDraft(basis)); !errors.Is(err, errOvertaken) {
		t.Errorf("a commit that could not see its duplicates got %v", err)
	}
}

func TestOverlappingCommitsOfTwoServersStoreEachEventOnce(t *testing.T) {
	databaseURL := pgtest.URL(t)
	servers := [...]*Store{storeOn(t, databaseURL), storeOn(t, databaseURL)}
	log := newLog(t, servers[0], 1)
	batches := make([][]event.Event, 24)
	for i := range batches {
		batches[i] = largeBatch(fmt.Sprint(i))
	}
	var writers sync.WaitGroup
	for w := range 8 { // two send each batch, at about the same time, and one in four through the other server
		writers.Go(func() {
			for i := w / 2; i < len(batches); i += 4 {
				s := servers[(w+i/4)%4/3]
				s.overtaken.Clear()
				if _, err := s.Append(t.Context(), log, batchOf(slices.Clone(batches[i])...)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	seqs := map[uuid.UUID]int64{}
	inSeqOrder(t, servers[0], log, func(e *event.Event) { seqs[e.ID] = e.Seq })
	slices.SortFunc(batches, func(a, b []event.Event) int { return int(seqs[a[0].ID] - seqs[b[0].ID]) })
	expectLog(t, servers[1], log, batches...)
}

// Rows that go in among those of a later commit would leave the pages of the index by time half empty.
func TestOverlappingCommitsKeepTheIndexFull(t *testing.T) {
	s, start := storeOn(t, pgtest.PlainURL(t)), time.Now()
	log, requests := newLog(t, s, 1), make([]*request, 12)
	for i := range requests {
		events := make([]event.Event, maxGroupEvents)
		for j := range events {
			events[j] = newEventAt(start.Add(time.Duration(i*maxGroupEvents+j) * time.Millisecond))
		}
		requests[i] = &request{Batch: batchOf(events...), done: make(chan struct{})}
	}
	for _, r := range requests {
		s.enqueue(log, r)
	}
	for _, r := range requests {
		<-r.done
		check(t, r.err)
	}
	var bytes int
	check(t, s.writes.QueryRow(t.Context(), `SELECT pg_relation_size('events_stray_log_ts_id_idx')`).Scan(&bytes))
	if each := bytes / (len(requests) * maxGroupEvents); each > 51 {
		t.Errorf("an entry of 44 bytes takes %d", each)
	}
}
