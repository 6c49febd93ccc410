package e2e

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var alertKills = flag.Int("alert-kills", 6, "how often to kill a server that evaluates alerts and runs schedules")

// told is what must be the same in a record, in its notice, and in what the test expects.
func told(context gjson.Result) string {
	if context.Get("schedule").Exists() {
		return fmt.Sprint("run ", stamp(context.Get("from").Time()), " ", context.Get("status"), " ", context.Get("count"))
	}
	return fmt.Sprint(context.Get("name"), " ", context.Get("group"), " ", context.Get("state"), " ", stamp(context.Get("started_at").Time()))
}

func TestKilledServersMakeEachFiringAndRunOnce(t *testing.T) {
	flags := []string{"--webhook-allow", "127.0.0.1/32", "--report-lease", "1s"}
	f := start(t, flags...)
	servers, in := []*harness.Server{f.server, f.site.Serve(flags...)}, f.inbox()
	var want []string
	episode := func(name, group string, start time.Time) {
		want = append(want, fmt.Sprint(name, " ", group, " firing ", stamp(start)), fmt.Sprint(name, " ", group, " resolved ", stamp(start)))
	}

	// A schedule has many days to catch up on.
	days := min(5**alertKills, 390)
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -days-1)
	for day := range days {
		at, n := first.AddDate(0, 0, day), 1+f.IntN(3)
		f.append(times(n, func(int) event { return f.plain(event{"timestamp": stamp(at), "activity_type": "DAILY"}) })...)
		want = append(want, fmt.Sprint("run ", stamp(at), " succeeded ", n))
	}
	grace := time.Since(first.AddDate(0, 0, days).Add(12 * time.Hour))

	// A source falls silent twice, whether or not a server is there to see it.
	beat := time.Now().Add(3 * time.Second)
	beats := times(3, func(i int) event {
		return f.plain(event{"timestamp": stamp(beat.Add(time.Duration(i) * 1500 * time.Millisecond)), "activity_type": "BEAT"})
	})
	f.append(beats...)
	silence := f.alert(`"name":"silent","scope":{"activity_type":"BEAT"},"window":"1s","below":1,"group_by":"activity_type"`, in.to)
	for _, b := range beats {
		if at := instant(b["timestamp"]).Add(time.Second); at.After(f.look(silence).Get("created_at").Time()) {
			episode("silent", "BEAT", at)
		}
	}
	want = want[:len(want)-1] // the last silence goes on

	actors := []string{"a", "b", "c", "d"}
	const rule = `"window":"1s","above":2`
	f.alert(`"name":"each","scope":{"outcome":"failure"},"group_by":"actor_id"`, rule, in.to)
	for _, actor := range actors {
		f.alert(`"name":"`+actor+`","scope":{"outcome":"failure","actor_id":"`+actor+`"}`, rule, in.to)
	}
	f.schedule(fmt.Sprintf(`"every":"day","start":%q,"grace":"%ds","scope":{"activity_type":"DAILY"}`, first.Format(time.DateOnly), int(grace.Seconds())), in.to)

	// Bursts and near misses, in the past and the present, come in pieces and out of order.
	var waiting []event
	ago, latest := time.Now().Add(-time.Hour), map[string]time.Time{}
	for kill := range *alertKills {
		for _, actor := range actors {
			at := ago.Add(-time.Duration(kill) * 3 * time.Second)
			if time.Since(latest[actor]) > 3*time.Second && f.oneIn(2) {
				at, latest[actor] = time.Now(), time.Now()
			}
			span := pick(f.generator, 2*time.Millisecond, time.Second-time.Microsecond, time.Second)
			if waiting = append(waiting, f.failures(actor, at, 0, time.Millisecond, span)...); span < time.Second {
				episode("each", actor, at.Add(span))
				episode(actor, "", at.Add(span))
			}
		}
		f.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
		as(t, pick(f.generator, servers...), f.key).append(waiting[len(waiting)/4:]...)
		waiting = waiting[:len(waiting)/4]
		time.Sleep(time.Duration(f.IntN(900)) * time.Millisecond)
		victims := pick(f.generator, []int{0}, []int{1}, []int{0, 1})
		for _, i := range victims {
			servers[i].Kill()
		}
		for _, i := range victims {
			servers[i] = f.site.Serve(flags...)
		}
	}
	f.Client = servers[0].Client(t, f.key)
	f.append(waiting...)

	f.awaitNotices(in, len(want))
	f.evaluated(silence)
	records := f.recordsOf("activity_type=alert_fired&activity_type=alert_resolved&activity_type=alert_unknown" +
		"&activity_type=scheduled_run_succeeded&activity_type=scheduled_run_failed")
	notices := f.awaitNotices(in, len(records))
	slices.Sort(want)
	for what, got := range map[string][]string{
		"records": times(len(records), func(i int) string { return told(records[i]) }),
		"notices": times(len(notices), func(i int) string { return told(notices[i].Get("data")) }),
	} {
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the %s are\n%q\nwant\n%q", what, got, want)
		}
	}
	f.shows(f.look(reportRuns+"?limit=0"), "total_in_scope", fmt.Sprint(days))
	t.Logf("%d kills, %d runs, %d notices", *alertKills, days, len(notices))
}
