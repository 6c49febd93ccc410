package e2e

import (
	"fmt"
	"net/url"
	"testing"
)

func TestVerifyNamesAPurgeUnderRulesThatAreNotOnRecord(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"a shortened policy":  `UPDATE policies SET keep_seconds = 2`,
		"a removed exception": `DELETE FROM policies WHERE activity_group = 'lasting'`,
		"a removed hold":      `DELETE FROM holds`,
		"a narrowed hold":     `UPDATE holds SET scope = 'actor_id=nobody'`,
	} {
		t.Run(name, func(t *testing.T) {
			f := startManual(t)
			f.add(f.plain(event{"activity_group": "lasting"}), f.plain(event{"actor.id": "u-7"}), f.plain(nil))
			call[event](f.caller, settingPolicy(`{"keep":"7y","activity_group":"lasting"}`))
			call[event](f.caller, settingPolicy(`{"keep":"1h","activity_group":"passing"}`))
			call[event](f.caller, unsettingPolicy(`{"activity_group":"passing"}`))
			f.lift(f.placeHold(url.Values{}))
			f.holdAll([]url.Values{{"actor_id": {"u-7"}, "from": {"1900-01-01"}}}).purge(func(e event) bool { return e["seq"] == "3" })
			finds(t, findings(t, f.site))

			f.owner().run(sql + `; UPDATE policies SET done = 0`)
			f.site.Run("retention", "run")
			seq := map[bool]string{false: "1-1", true: "2-2"}[f.count("retained_only=true&actor_id=u-7") == 0]
			finds(t, findings(t, f.site), inAcme("removed "+seq+" a purge took events in this range while")...)
		})
	}
}

// The changed event lies in a block of the tree that goes whole.
func TestAChangedEventIsNeitherArchivedNorPurged(t *testing.T) {
	a := startArchiving(t)
	a.add(times(600, func(int) event { return a.full() })...)
	a.awaitTallies()
	a.expire()
	o := a.owner()
	o.run(setting(`ts = ts # 1`, 300))
	fails(t, a.site, "seq 300: the log has been changed", "retention", "run", "--archive", a.dir)
	a.leavesFiles(0)
	fails(t, a.site, "seq 300: the log has been changed", "retention", "run", "--no-archive")
	finds(t, findings(t, a.site), inAcme("altered 300-300")...)

	o.run(setting(`ts = ts # 1`, 300))
	a.purge()
	if n := a.nothingIsLost("once the event has been put right"); n != 0 {
		t.Errorf("the log has %d events", n)
	}
}

// The search for the last event that is due trusts received_at, and no purge checks an event that it leaves.
func TestAnEventThatIsMadeToLookOldTakesNoOthersWithIt(t *testing.T) {
	f := startManual(t)
	f.add(f.plain(nil))
	f.holdAll([]url.Values{{"actor_id": {"u-7"}}})
	// With the log's clock ahead, the next events stay young however slow the test is.
	o := f.owner()
	o.run(`UPDATE logs SET received_at = received_at + 3600e6::bigint WHERE id = ACME`)
	f.add(f.plain(nil), f.plain(event{"actor.id": "u-7"}), f.plain(nil), f.plain(nil))
	f.awaitTallies()

	o.run(setting(`body = (SELECT body FROM events WHERE log = ACME AND seq = 1)`, 3))
	fails(t, f.site, "the log has been changed", "retention", "run")
	if n := f.count("retained_only=true"); n != 5 {
		t.Errorf("%d of 5 events are left", n)
	}
}

// A second row with the seq of a held event says that it is not held, and is all that the purge would delete.
func TestAForgedCopyGetsNoEventPurged(t *testing.T) {
	f := startManual(t)
	f.add(f.plain(event{"actor.id": "u-7"}))
	f.awaitTallies()
	f.holdAll([]url.Values{{"actor_id": {"u-7"}}})
	f.owner().run(copying(1, `actor = '', ts = ts + 1`))
	fails(t, f.site, "seq 1: the log has been changed", "retention", "run")
}

// The owner has a purge seal the stump of a held event, and then puts the system log back as it was before that.
func TestVerifyTellsWhichEventsThePurgesOnRecordTook(t *testing.T) {
	f := startManual(t)
	f.add(times(8, func(i int) event { return f.plain(event{"actor.id": fmt.Sprint("u-", i+1)}) })...)
	o := f.owner()
	o.keep("whole")
	f.holdAll([]url.Values{{"actor_id": {"u-4"}}, {"actor_id": {"u-5"}}})
	f.site.Run("retention", "run") // which leaves the stumps 1-2, 3, 6 and 7-8
	f.awaitSQL(`bool_and(tallied = head) FROM logs`)
	f.server.Stop()
	o.keep("honest")
	o.run(`DELETE FROM holds WHERE scope LIKE '%u-4%'; UPDATE policies SET done = 0`)
	f.site.Run("retention", "run") // and this 1-4, 6 and 7-8
	o.keep("after")

	const stump = 42
	for want, sql := range map[string]string{
		"removed more events look purged": fmt.Sprintf(`UPDATE stumps SET nodes = substr(nodes, 1, %d) || (SELECT nodes FROM after.stumps)`, 2*stump),
		"removed the events that look purged are not those": fmt.Sprintf(`
			UPDATE stumps SET nodes = (SELECT substr(nodes, 1, %d) || substr(nodes, %d) FROM after.stumps);
			INSERT INTO events SELECT * FROM whole.events WHERE log = ACME AND seq = 6`, stump, 2*stump+1),
	} {
		o.putBack("honest")
		o.run(`DELETE FROM events WHERE log = ACME AND seq = 4; ` + sql)
		finds(t, findings(t, f.site), inAcme(want)...)
	}
}
