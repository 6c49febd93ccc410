package client_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
)

var quickFollow = []client.ReadOption{client.WithPageSize(2), client.WithPollInterval(time.Millisecond)}

func TestFollowMissesNothing(t *testing.T) {
	for _, crash := range []bool{false, true} {
		log := newLog(6)
		c, scope := dial(t, log.serve), client.Scope{ActivityType: []string{"LOGIN"}, AfterSeq: 1, Fingerprint: "f1"}
		// Each step runs once the follower has caught up. The events are older than all before.
		steps := [][]string{{"LOGIN", "OTHER", "LOGIN", "LOGIN"}, {"OTHER"}, {"LOGIN"}}
		var got []int64
		var saved client.Position
		errDone := errors.New("done")
		err := errCrash
		for errors.Is(err, errCrash) {
			err = c.Follow(t.Context(), scope, saved, func(items []client.Event, next client.Position) error {
				for _, e := range items {
					got = append(got, e.Seq)
				}
				if saved = stored(t, next); next.Delivered() == next.Total() {
					if len(steps) == 0 {
						return errDone
					}
					for _, activity := range steps[0] {
						log.add(epoch.AddDate(-1, 0, 0), activity)
					}
					steps = steps[1:]
				}
				if crash {
					return errCrash
				}
				return nil
			}, quickFollow...)
		}
		if want := []int64{2, 3, 4, 5, 6, 7, 9, 10, 12}; !errors.Is(err, errDone) || !slices.Equal(got, want) {
			t.Errorf("with crashes %v: got %v, %v; want %v", crash, got, err, want)
		}
		for _, q := range log.requests() {
			if !q.Has("fingerprint") {
				t.Errorf("a request cannot notice a rewound log: %v", q)
			}
		}
	}
}

func TestFollowStopsAtAGap(t *testing.T) {
	log := newLog(3)
	log.lie = func(page object, _ int) {
		if len(items(page)) == 0 {
			page["as_of"] = 2
		}
	}
	c := dial(t, log.serve)
	for want, scope := range map[error]client.Scope{
		client.ErrIncomplete: {},
		client.ErrGone:       {AfterSeq: 2, Fingerprint: "of the log before a restore"},
		client.ErrInvalid:    {AsOf: new(int64(3))},
	} {
		err := c.FollowRaw(t.Context(), scope, client.Position{}, func([]client.RawEvent, client.Position) error { return nil }, quickFollow...)
		if !errors.Is(err, want) {
			t.Errorf("FollowRaw: %v, want %v", err, want)
		}
	}
}
