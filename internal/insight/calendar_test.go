package insight

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/auditapi/auditapi/internal/event"
)

// Around every change of some awkward zones, each bucket starts where the one before ends.
func TestBucketsTileTime(t *testing.T) {
	for _, name := range []string{"America/St_Johns", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia", "Africa/Monrovia", "America/Havana"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		_, change := time.Date(1900, 1, 1, 0, 0, 0, 0, zone).ZoneBounds()
		for ; !change.IsZero() && change.Year() < 2030; _, change = change.ZoneBounds() {
			for interval, reach := range map[Interval]time.Duration{Minute: 3 * time.Minute, Hour: 3 * time.Hour, Day: 72 * time.Hour, Month: 999 * time.Hour} {
				c := Calendar{interval, zone}
				for _, at := c.Bucket(event.MicrosOf(change.Add(-reach))); at < event.MicrosOf(change.Add(reach)); {
					start, end := c.Bucket(at)
					if again, sameEnd := c.Bucket(end - 1); start != at || end <= at || again != start || sameEnd != end {
						t.Fatalf("%s by %s: %v is in [%v, %v), whose last instant is in [%v, %v)", name, interval, at, start, end, again, sameEnd)
					}
					at = end
				}
			}
		}
	}
}

func TestStartOfDay(t *testing.T) {
	for _, c := range []struct{ zone, date, want string }{
		{"America/Sao_Paulo", "2017-10-15", "2017-10-15T03:00:00.000000Z"}, // which had no midnight
		{"America/Havana", "2024-11-03", "2024-11-03T04:00:00.000000Z"},    // which had two
		{"Pacific/Apia", "2011-12-30", "2011-12-30T10:00:00.000000Z"},      // which was left out
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		date, _ := time.Parse(time.DateOnly, c.date)
		if got := StartOfDay(date, zone).String(); got != c.want {
			t.Errorf("%s starts at %s in %s, want %s", c.date, got, c.zone, c.want)
		}
	}
}
