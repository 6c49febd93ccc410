package demo

import "time"

// A clock deals out a fixed number of rising times between two bounds, more of them in the busy hours.
// It measures time in work: an hour holds as much as its busyness says, and each tick gets an equal share.
type clock struct {
	hour, end time.Time // the period being dealt runs from hour to the next whole hour
	share     float64   // the work between two ticks
	done      float64   // the work from hour up to the present tick's share
}

func newClock(start, end time.Time, ticks int) *clock {
	c := &clock{hour: start, end: end}
	for t := start; t.Before(end); t = c.after(t) {
		c.share += c.work(t) / float64(ticks)
	}
	return c
}

// tick returns the next time. jitter, from 0 to 1, places it within its share.
func (c *clock) tick(jitter float64) time.Time {
	for c.after(c.hour).Before(c.end) && c.done+jitter*c.share >= c.work(c.hour) {
		c.done -= c.work(c.hour)
		c.hour = c.after(c.hour)
	}
	offset := time.Duration((c.done + jitter*c.share) / rate(c.hour) * float64(time.Hour))
	c.done += c.share
	return c.hour.Add(min(offset, c.end.Sub(c.hour)))
}

// after returns the end of the period that starts at t.
func (c *clock) after(t time.Time) time.Time {
	if next := t.Truncate(time.Hour).Add(time.Hour); next.Before(c.end) {
		return next
	}
	return c.end
}

func (c *clock) work(t time.Time) float64 { return rate(t) * c.after(t).Sub(t).Hours() }

func rate(t time.Time) float64 {
	if day := t.Weekday(); day == time.Saturday || day == time.Sunday {
		return busyness[t.Hour()] * 0.4
	}
	return busyness[t.Hour()]
}
