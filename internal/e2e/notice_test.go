package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	// A notice to the examples' receiver stays pending. The two variables are of the same one.
	exampleVariables["DESTINATION"] = func(x *examples) string {
		to := x.tell(x.receiverURL + "/" + x.uuid().String())
		x.fire(x.uuid().String())
		x.awaitDestination(to[0], "a notice has been tried", func(d gjson.Result) bool { return d.Get("last_error").Exists() })
		x.noticeSeq = gjson.GetBytes(x.Get(to[0].path+"/deliveries").Body, "items.0.seq").Raw
		return to[0].id
	}
	exampleVariables["NOTICE_SEQ"] = func(x *examples) string { return x.noticeSeq }
}

type destination struct{ address, id, path, secret, sender string }

func alertingTo(addresses ...string) harness.Request {
	var to []map[string]string
	for _, address := range addresses {
		kind := "webhook"
		if strings.HasPrefix(address, "+") {
			kind = "sms"
		} else if strings.Contains(address, "@") {
			kind = "email"
		}
		to = append(to, map[string]string{kind: address})
	}
	return post("/v1/alerts", encode(map[string]any{
		"name": "Told", "scope": map[string]string{"activity_type": "TELL"}, "group_by": "actor_id", "window": "1h", "above": 0, "to": to,
	}))
}

// tell makes an alert that sends a notice to some addresses for each actor that [fixture.fire] is given.
func (f *fixture) tell(addresses ...string) (to []destination) {
	f.t.Helper()
	alert := gjson.ParseBytes(encode(created[any](f.caller, alertingTo(addresses...))))
	for i, r := range alert.Get("to").Array() {
		id := r.Get("destination").Str
		to = append(to, destination{addresses[i], id, "/v1/destinations/" + id, r.Get("secret").Str, alert.Get("id").Str})
	}
	return to
}

func (f *fixture) fire(actors ...string) {
	f.append(times(len(actors), func(i int) event {
		return f.plain(event{"activity_type": "TELL", "actor.id": actors[i], "timestamp": stamp(time.Now().Add(-time.Second))})
	})...)
}

func (c caller) awaitDestination(to destination, what string, done func(gjson.Result) bool) (d gjson.Result) {
	c.t.Helper()
	harness.Eventually(c.t, what+" at "+to.address, func() bool {
		d = gjson.ParseBytes(c.Get(to.path).Body)
		return done(d)
	})
	return d
}

func (c caller) awaitCount(to destination, state string, n int) gjson.Result {
	c.t.Helper()
	return c.awaitDestination(to, fmt.Sprint(n, " notices are ", state), func(d gjson.Result) bool { return d.Get("deliveries."+state).Int() == int64(n) })
}

func TestANoticeReachesEachChannelWithItsTextAsText(t *testing.T) {
	t.Parallel()
	box := newPostbox(t, "smtp")
	f := box.serve(providerSecret, "--public-url", "https://audit.example.com/")
	to := f.tell("oncall@example.com", "+14155550100", box.slack+credential)
	f.fire("é <!channel> &To=1 =?utf-8?q?x?=\r\nBcc: other@example.com\r\n.\r\n")
	for _, d := range to {
		f.awaitCount(d, "delivered", 1)
		got := box.of(d.address)
		if len(got) != 1 || !strings.Contains(got[0].subject, "é <!channel> &To=1") || !strings.Contains(got[0].subject, "q?x?= Bcc: other@example.com .") ||
			!strings.Contains(got[0].text, "https://audit.example.com/?tenant=acme#") {
			t.Fatalf("%s got %q", d.address, got)
		}
		if listed := gjson.GetBytes(f.Get(d.path+"/deliveries?sender="+d.sender).Body, "items.#.subject").Raw; !strings.Contains(listed, "Told") {
			t.Errorf("the deliveries to %s are %s", d.address, listed)
		}
	}
	if email := box.of(to[0].address)[0]; email.header["Bcc"] != nil || !strings.HasPrefix(email.header["Message-Id"][0], "<msg_") {
		t.Errorf("the email has %v", email.header)
	}
	slack := box.of(to[2].address)[0]
	if strings.ContainsAny(slack.text, "<>") || gjson.GetBytes(slack.body, "data.count").Int() != 1 ||
		!(collected{header: slack.header, body: slack.body}).signedBy(to[2].secret) {
		t.Errorf("Slack got %s", slack.body)
	}
	if again := f.tell(to[2].address)[0]; again.id != to[2].id || again.secret != to[2].secret {
		t.Errorf("one URL is both %v and %v", to[2], again)
	}
	seen := string(dump(t, f.site)) + f.server.Output() + string(f.Get("/v1/destinations").Body) + string(f.Get("/v1/events?log=system").Body)
	for _, secret := range []string{credential, providerSecret, to[2].secret} {
		if strings.Contains(seen, secret) {
			t.Errorf("%s can be read", secret)
		}
	}

	f.newKey("other", everyPermission).refused(get(to[0].path), "not_found", "destination")
	f.refused(patch("/v1/webhooks/"+to[2].id, `{}`), "not_found", "webhook")
	for address, cause := range map[string]string{
		"Al <a@example.com>": "no name", "a@example.com\r\nRCPT TO:<b@example.com>": "one address", "a@example.com,b@example.com": "one address",
		"+1 415 555 0100": "digits", "ftp://127.0.0.1/": "https",
	} {
		f.refused(alertingTo(address), "invalid_body", cause)
	}
	f.refused(alertingTo("a@example.com", "a@example.com"), "invalid_body", "to[1]")
	f.serve()
	f.refused(alertingTo("a@example.com"), "invalid_body", "--smtp")
	f.refused(alertingTo("+14155550100"), "invalid_body", "--twilio-account")
}

