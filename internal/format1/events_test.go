package format1_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The events here are those of the fixture, so the tests can send them again. To change them, make it again too.

var (
	pastMonth = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC) // which has a partition
	lateMonth = pastMonth.AddDate(0, 5, 0)
)

// eventAt returns an event with some more members. Its id is a UUIDv7 of its time, or for every third n a random one.
func eventAt(t time.Time, n int, members string) string {
	id := uuid.UUID{6: 0x70, 8: 0x80}
	copy(id[:], binary.BigEndian.AppendUint64(nil, uint64(t.UnixMilli())<<16)[:6])
	binary.BigEndian.PutUint32(id[12:], uint32(n))
	if n%3 == 0 {
		sum := sha256.Sum256(id[:])
		id = uuid.UUID(sum[:16])
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	}
	return fmt.Sprintf(`{"id":"%s","timestamp":"%s",%s}`, id, t.Format(time.RFC3339Nano), members)
}

func times(from, to int, each func(n int) string) (events []string) {
	for n := from; n < to; n++ {
		events = append(events, each(n))
	}
	return events
}

func batchOf(events []string) string { return "[" + strings.Join(events, ",") + "]" }

// order returns an event with every field. One in four is in the group "noise".
func order(month time.Time) func(int) string {
	return func(n int) string {
		return eventAt(month.Add(time.Duration(n*7919%2000)*20*time.Minute), n, fmt.Sprintf(`"activity_id":"a%[1]d","activity_sequence":%[2]d,
			"activity_type":"STEP_%[2]d","activity_group":"%[3]s","activity_status":"%[4]s","error_code":"E%[2]d",
			"parent_flow":{"type":"order","group":"shop","correlation_id":"flow-%[5]d"},"target_flow":{"type":"pay","group":"bank","correlation_id":"pay-%[5]d"},
			"entity":{"type":"order","id":"o-%[6]d","before_value":{"total":%[1]d},"after_value":["paid"]},
			"actor":{"id":"u%[7]d","id_type":"login","actor_type":"user","role":"clerk","name":"Name %[7]d","context":{"session_id":"s-%[7]d"}},
			"metadata":{"region":"r%[2]d","request":"%[1]d"},"context":{"attempt":%[2]d,"note":"the \"order\": fine"},"raw":"line %[1]d"`,
			n, n%5, [...]string{"noise", "orders", "orders", "orders"}[n%4], [...]string{"ok", "failed", "queued"}[n%3], n/6, n%40, n%7))
	}
}

// Texts of every packed form, and some that only look like one.
var oddTexts = []string{
	"x", "007", "deadbeefdeadbeef", "DEADBEEFDEADBEEF", "deadbeefdeadbee", "01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21", "01943C5E-7B2A-7C11-9A3E-5D1F0B6C8E21",
	"Zk_Qx-JwVbKpXzQy", "Zk_Qx-JwVbKpXzQyW", "Zk_Qx-JwVbKpXzQyWq", "Zk_Qx-JwVbKpXzQyWqZ", "________________", `a\u0000b\n\"\\`, "é€𝄞\u2028", "%_ <&>",
	"th he in er an re on at en nd ti es or te ed is it al ar st to nt ng se ou le ve co me de ri ro ic ne ra ce li ch ma ur ta id am ge",
	strings.Join(times(0, 100, func(n int) string { return fmt.Sprintf("%02d", n) }), " "),
}

var oddTimes = []time.Time{
	time.Date(1, 1, 1, 0, 0, 0, 1000, time.UTC), time.Unix(0, -1000).UTC(), time.Unix(0, 0).UTC(), lateMonth.Add(123456 * time.Microsecond),
	time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC),
}

var oddJSON = []string{`{}`, `[]`, `""`, `0`, `-0.10e+2`, `123456789012345678901234567890`, `{"a":{"b":"c"},"a":[{"":null}],"d\":":"\":"}`, `false`}

func oddEvents(from int) []string {
	return times(from, from+2*len(oddTexts), func(n int) string {
		members := `"activity_type":"BARE"`
		if n%2 == 0 {
			members = fmt.Sprintf(`"activity_id":"%[1]s","activity_sequence":-9007199254740993,"activity_type":"%[1]s","error_code":"%[1]s",
				"parent_flow":{"correlation_id":"%[1]s"},"entity":{"type":"%[1]s","id":"%[1]s","after_value":%[2]s},
				"actor":{"id":"%[1]s","name":"%[1]s","context":{"session_id":%[3]d}},"metadata":{"k":"%[1]s","%[1]s":"v"},"context":{"v":%[2]s},"raw":%[2]s`,
				oddTexts[(n-from)/2], oddJSON[n/2%len(oddJSON)], n)
		}
		return eventAt(oddTimes[n%len(oddTimes)], n, members)
	})
}

// wideEvents fill the dictionary, so that those after them are spelled out. They are more than one segment holds.
func wideEvents() []string {
	filler := strings.Repeat("z", 980)
	events := times(0, 220, func(n int) string {
		labels := times(0, 30, func(k int) string { return fmt.Sprintf(`"k%d":"%d%s"`, k, n, filler) })
		return eventAt(lateMonth.Add(time.Duration(n)*time.Second), n, `"activity_type":"WIDE","metadata":{`+strings.Join(labels, ",")+`}`)
	})
	events = append(events, times(220, 232, func(n int) string {
		return eventAt(lateMonth, n, fmt.Sprintf(`"activity_type":"LARGE","context":{"n":%d,"text":"%s"},"raw":"%s"`, n, strings.Repeat("y", 1e6), strings.Repeat("x", 9000*(n%2))))
	})...)
	return append(append(events, oddEvents(300)...), times(400, 420, order(lateMonth))...)
}

// keptEvents returns those of a tenant that no purge has taken.
func keptEvents(tenant string) []string {
	switch tenant {
	case "acme":
		return append(oddEvents(5000), times(6000, 6300, order(lateMonth))...)
	case "wide":
		return wideEvents()
	case "erasing":
		return times(0, 1100, func(n int) string {
			return eventAt(lateMonth.Add(time.Duration(-n)*time.Second), n, `"activity_type":"LOGIN","actor":{"id":"leaver","name":"Lee"}`)
		})
	}
	return times(0, 40, order(lateMonth))
}

func hooked(n int) string {
	return eventAt(lateMonth, 9000+n, `"activity_type":"HOOKED","raw":"private"`)
}
