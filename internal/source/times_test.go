package source

import (
	"strings"
	"testing"
	"time"
)

func TestTimes(t *testing.T) {
	chicago, err := ParseZone("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		calendar
		want  string
		texts []string
	}{
		{calendar{}, "2026-03-14T12:00:00Z", []string{
			"2026-03-14t12:00:00z", "2026-03-14 17:30:00+05:30", "2026-03-14T13:00:00+0100", "2026-03-14 07:00-05", "2026/3/14 12:00 UTC",
			"20260314T120000Z", "20260314T1200Z", "20260314T12Z", "20260314T1300+0100", "2026-03-14T1200Z", "Sat, 14 Mar 2026 12:00:00 GMT", "March 14, 2026 12:00 pm UTC", "14/Mar/2026:13:00:00 +0100",
			"14.03.2026 12:00:00Z", "3/14/2026 12:00 PM UTC", "2026-03-14 13:00:00 +0100 CET", "2026-03-14T13:00:00+01:00[Europe/Paris]",
			"Sat Mar 14 2026 13:00:00 GMT+0100 (Central European Standard Time)", "2026-03-14 07:00 UTC-5",
			"Sat Mar 14 12:00:00 UTC 2026", "Sat Mar 14 13:00:00 +0100 2026", "Sat Mar 14 12:00:00 PM GMT 2026",
			"1773489600", "1773489600000", "1773489600000000", "1773489600000000000", "1773489600.0",
		}},
		{calendar{}, "2026-03-14T12:00:00.25Z", []string{"1773489600.25", "1773489600250", "20260314T120000,25Z", "2026-03-14 12:00:00,250Z"}},
		{calendar{zone: chicago}, "2026-01-02T06:00:00Z", []string{"2026-01-02", "20260102", "202601020000", "20260102T0000", "2026-01-02 00:00:00", "20260102000000", "2 Jan 2026 12:00 AM", "2026-01-02 00:00 CST"}},
		{calendar{zone: time.UTC}, "2026-03-14T12:00:00.25Z", []string{"20260314120000250", "20260314120000.25"}},
		{calendar{}, "2000-01-01T00:00:00Z", []string{"946684800", "946684800000", "946684800000000"}},
		{calendar{zone: chicago}, "2026-11-01T06:30:00Z", []string{"2026-11-01 01:30 CDT"}},
		{calendar{zone: time.UTC, order: DayFirst}, "2026-02-01T00:00:00Z", []string{"01/02/2026", "1.2.26"}},
		{calendar{zone: time.UTC, order: MonthFirst}, "2026-01-02T00:00:00Z", []string{"01/02/2026"}},

		{calendar{}, "--timezone UTC", []string{"2026-03-14 12:00:00", "2026-03-14", "202603141200", "20260314120000250"}},
		{calendar{}, "has the zone CST", []string{"2026-03-14 12:00:00 CST", "Wed Mar  4 12:00:00 CST 2026"}},
		{calendar{}, "--date-order dmy or", []string{"01/02/2026 10:00Z", "14/03/26 10:00Z"}},
		{calendar{order: MonthFirst}, "no date under --date-order mdy", []string{"14/03/2026 10:00Z"}},
		{calendar{zone: chicago}, "never the time in America/Chicago", []string{"2026-03-08 02:30", "2026-01-02 00:00 CET"}},
		{calendar{zone: chicago}, "--timezone -05:00 or --timezone -06:00", []string{"2026-11-01 01:30", "2026-11-01T01:30:00"}},
		{calendar{zone: chicago}, "is not a time", []string{"soon", "2026-02-30", "2026-03-14 25:00", "31/31/2026", "0"}},
	} {
		for _, text := range c.texts {
			at, err := c.parse(text)
			if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && at.UTC().Format(time.RFC3339Nano) != c.want {
				t.Errorf("%q: got %v, %v; want %s", text, at.UTC(), err, c.want)
			}
		}
	}
}
