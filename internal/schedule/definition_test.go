package schedule

import (
	"testing"
	"time"
)

func planOf(t *testing.T, every, zone string) *plan {
	t.Helper()
	p, err := Definition{Every: every, Timezone: zone}.parse()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPeriodsFollowTheClockOfTheirZone(t *testing.T) {
	for _, tt := range []struct{ every, zone, date, from, to string }{
		{"day", "Europe/Berlin", "2026-03-29", "2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"},     // 23 hours
		{"day", "Europe/Berlin", "2026-10-25", "2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"},     // 25 hours
		{"day", "America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"}, // no midnight
		{"day", "America/Havana", "2026-11-01", "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},    // two midnights
		{"day", "Pacific/Apia", "2011-12-29", "2011-12-29T10:00:00Z", "2011-12-30T10:00:00Z"},      // the next date is skipped
		{"week", "Europe/Berlin", "2026-03-29", "2026-03-22T23:00:00Z", "2026-03-29T22:00:00Z"},
		{"week", "Asia/Kolkata", "2026-01-01", "2025-12-28T18:30:00Z", "2026-01-04T18:30:00Z"},
		{"month", "America/New_York", "2024-02-29", "2024-02-01T05:00:00Z", "2024-03-01T05:00:00Z"},
		{"month", "America/New_York", "2026-03-15", "2026-03-01T05:00:00Z", "2026-04-01T04:00:00Z"},
	} {
		got, err := planOf(t, tt.every, tt.zone).first(tt.date, time.Time{})
		if from, to := got.From.Format(time.RFC3339), got.To.Format(time.RFC3339); err != nil || from != tt.from || to != tt.to {
			t.Errorf("%+v: got %s to %s, %v", tt, from, to, err)
		}
	}
}

func TestNoPeriodIsMissedOrDoubled(t *testing.T) {
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia"} {
		for every, want := range map[string]int{"day": 4018, "week": 574, "month": 132} {
			if every == "day" && zone == "Pacific/Apia" {
				want--
			}
			p, labels := planOf(t, every, zone), map[string]bool{}
			period, _ := p.first("2007-01-01", time.Time{}) // a Monday, as 2018-01-01 is
			for ; period.From.In(p.zone).Year() < 2018; period = p.periodOf(period.To) {
				if next := p.periodOf(period.To); !next.From.Equal(period.To) || labels[p.label(period)] {
					t.Fatalf("each %s in %s: %v is followed by %v", every, zone, period, next)
				}
				labels[p.label(period)] = true
			}
			if len(labels) != want {
				t.Errorf("each %s in %s: got %d periods, want %d", every, zone, len(labels), want)
			}
		}
	}
}
