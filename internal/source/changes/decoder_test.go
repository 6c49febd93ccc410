package changes

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

func begun(system, slot string, m pglogrepl.BeginMessage) *transaction {
	d := decoder{system: pglogrepl.IdentifySystemResult{SystemID: system}, slot: slot}
	d.begin(&m)
	return d.txn
}

func TestOnlyAReplayOfATransactionGetsItsID(t *testing.T) {
	at := time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)
	commit := pglogrepl.BeginMessage{FinalLSN: 100, Xid: 5, CommitTime: at}
	id := begun("1", "a", commit).shared.ID
	if again := begun("1", "a", commit).shared.ID; again != id || id.Version() != 7 || id.Variant() != uuid.RFC4122 {
		t.Errorf("%v is replayed as %v", id, again)
	}
	for name, other := range map[string]*transaction{
		"another cluster":  begun("2", "a", commit),
		"another slot":     begun("1", "b", commit),
		"another position": begun("1", "a", pglogrepl.BeginMessage{FinalLSN: 101, Xid: 5, CommitTime: at}),
		"after a restore":  begun("1", "a", pglogrepl.BeginMessage{FinalLSN: 100, Xid: 5, CommitTime: at.Add(time.Microsecond)}),
	} {
		if other.shared.ID == id {
			t.Errorf("%s has the same id", name)
		}
	}
}

func TestEachMessageReplacesTheActorEvenIfItIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		" bob\n":                         "bob,,false",
		`{"id": "bob", "name": "Bob B"}`: "bob,Bob B,false",
		"":                               ",,false",
		`{"id": `:                        ",,true",
		strings.Repeat("b", maxActor):    ",,true",
	} {
		txn := begun("1", "a", pglogrepl.BeginMessage{})
		if err := txn.name([]byte(`{"id": "ann", "name": "Ann A"}`)); err != nil {
			t.Fatal(err)
		}
		err := txn.name([]byte(content))
		if got := fmt.Sprintf("%s,%s,%v", txn.actor.Values[event.ActorID], txn.actor.Values[event.ActorName], err != nil); got != want {
			t.Errorf("%.40q gives %.40s (%v), want %s", content, got, err, want)
		}
	}
}

func TestOnlyAFaultThatMayPassIsRetried(t *testing.T) {
	for code, retried := range map[string]bool{"08006": true, "57P01": true, "55006": true, "55000": false, "42501": false, "28P01": false} {
		fault := &pgconn.PgError{Code: code}
		if got := classify(fault); errors.Is(got, feed.Passing(fault)) != retried {
			t.Errorf("%s gives %#v", code, got)
		}
	}
}

func TestASlotThatSomeoneElseMovedIsAGap(t *testing.T) {
	for voucher, gap := range map[string]bool{"ours 0/10": false, "ours 0/8": true, "theirs 0/10": true} {
		// Nothing is due to be sent, so the stream needs no connection.
		s := &stream{decoder: decoder{slot: "ours"}, position: position{safe: 0x10, told: 0x10, horizon: 0x20, toldAt: time.Now().Add(time.Hour)}}
		s.takeVoucher([]byte(voucher))
		if err := s.report(t.Context(), false); err != nil {
			t.Errorf("before the end of the WAL: %v", err)
		}
		s.safe, s.movedAt = s.horizon, s.toldAt
		if err := s.report(t.Context(), false); (err != nil) != gap {
			t.Errorf("with the voucher %q: %v", voucher, err)
		}
	}
}
