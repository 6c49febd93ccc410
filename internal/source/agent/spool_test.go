package agent

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/datadir/claim"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

const secret = "a secret for tests that is long enough"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSpool(t *testing.T, maxBytes int64) *Spool {
	t.Helper()
	s := must(Open(t.Context(), Config{Dir: filepath.Join(t.TempDir(), "a spool?#%"), Secret: secret, Name: "north", MaxBytes: maxBytes, Log: slog.Default()}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// numbered returns events of about a kilobyte, whose ids follow from their numbers.
func numbered(first, count int, activity string) []event.Event {
	var body []byte
	for n := first; n < first+count; n++ {
		body = fmt.Appendf(body, `{"id":"00000000-0000-4000-8000-%012d","timestamp":"2026-03-04T09:15:02Z","activity_type":%q,"raw":"%01000d"}`, n, activity, n)
	}
	return must(event.ParseBatch(body))
}

func (s *Spool) expect(t *testing.T, events []event.Event, accepted int, code problem.Code) {
	t.Helper()
	got, _, err := s.Append(t.Context(), "", events)
	if problem.CodeOf(err) != code || (err == nil) != (code == "") || err == nil && got != accepted {
		t.Fatalf("accepted %d with error %v, want %d with code %q", got, err, accepted, code)
	}
}

func (s *Spool) confirmTo(t *testing.T, n int64) {
	t.Helper()
	if err := s.confirm(t.Context(), "", "", batch{to: position{n: n}}); err != nil {
		t.Fatal(err)
	}
}

// numbers returns those of the events that the spool has.
func (s *Spool) numbers(t *testing.T) (all []int64) {
	t.Helper()
	for _, e := range must(s.after(t.Context(), position{}, 1<<30)).events {
		all = append(all, e.n)
	}
	if v := must(s.Verify(t.Context())); v.Faults > 0 || v.Events != int64(len(all)) {
		t.Errorf("of a spool with %d events, the verdict is %+v", len(all), v)
	}
	return all
}

func TestARequestIsStoredWholeOrNotAtAll(t *testing.T) {
	s := newSpool(t, 8<<20)
	s.expect(t, numbered(1, 3, "A"), 3, "")
	s.expect(t, slices.Concat(numbered(2, 3, "A"), numbered(4, 1, "A")), 1, "")
	s.expect(t, slices.Concat(numbered(5, 2, "A"), numbered(1, 1, "B")), 0, problem.IDConflict)
	s.expect(t, slices.Concat(numbered(5, 1, "A"), numbered(5, 1, "B")), 0, problem.IDConflict)
	s.expect(t, numbered(5, 5000, "A"), 0, problem.TooLarge)
	s.expect(t, numbered(5, 1, "B"), 1, "")
	if got := s.numbers(t); !slices.Equal(got, []int64{1, 2, 3, 4, 5}) {
		t.Errorf("the spool has %v", got)
	}
}

// commits counts the frames of the write-ahead log that end a transaction, each of which is one fsync.
func (s *Spool) commits() (n int) {
	log := must(os.ReadFile(filepath.Join(s.dir, spoolFile+"-wal")))
	for frame := range slices.Chunk(log[32:], 24+int(binary.BigEndian.Uint32(log[8:]))) {
		if binary.BigEndian.Uint32(frame[4:]) != 0 {
			n++
		}
	}
	return n
}

func TestWaitingRequestsShareACommit(t *testing.T) {
	s := newSpool(t, 8<<20)
	s.expect(t, numbered(20, 1, "A"), 1, "")
	before, busy := s.commits(), must(s.writer.Conn(t.Context()))
	var synchronous int
	if err := busy.QueryRowContext(t.Context(), `PRAGMA synchronous`).Scan(&synchronous); err != nil || synchronous != 2 {
		t.Errorf("synchronous is %d, and only FULL (2) syncs each commit: %v", synchronous, err)
	}
	var callers sync.WaitGroup
	failures := make([]error, 41)
	for i := range failures {
		callers.Go(func() { _, _, failures[i] = s.Append(t.Context(), "", numbered(i, 1, "B")) })
		for s.writer.Stats().WaitCount == 0 || len(s.requests) < i { // the first waits for the connection
			time.Sleep(time.Millisecond)
		}
	}
	_ = busy.Close()
	callers.Wait()
	if problem.CodeOf(failures[20]) != problem.IDConflict || errors.Join(slices.Concat(failures[:20], failures[21:])...) != nil {
		t.Errorf("only request 20 has a conflict, and the outcomes are %v", failures)
	}
	if commits, events := s.commits()-before, len(s.numbers(t)); commits > 2 || events != 41 {
		t.Errorf("%d commits left %d events, want at most 2 and 41", commits, events)
	}
}

// fill adds events by the ten, from a number on, until the spool refuses. It returns the next number.
func (s *Spool) fill(t *testing.T, next int, want error) int {
	t.Helper()
	for ; ; next += 10 {
		if _, _, err := s.Append(t.Context(), "", numbered(next, 10, "A")); errors.Is(err, want) {
			return next
		} else if err != nil || next > 5000 {
			t.Fatalf("event %d: %v, want %v", next, err, want)
		}
	}
}

func TestAFullSpoolRemovesOnlyWhatIsConfirmed(t *testing.T) {
	s := newSpool(t, 1<<20)
	next := s.fill(t, 1, errSpoolFull)
	s.expect(t, numbered(1, 10, "A"), 0, "")
	if st := must(s.Status(t.Context())); next < 600 || st.Backlog != int64(next-1) || st.Bytes > 1<<20 || !strings.Contains(fmt.Sprint(st.Problems), "full") {
		t.Errorf("after %d events the status is %+v", next-1, st)
	}
	if err := s.setAside(t.Context(), batch{events: []waiting{{n: 7, refusal: damaged}}}); err != nil {
		t.Fatal(err)
	}
	s.confirmTo(t, 300)
	last := int64(s.fill(t, next, errSpoolFull) - 1)
	if got := s.numbers(t); last < int64(next+200) || got[0] != 7 || got[1] > 301 || got[len(got)-1] != last {
		t.Errorf("of %d events, with 300 confirmed and the 7th refused, the spool has %v", last, got)
	}
}

func TestAFullDiskRefusesAndRecovers(t *testing.T) {
	s := newSpool(t, 1<<30)
	s.diskFree = func() (int64, error) { return diskReserve, nil }
	next := s.fill(t, 1, errDiskFull)

	// SQLite answers its own limit as it does a write that finds no space.
	s.diskFree = func() (int64, error) { return 1 << 40, nil }
	must(s.writer.Exec(`PRAGMA max_page_count = 30`))
	next = s.fill(t, next, errDiskFull)
	if st := must(s.Status(t.Context())); st.Received != int64(next-1) {
		t.Errorf("%d events were acknowledged, and the status is %+v", next-1, st)
	}
	must(s.writer.Exec(`PRAGMA max_page_count = 1000`))
	s.expect(t, numbered(next, 10, "A"), 10, "")
	if got := len(s.numbers(t)); got != next+9 {
		t.Errorf("the spool has %d events, want %d", got, next+9)
	}
}

func TestEventsExpireByTheirConfirmation(t *testing.T) {
	s := newSpool(t, 8<<20)
	s.expect(t, numbered(1, 6, "A"), 6, "")
	left := func(before time.Duration, want ...int64) {
		t.Helper()
		for must(s.expire(t.Context(), time.Now().Add(before))) {
		}
		if got := s.numbers(t); !slices.Equal(got, want) {
			t.Errorf("the spool has %v, want %v", got, want)
		}
	}
	left(time.Hour, 1, 2, 3, 4, 5, 6)
	if err := s.setAside(t.Context(), batch{events: []waiting{{n: 2, refusal: damaged}}}); err != nil {
		t.Fatal(err)
	}
	s.confirmTo(t, 5)
	left(-time.Hour, 1, 2, 3, 4, 5, 6)
	s.confirmTo(t, 3) // a rewind
	left(time.Hour, 2, 4, 5, 6)
	if b := must(s.after(t.Context(), position{}, 1<<20)); b.lost != 2 || b.to.n != 6 {
		t.Errorf("an empty log would get a batch to %d with %d lost, want 6 and 2", b.to.n, b.lost)
	}
	if err := s.Release(t.Context(), []int64{2}); err != nil {
		t.Fatal(err)
	}
	left(time.Hour, 4, 5, 6)
}

func TestAReleasedEventKeepsItsPlaceAndCanComeAgain(t *testing.T) {
	s := newSpool(t, 8<<20)
	s.expect(t, numbered(1, 2, "A"), 2, "")
	b := must(s.after(t.Context(), position{}, 1<<20))
	b.events[1].refusal = damaged
	// The second try to set it aside is that of a forwarder which had it in hand meanwhile.
	if err := errors.Join(s.setAside(t.Context(), b), s.Release(t.Context(), []int64{2}), s.setAside(t.Context(), b)); err != nil {
		t.Fatal(err)
	}
	if again := must(s.after(t.Context(), position{}, 1<<20)); again.to != b.to || again.lost != 0 || must(s.Status(t.Context())).Refused != 0 {
		t.Errorf("the batch to %v has become one to %v with %d lost", b.to, again.to, again.lost)
	}
	s.expect(t, numbered(1, 2, "A"), 1, "")
	if got := s.numbers(t); !slices.Equal(got, []int64{1, 3}) {
		t.Errorf("the spool has %v", got)
	}
}

func TestVerifyNamesEachKindOfDamage(t *testing.T) {
	for damage, want := range map[string]string{
		`DELETE FROM events WHERE n = 1`:                                        "1 to 1 are missing",
		`DELETE FROM events WHERE n > 2`:                                        "3 to 4 are missing",
		`UPDATE events SET sealed = zeroblob(50) WHERE n = 2`:                   "000000000002, number 2, does not decrypt",
		`UPDATE events SET sealed = (SELECT max(sealed) FROM events)`:           "does not decrypt",
		`UPDATE spool SET head = 3`:                                             "beyond",
		`INSERT INTO refusals VALUES (9, 'id_conflict', 'it is already there')`: "set aside, is missing",
	} {
		s := newSpool(t, 8<<20)
		s.expect(t, numbered(1, 4, "A"), 4, "")
		must(s.writer.Exec(damage))
		if v := must(s.Verify(t.Context())); v.Faults == 0 || !strings.Contains(v.First[0], want) {
			t.Errorf("after %s the verdict is %+v, want %q", damage, v, want)
		}
	}
}

func TestASpoolOpensOnlyForItsOneAgent(t *testing.T) {
	c := Config{Dir: t.TempDir(), Secret: secret, MaxBytes: 1 << 20}
	if err := os.Chmod(c.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s := must(Open(t.Context(), c))
	s.expect(t, must(event.ParseBatch([]byte(`{"timestamp":"2026-03-04T09:15:02Z","activity_type":"A","raw":"MARKED",
		"actor":{"name":"MARKED","context":{"session_id":"MARKED"}},"entity":{"before_value":"MARKED","after_value":"MARKED"}}`))), 1, "")
	if text := must(s.after(t.Context(), position{}, 1)).events[0].text; bytes.Count(text, []byte("MARKED")) != 5 {
		t.Errorf("the event comes back as %s", text)
	}
	for _, name := range []string{".", spoolFile, spoolFile + "-wal", spoolFile + "-shm"} {
		if mode := must(os.Stat(filepath.Join(c.Dir, name))).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	if _, err := Open(t.Context(), c); !errors.Is(err, claim.ErrTaken) {
		t.Errorf("a second agent got %v", err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}

	refused := func(c Config, cause string) {
		t.Helper()
		if _, err := Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that names %q", err, cause)
		}
	}
	refused(Config{Dir: c.Dir, Secret: secret + "?"}, "AUDITAPI_SECRET")
	db := must(sql.Open("sqlite", filepath.Join(c.Dir, spoolFile)))
	must(db.Exec(`PRAGMA user_version = 2`))
	_ = db.Close()
	refused(c, "format 2")
}