func TestANoticeOutlastsAPassingFailureInOrderAndIsParkedAfterAFinalOne(t *testing.T) {
	t.Parallel()
	box := newPostbox(t, "smtps")
	f := box.serve(providerSecret, "--webhook-retry", "10ms,1h")
	to := f.tell("oncall@example.com", "+14155550100", box.slack+"ops", "gone@example.com", "+14155550001", box.slack+"gone")
	box.down.Store(true)
	f.fire("first")
	for i, cause := range []string{"451 4.7.1", "429, with code 20429", "500"} {
		harness.Eventually(t, "the next attempt is an hour away", func() bool {
			return gjson.GetBytes(f.Get(to[i].path+"/deliveries").Body, "items.0.attempts").Int() == 2
		})
		if d := f.awaitCount(to[i], "pending", 1); d.Get("state").Str != "failing" || !strings.Contains(d.Get("last_error").Str, cause) {
			t.Errorf("%s is %s", to[i].address, d.Raw)
		}
	}
	f.fire("second")
	for _, d := range to {
		harness.Eventually(t, "the second waits", func() bool { return gjson.GetBytes(f.Get(d.path+"/deliveries").Body, "total_in_scope").Int() == 2 })
	}
	box.down.Store(false)
	for _, d := range to[:3] {
		f.awaitCount(d, "delivered", 2)
		if got := box.of(d.address); len(got) != 2 || !strings.Contains(got[0].subject, "first") || !strings.Contains(got[1].subject, "second") {
			t.Errorf("%s got %q", d.address, got)
		}
	}
	for i, cause := range []string{"550 5.1.1", "400, with code 21610", "404: channel_not_found"} {
		d := to[3+i]
		f.awaitCount(d, "parked", 2)
		second := gjson.GetBytes(f.Get(d.path+"/deliveries?state=parked").Body, "items.1")
		if second.Get("attempts").Int() != 1 || !strings.Contains(second.Get("last_error").Str, cause) {
			t.Errorf("%s has parked %s", d.address, second.Raw)
		}
		call[any](f.caller, post(d.path+"/deliveries/"+second.Get("seq").Raw+":discard", nil))
		call[any](f.caller, post(d.path+"/deliveries:retry", nil))
		if f.awaitCount(d, "parked", 1); f.count("log=system&actor_type=key&entity_id="+d.id) != 3 {
			t.Errorf("the creation, the discard and the retry of %s are not all on record", d.address)
		}
	}
}

func TestAnOperatorsMistakeLosesNoNoticeAndSendsNothingInTheClear(t *testing.T) {
	for scheme, cause := range map[string]string{"smtp": "535", "plain": "offers no TLS"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			box := newPostbox(t, scheme)
			f := box.serve("wrong")
			to := f.tell("oncall@example.com", "+14155550100")
			f.fire("someone")
			for i, cause := range []string{cause, "401"} {
				d := f.awaitDestination(to[i], "it is failing", func(d gjson.Result) bool { return d.Get("state").Str == "failing" })
				if !strings.Contains(d.Get("last_error").Str, cause) || d.Get("deliveries.pending").Int() != 1 {
					t.Errorf("%s is %s", to[i].address, d.Raw)
				}
			}
		})
	}
}

func TestAFloodOfNoticesBecomesAFewMessagesThatCountThemAll(t *testing.T) {
	t.Parallel()
	box := newPostbox(t, "smtp")
	f := box.serve(providerSecret, "--webhook-keep", "1ms")
	to := f.tell("+14155550100", "oncall@example.com", "On.Call+more@example.com", "+14155550101")
	f.fire(times(40, func(i int) string { return fmt.Sprint("u-", i) })...)
	// told returns how many messages some addresses have had, and how many notices those stand for.
	told := func(to ...destination) (messages, notices int) {
		for _, d := range to {
			for _, m := range box.of(d.address) {
				n := 1
				_, _ = fmt.Sscanf(m.subject, "%d notices", &n)
				messages, notices = messages+1, notices+n
			}
		}
		return messages, notices
	}
	settled := func(d gjson.Result) bool {
		return d.Get("deliveries.delivered").Int() == 40 || strings.Contains(d.Get("last_error").Str, "allowance")
	}
	for _, d := range to {
		f.awaitDestination(d, "no more may be sent", settled)
	}
	sms, _ := told(to[0])
	others, _ := told(to[3])
	if emails, _ := told(to[1:3]...); sms != 10 || others != 10 || emails < 20 || emails > 21 { // a minute may have passed
		t.Errorf("the phones got %d and %d messages, and the mailbox %d", sms, others, emails)
	}

	f.fire("one more", "and another")
	f.awaitDestination(to[0], "they wait", func(d gjson.Result) bool {
		return d.Get("deliveries.pending").Int()+d.Get("deliveries.delivered").Int() == 42 && strings.Contains(d.Get("last_error").Str, "allowance")
	})
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE allowances SET full_at = now() + interval '45 minutes'`, `UPDATE webhooks SET due_at = now() WHERE lease IS NULL`)
	f.awaitCount(to[0], "delivered", 42)
	if messages, notices := told(to[0]); messages != 11 || notices != 42 {
		t.Errorf("five minutes later the phone has had %d messages, for %d notices", messages, notices)
	}

	call[any](f.caller, harness.Request{Method: "DELETE", Target: "/v1/alerts/" + to[0].sender})
	harness.Eventually(t, "a destination that nobody uses is gone", func() bool {
		listed := gjson.GetBytes(f.Get("/v1/destinations").Body, "items.#.id").Array()
		return !slices.ContainsFunc(listed, func(id gjson.Result) bool { return id.Str == to[0].id })
	})
}
