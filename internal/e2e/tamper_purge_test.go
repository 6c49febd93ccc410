package e2e

import (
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
