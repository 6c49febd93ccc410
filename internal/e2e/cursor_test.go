package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestACursorOutlivesItsServerAndItsDatabase(t *testing.T) {
	f := start(t)
	f.add(f.events(150)...)
	walks := []*walk{over("fields=" + everyField), over("sort=timestamp&outcome=failure&outcome=success"), over("sort=seq")}
	advance := func() {
		for _, w := range walks {
			f.step(w, 7)
		}
		f.add(f.events(20)...)
	}
	advance()

	f.server.Stop()
	f.serve()
	advance() // After a restart.

	f.serve()
	advance() // On a second server.

	f.site = restore(t, dump(t, f.site))
	f.serve()
	advance() // On a restored copy.

	for _, w := range walks {
		f.log.check(t, f.finish(w))
	}
	f.agreeOnAll()
}

func TestARewoundLogIsGone(t *testing.T) {
	f := start(t)
	f.add(f.events(40)...)
	earlier := f.step(over(""), 7)
	backup := dump(t, f.site)

	lost := f.append(f.events(40)...)
	counted, uncounted := f.step(over(""), 7), f.step(over("include_total=false&sort=seq"), 7)
	f.rewind(backup)

	// The log is first shorter than the lost snapshot, then as long, then longer.
	for range 3 {
		f.refused(counted.next(7), "log_rewound", "")
		f.refused(uncounted.next(7), "log_rewound", "")
		f.refused(get(fmt.Sprintf("/v1/events?as_of=%d&fingerprint=%s", lost.AsOf, lost.Fingerprint)), "log_rewound", "")
		f.refused(get(fmt.Sprintf("/v1/events?sort=seq&after_seq=%d&fingerprint=%s", lost.AsOf, lost.Fingerprint)), "log_rewound", "")
		f.add(f.events(40)...)
	}
	f.log.check(t, f.finish(earlier))
}

func TestARewindLeavesNothingStaleInAServer(t *testing.T) {
	f := start(t)
	named := func(name string) []event {
		return times(5, func(i int) event {
			name := fmt.Sprint(name, i)
			return f.full().with(event{"activity_type": name, "actor.id": name, "metadata.region": name, "metadata." + name: "x"})
		})
	}
	f.add(named("kept")...)
	backup := dump(t, f.site)

	lost := named("lost")
	f.append(lost...)
	stale := f.server
	reader, writer := f.caller, as(t, f.site.Serve(), f.key)
	f.newKey("lost", "write").append(lost...)
	for _, c := range []caller{reader, writer} {
		c.append(lost...)
		c.all("activity_type=lost0&actor_id=lost0&metadata.region=lost0")
		c.all("fields=" + everyField)
	}
	f.rewind(backup)
	reader.retries, writer.retries = true, true

	// A server that never saw the lost values gives their numbers to new ones.
	f.serve()
	f.add(named("new")...)
	other := f.site.Key("new", "write,read,restricted")
	f.caller = reader
	f.agreeOnAll()
	f.caller = writer
	f.add(lost...)

	for _, f.caller = range []caller{reader, writer, as(t, f.server, f.key)} {
		f.agreeOnAll()
		for _, filter := range []string{"activity_type", "actor_id", "metadata.region"} {
			f.agree(filter + "=lost0")
			f.agree(filter + "=new0")
		}
	}

	// The same goes for a tenant that takes the place of a lost one.
	var theirs model
	theirs.add(lost[1])
	as(t, f.server, other).append(lost[1])
	sameEvents(t, "the new tenant's log", as(t, stale, other).all("fields="+everyField), theirs)
}

func TestACursorBelongsToItsWalk(t *testing.T) {
	f := start(t)
	f.add(f.events(80)...)
	const scope = "outcome=failure&outcome=success&from=1900-01-01"
	cursor := *f.step(over(scope), 3).last.NextCursor
	with := func(query, cursor string) string { return "/v1/events?" + query + "&cursor=" + cursor }

	if !regexp.MustCompile(`^[A-Za-z0-9._~-]+$`).MatchString(cursor) {
		t.Errorf("the cursor %q needs escaping in a URL", cursor)
	}
	for _, other := range []string{
		"from=1900-01-01", "outcome=failure&from=1900-01-01", "outcome=failure&outcome=success&from=1900-01-02",
		scope + "&to=2100-01-01", scope + "&metadata.region=red", scope + "&sort=timestamp", scope + "&sort=seq",
		scope + "&as_of=5", scope + "&log=system",
	} {
		f.refused(get(with(other, cursor)), "invalid_cursor", "cursor")
	}
	f.newKey("other", "read").refused(get(with(scope, cursor)), "invalid_cursor", "cursor")

	for i := range len(cursor) {
		f.refused(get(with(scope, cursor[:i]+otherLetter(cursor[i])+cursor[i+1:])), "invalid_cursor", "cursor")
		f.refused(get(with(scope, cursor[:i]+"A"+cursor[i:])), "invalid_cursor", "cursor")
	}

	// A cursor grants no access, and any key that has access may use it.
	f.newKey("acme", "write").refused(get(with(scope, cursor)), "forbidden", "read")
	rest := call[page](f.newKey("acme", "read"), get(with(scope+"&limit=200", cursor)))
	sameEvents(t, "the rest of the walk", rest.Items, project(f.log.ordered(over("outcome=failure&outcome=success").query, 80)[3:], "standard"))
}

// otherLetter returns a letter that differs from c in the high bits of its base64 value, which are never padding.
func otherLetter(c byte) string {
	if strings.IndexByte("ABCDEFGHIJKLMNOP", c) >= 0 {
		return "w"
	}
	return "A"
}

func TestTheTripwireCatchesAnEventThatVanishes(t *testing.T) {
	f := startManual(t)
	events := times(30, func(i int) event { return f.plain(event{"timestamp": stamp(month(i))}) })
	events[15] = events[15].with(vanishing)
	f.add(events...)
	walks := []*walk{f.step(over("sort=seq"), 1), f.step(over("sort=timestamp"), 1), f.step(over(""), 1)}
	f.vanish()
	for _, w := range walks {
		f.expectingFaults().refused(w.next(maxLimit), "incomplete_read", "30")
	}
}
