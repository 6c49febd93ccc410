package erasure

import (
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/store"
)

// maxPause is the longest that erasures which wait for the archive go without another try.
const maxPause = 10 * time.Minute

// A setback is a series of passes over the archive that failed without progress. Each pass reads the files again,
// which costs money in a bucket, so the pause between passes grows to a quarter of the time that they have been
// failing.
type setback struct {
	since, retry time.Time
	err          error
}

type setbacks map[store.LogID]setback

// holds reports whether to skip a log's erasures for now: the pause has not ended, and every one of them is already
// waiting for something. A new erasure ends the pause.
func (ss setbacks) holds(log store.LogID, waiting []*Erasure, now time.Time) bool {
	return now.Before(ss[log].retry) && !slices.ContainsFunc(waiting, func(x *Erasure) bool { return x.WaitingFor == "" })
}

func (ss setbacks) note(log store.LogID, err error, now time.Time) {
	if err == nil {
		delete(ss, log)
		return
	}
	since := now
	if last, ok := ss[log]; ok && now.Sub(last.retry) < maxPause { // otherwise the last failure was part of an earlier setback
		since = last.since
	}
	ss[log] = setback{since, now.Add(min(now.Sub(since)/4, maxPause)), err}
}
