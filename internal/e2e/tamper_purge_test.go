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

// The changed value is one that a purge does not need, and lies in a block of the tree that goes whole.
func TestAChangedEventIsNeitherArchivedNorPurged(t *testing.T) {
	a := startArchiving(t)
	a.add(times(299, func(int) event { return a.full() })...)
	a.add(a.full().with(event{"raw": a.noise(20_000)}))
	a.add(times(300, func(int) event { return a.full() })...)
	a.expire()
	o, change := a.owner(), flipping("chunks", "data", chunksOf(300)+` AND number = 1`)
	o.run(change)
	fails(t, a.site, "seq 300 to 300 have been changed", "retention", "run", "--archive", a.dir)
	a.leavesFiles(0)
	fails(t, a.site, "seq 300 to 300 have been changed", "retention", "run", "--no-archive")
	finds(t, findings(t, a.site), inAcme("altered 300-300")...)

	o.run(change)
	a.purge()
	if n := a.nothingIsLost("once the event has been put right"); n != 0 {
		t.Errorf("the log has %d events", n)
	}
}

func TestAForgedSegmentGetsNoEventPurged(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{"a young event made to look old": swapping(1, 3), "a copy": copying(1)} {
		t.Run(name, func(t *testing.T) {
			f := startManual(t)
			f.add(f.plain(nil))
			f.holdAll(nil)
			for range 4 {
				f.addYoung(f.site, f.plain(nil))
			}
			f.owner().run(sql)
			fails(t, f.site, "have been changed", "retention", "run")
			if purges := scalar[int](t, f.site, `SELECT purges FROM logs WHERE id = `+acmeLog); purges != 0 {
				t.Errorf("there have been %d purges", purges)
			}
		})
	}
}

func TestVerifyNamesAnErasureThatIsNotOnRecord(t *testing.T) {
	f := start(t)
	f.add(f.full(), f.full().with(event{"actor.id": "u"}), f.full())
	o := f.owner()
	o.keep("whole")
	f.erase(`{"actor_id":"u"}`)
	f.server.Stop()
	o.keep("erased")
	o.putBack("whole")
	o.run(bringing("erased", 1, 3))
	finds(t, findings(t, f.site), inAcme("altered 2-2 the event looks erased")...)
}

// The owner has a purge seal the pruned subtree of a held event, and then puts the system log back as it was before that.
func TestVerifyTellsWhichEventsThePurgesOnRecordTook(t *testing.T) {
	f := startManual(t)
	f.addInPieces(times(8, func(i int) event { return f.plain(event{"actor.id": fmt.Sprint("u-", i+1)}) })...)
	o := f.owner()
	o.keep("whole")
	f.holdAll([]url.Values{{"actor_id": {"u-4"}}, {"actor_id": {"u-5"}}})
	f.site.Run("retention", "run") // which leaves the pruned subtrees 1-2, 3, 6 and 7-8
	f.server.Stop()
	o.keep("honest")
	o.run(`DELETE FROM holds WHERE scope LIKE '%u-4%'; UPDATE policies SET done = 0`)
	f.site.Run("retention", "run") // and this 1-4, 6 and 7-8
	o.keep("after")

	const prunedSubtree = 42
	for _, c := range []tampering{
		{
			sql:  fmt.Sprintf(`UPDATE stumps SET nodes = substr(nodes, 1, %d) || (SELECT nodes FROM after.stumps)`, 2*prunedSubtree),
			want: inAcme("removed more events look purged"),
		},
		{
			sql:  fmt.Sprintf(`UPDATE stumps SET nodes = (SELECT substr(nodes, 1, %d) || substr(nodes, %d) FROM after.stumps); `, prunedSubtree, 2*prunedSubtree+1) + bringing("whole", 6, 6),
			want: inAcme("state 7-8", "removed the events that look purged are not those"),
		},
	} {
		o.putBack("honest")
		o.run(bringing("after", 1, 4) + `; ` + c.sql)
		finds(t, findings(t, f.site), c.want...)
	}
}
