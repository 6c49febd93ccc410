package e2e

import (
	"flag"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var senderKills = flag.Int("sender-kills", 3, "how often to kill the sender of webhooks, with 1,000 events for each time")

func hang(r *http.Request, _ event) int {
	<-r.Context().Done()
	return http.StatusGatewayTimeout
}

func TestAKilledSenderStillDeliversEveryEvent(t *testing.T) {
	f := startSending(t)
	var requests, killAt atomic.Int64
	r := f.subscribe(nil, func(r *http.Request, e event) int {
		if requests.Add(1) > killAt.Load() { // so that the sender dies with some acknowledged, some under way and some not begun
			return hang(r, e)
		}
		return http.StatusNoContent
	})
	killAt.Store(f.Int64N(1000))
	for i := range *senderKills {
		f.add(f.plainEvents(1000)...)
		harness.Eventually(t, "the sender is in the middle of a request", func() bool { return requests.Load() > killAt.Load() })
		f.server.Kill()
		if i == *senderKills-1 { // the last lease runs out by itself, and two servers contend for it
			execute(t, connect(t, f.site.DatabaseURL), `UPDATE webhooks SET due_at = due_at - interval '8 seconds'`) // of its ten
			r.acceptAll()
			f.serveWebhooks()
		} else {
			execute(t, connect(t, f.site.DatabaseURL), `UPDATE webhooks SET due_at = now()`)
		}
		killAt.Store(requests.Load() + f.Int64N(900))
		f.serveWebhooks()
	}
	w := f.caughtUp(r)
	r.has(t, "what was delivered", f.all("sort=seq"))
	if w.Deliveries["delivered"] != len(f.log) {
		t.Errorf("after %d events the webhook is %+v", len(f.log), w)
	}
	if n := scalar[int](t, f.site, `SELECT count(*) FROM deliveries`); n > 11_000 {
		t.Errorf("%d deliveries are kept", n)
	}
}

func TestADeadReceiverDelaysNoOtherAndCostsFewRows(t *testing.T) {
	f := startSending(t)
	// The slow receivers answer nothing until the others have everything.
	released := make(chan struct{})
	slowly := func(r *http.Request, _ event) int {
		select {
		case <-released:
		case <-r.Context().Done():
		}
		return http.StatusNoContent
	}
	other := f.newKey("other", everyPermission)
	slow, slowOther := f.subscribe(nil, slowly), other.subscribe(nil, slowly)
	dead := f.subscribe(nil, func(*http.Request, event) int { return http.StatusBadGateway })
	well, wellOther := f.subscribe(nil, nil), other.subscribe(nil, nil)
	other.append(f.plainEvents(100)...)
	f.add(f.plainEvents(1500)...)
	f.caughtUp(well)
	other.caughtUp(wellOther)
	if len(well.events()) != 1500 || len(wellOther.events()) != 100 || len(slow.events()) > 0 {
		t.Errorf("the receivers have %d, %d and %d events", len(well.events()), len(wellOther.events()), len(slow.events()))
	}
	w := f.awaitWebhook(dead, "the receiver is known to be down", func(w webhook) bool { return w.State == "failing" })
	if w.Deliveries["pending"] > 600 || w.Deliveries["pending"]+w.Behind != 1500 {
		t.Errorf("the dead receiver's webhook is %+v", w)
	}

	close(released)
	dead.acceptAll()
	call[any](f.caller, post(dead.path+"/deliveries/1:retry", nil))
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE deliveries SET due_at = now() WHERE state = 'pending'`, `UPDATE webhooks SET send_at = now()`)
	other.caughtUp(slowOther)
	for _, r := range []*receiver{slow, dead} {
		f.caughtUp(r)
		r.has(t, "what came late", well.events())
	}
}

func TestEventsPurgedBeforeDeliveryAreAccountedFor(t *testing.T) {
	f := startSending(t)
	r := f.subscribe(nil, func(*http.Request, event) int { return http.StatusBadGateway })
	var events []event
	for i := range 1000 {
		events = append(events, f.plain(event{"activity_group": []string{"Brief", "Lasting"}[i%2]}))
	}
	f.add(events...)
	f.awaitWebhook(r, "the receiver is known to be down", func(w webhook) bool { return w.State == "failing" })
	f.site.Run("retention", "set", "--tenant", "acme", "--activity-group", "Brief", "--keep", "2s")
	harness.Eventually(t, "half of the events are purged", func() bool {
		f.site.Run("retention", "run")
		return f.count("retained_only=true") == 500
	})

	r.acceptAll()
	call[any](f.caller, post(r.path+"/deliveries/2:retry", nil))
	w := f.caughtUp(r)
	r.has(t, "what was delivered", f.all("sort=seq&retained_only=true"))
	var purged, missed int
	for _, e := range f.all("log=system&actor_type=operator&entity_id=" + r.ID) {
		record := decode[struct {
			Seqs   []int `json:"seqs"`
			Missed int   `json:"missed"`
		}](t, []byte(e["context"]))
		purged, missed = purged+len(record.Seqs), missed+record.Missed
	}
	if purged == 0 || missed == 0 || purged+missed != 500 || w.Deliveries["purged"] != purged || w.Missed != missed {
		t.Errorf("the system log has %d purged and %d missed, and the webhook is %+v", purged, missed, w)
	}
}

func TestParkedDeliveriesStopTheCursorAndLoseNothing(t *testing.T) {
	f := startSending(t)
	r := f.subscribe(nil, nil)
	// Parking so many through a receiver would take a while.
	execute(t, connect(t, f.site.DatabaseURL), `
		INSERT INTO deliveries (log, webhook, seq, event, state, attempts, due_at)
		SELECT log, id, -n, id, 'parked', 10, NULL FROM webhooks, generate_series(1, 9998) n`, `UPDATE webhooks SET parked = 9998, open = 9998`)
	r.answer.Store(new(func(*http.Request, event) int { return http.StatusBadRequest }))
	f.add(f.plainEvents(10)...)
	if w := f.awaitWebhook(r, "it is blocked", func(w webhook) bool { return w.State == "blocked" }); w.Behind != 8 {
		t.Errorf("the webhook is %+v", w)
	}
	r.acceptAll()
	if n := call[map[string]int](f.caller, post(r.path+"/deliveries:discard", nil))["count"]; n != 9998 {
		t.Errorf("%d were discarded", n)
	}
	f.caughtUp(r)
	r.has(t, "what was delivered", f.all("sort=seq"))
}
