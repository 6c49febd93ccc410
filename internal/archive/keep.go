package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/store"
)

// Due is the events that a purge means to take: those that Takes accepts, above After and up to Through.
type Due struct {
	After, Through int64
	Takes          func(*event.Event) bool // is given the fields that are not restricted
	Now            bool                    // a small file is better than waiting for more
}

const (
	lookahead = 20_000 // archived events that one call of Keep vouches for

	// Fewer events than this wait for more, for a tenth of their age and no longer than maxGather.
	worthAFile = 50_000
	maxGather  = time.Hour
)

// Keep returns the seq up to which due events may be purged, after it has archived a file of them if need be.
// That is due.After while it waits for more.
func (s *Service) Keep(ctx context.Context, p *auth.Principal, due Due) (int64, error) {
	if s.Folder == nil {
		return due.Through, s.mayPurge(ctx, s.Store.Pool(), p.EventsLog())
	}
	ta := s.archiveOf(p)
	if err := ta.prepare(ctx); err != nil {
		return due.After, err
	}
	for {
		upTo, err := ta.keep(ctx, due)
		if err == nil {
			return upTo, nil
		} else if !errors.Is(err, ErrOvertaken) {
			return due.After, fmt.Errorf("archiving: %w", err)
		}
	}
}

const job = "archive"

func (ta tenantArchive) keep(ctx context.Context, due Due) (upTo int64, err error) {
	var lacking *event.Event
	err = admit.Step(ctx, job, 0, func(ctx context.Context) (err error) {
		upTo, lacking, err = ta.vouch(ctx, due)
		return err
	})
	if err != nil || lacking == nil {
		return upTo, err
	}
	if due.After = upTo; !due.Now {
		if wait, err := ta.shouldWait(ctx, due, lacking); wait || err != nil {
			return upTo, err
		}
	}
	err = admit.Step(ctx, job, writeMemory, func(ctx context.Context) (err error) {
		upTo, err = ta.write(ctx, due)
		return err
	})
	return upTo, err
}

// vouch returns a seq up to which sound files have all due events. If the very first is in none, it returns that too.
func (ta tenantArchive) vouch(ctx context.Context, due Due) (upTo int64, lacking *event.Event, err error) {
	files, err := keptFiles(ctx, ta.Store.Pool(), ta.log, awaitingPurge, due.After+1, due.Through)
	if err != nil {
		return 0, nil, err
	}
	upTo, archived, needed := due.Through, 0, map[int]bool{}
	err = ta.scan(ctx, due, event.Clear, func(e *event.Event) bool {
		i := holder(files, e.Seq)
		if i < 0 || archived == lookahead {
			if upTo = e.Seq - 1; archived == 0 {
				lacking = &event.Event{Seq: e.Seq, ReceivedAt: e.ReceivedAt}
			}
			return false
		}
		archived, needed[i] = archived+1, true
		return true
	}, nil)
	if err != nil {
		return 0, nil, err
	}
	for i := range needed { // they may have been written long ago
		if err := ta.open(ctx, &files[i], nil); err != nil {
			return 0, nil, err
		}
	}
	return upTo, lacking, nil
}

// holder returns the index of the file in which an event awaits its purge, or -1.
func holder(files []file, seq int64) int {
	return slices.IndexFunc(files, func(f file) bool { return f.unpurged.Contains(uint64(seq)) })
}

// shouldWait reports whether another process is writing a file, or it is too soon after the last for a small one.
func (ta tenantArchive) shouldWait(ctx context.Context, due Due, first *event.Event) (wait bool, err error) {
	now, gather := time.Now(), time.Duration(0)
	if due.Through-due.After < worthAFile {
		gather = min(now.Sub(first.ReceivedAt.Time())/10, maxGather)
	}
	err = ta.Store.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM archive_files WHERE log = $1 AND touched_at > least($2::timestamptz, $3::timestamptz)
		AND (state = 'writing' AND touched_at > $2 OR state = 'kept' AND touched_at > $3))`, ta.log, now.Add(-patience), now.Add(-gather)).Scan(&wait)
	return wait, err
}

// scan yields due events in order, until yield returns false. After each page it calls turn, if there is
// one, outside any transaction.
func (ta tenantArchive) scan(ctx context.Context, due Due, fields event.Set, yield func(*event.Event) bool, turn func() error) error {
	q := store.PageQuery{
		Scope: everything, Snapshot: store.Snapshot{AsOf: store.AtHead}, Sort: keyset.BySeq, Limit: 1024, Fields: fields, Total: keyset.Uncounted,
	}
	q.AfterSeq = due.After
	for going := due.After < due.Through; going; {
		last, size := q.AfterSeq, 0
		page, err := ta.Store.Log(ta.log, ta.p.TenantKey).Page(ctx, &q, func(e *event.Event) bool {
			if size >= groupBytes/2 {
				return false
			}
			going = e.Seq <= due.Through && (!due.Takes(e) || yield(e))
			last, size = e.Seq, size+e.Weight()
			return going
		})
		if err == nil && turn != nil {
			err = turn()
		}
		if err != nil {
			return err
		}
		q.AfterSeq, going = last, going && page.More
	}
	return nil
}
