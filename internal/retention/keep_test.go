package retention

import (
	"testing"
	"time"
)

func TestKeepIsShownAsItCanBeGiven(t *testing.T) {
	for given, want := range map[string]struct {
		text, words string
		interval    time.Duration
	}{
		"2s": {"2s", "2 seconds", time.Second}, "6m": {"6m", "6 minutes", 18 * time.Second}, "1h30m": {"90m", "90 minutes", 270 * time.Second},
		"24h": {"1d", "1 day", time.Hour}, "2w": {"14d", "14 days", time.Hour}, "366d": {"1y", "1 year", time.Hour}, "1000y": {"1000y", "1000 years", time.Hour},
	} {
		keep, err := ParseKeep(given)
		text, _ := keep.MarshalText()
		if again, _ := ParseKeep(string(text)); err != nil || again != keep || string(text) != want.text || keep.String() != want.words || keep.interval() != want.interval {
			t.Errorf("%s is %s, %v, every %v: %v", given, text, keep, keep.interval(), err)
		}
	}
	for _, given := range []string{"", "0", "0s", "1s", "90", "1.5h", "90D", " 90d", "1M", "1001y", "99999999999y99999999999y"} {
		if keep, err := ParseKeep(given); err == nil {
			t.Errorf("%q is taken for %v", given, keep)
		}
	}
}
