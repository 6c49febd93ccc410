package erasure

import (
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/store"
)

// maxPause is the longest that erasures which wait for the archive go without another try.
const maxPause = 10 * time.Minute

// A setback is a run of passes that failed and moved nothing. Each pass reads the files in question, which in a
// bucket costs money, so the pause between them grows to a quarter of the time that they have been failing.
type setback struct {
	since, retry time.Time
	err          error
}

type setbacks map[store.LogID]setback

// holds reports whether a log's erasures are to pause: each of them has met its obstacle, and not long ago.
func (ss setbacks) holds(log store.LogID, waiting []*Erasure, now time.Time) bool {
	return now.Before(ss[log].retry) && !slices.ContainsFunc(waiting, func(x *Erasure) bool { return x.WaitingFor == "" })
}

func (ss setbacks) note(log store.LogID, err error, now time.Time) {
	if err == nil {
		delete(ss, log)
		return
	}
	since := now
	if last, ok := ss[log]; ok && now.Sub(last.retry) < maxPause { // else that was another run
		since = last.since
	}
	ss[log] = setback{since, now.Add(min(now.Sub(since)/4, maxPause)), err}
}
