package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/work"
)

// MergeJob is the name of the job that merges segments and indexes.
const MergeJob = "merges"

// A KeyOf returns the key of a log's tenant.
type KeyOf func(context.Context, LogID) (*keyring.TenantKey, error)

// Jobs returns the work that keeps segments few, and reuses the space of those that it replaces.
func (s *Store) Jobs(keyOf KeyOf) []work.Job {
	m := &merger{Store: s, keyOf: keyOf, damaged: map[uuid.UUID]bool{}}
	vacuum := func(ctx context.Context) (bool, error) {
		if !s.littered.Swap(false) {
			return false, nil
		}
		return false, s.Vacuum(ctx)
	}
	return []work.Job{
		{Name: MergeJob, Every: time.Second, Wake: s.mergeDue, Step: m.step},
		{Name: "vacuum", Every: time.Second, Step: vacuum},
	}
}

type merger struct {
	*Store
	keyOf   KeyOf
	damaged map[uuid.UUID]bool // the blobs found to be damaged, which merges leave out
}

// step does one merge in each log that may need any.
//
//completeness:required
func (m *merger) step(ctx context.Context) (more bool, err error) {
	rows, _ := m.Pool().Query(ctx, `SELECT id FROM logs WHERE merged < head`)
	logs, err := pgx.CollectRows(rows, pgx.RowTo[LogID])
	for _, log := range logs {
		merged, failure := m.mergeOnce(ctx, log)
		m.stuck.Store(log, failure != nil)
		if more = more || merged; failure != nil {
			err = errors.Join(err, fmt.Errorf("log %d: %w", log, failure))
		}
	}
	m.merging.Store(true)
	return more, err
}

// mergeOnce reports whether it found something to merge.
func (m *merger) mergeOnce(ctx context.Context, id LogID) (merged bool, err error) {
	key, err := m.keyOf(ctx, id)
	if err != nil {
		return false, err
	}
	log, memory := m.Log(id, key), 0
	var seen stamp
	var head int64
	err = log.read(ctx, func(v *view) error {
		if err := v.queueState()(ctx); err != nil {
			return err
		}
		seen, head, memory = v.stamp, v.head, v.nextMerge(m.damaged).memory()
		return nil
	})
	if err != nil {
		return false, err
	}
	if memory == 0 {
		_, err = m.Pool().Exec(ctx, `UPDATE logs SET merged = $2 WHERE id = $1 AND purges = $3`, id, head, seen.purges)
		return false, err
	}
	err = admit.Step(ctx, MergeJob, memory, func(ctx context.Context) error {
		return m.Destroy(ctx, func(tx pgx.Tx) (err error) {
			if merged, err = pg.Rewriting.Try(ctx, tx, int32(id)); err != nil || !merged {
				return err
			}
			return m.mergeIn(ctx, tx, log)
		})
	})
	if err == nil && !merged {
		err = m.EvictStalled(ctx, int32(id), pg.Rewriting)
	}
	return merged && err == nil, err
}

func (m *merger) mergeIn(ctx context.Context, tx pgx.Tx, log Log) error {
	r, err := log.Rewrite(ctx, tx)
	if err != nil {
		return err
	}
	if err = r.merge(ctx, r.nextMerge(m.damaged)); err != nil {
		if damage, ok := errors.AsType[*segment.DamageError](err); ok {
			m.damaged[damage.Blob.ID] = true
		}
		return r.explain(err)
	}
	// A crash that loses a merge loses all of it, so writers need not wait while it reaches the disk.
	r.Queue(`SELECT set_config('synchronous_commit', 'off', true) FROM logs WHERE id = $1`)
	r.publish()
	m.littered.Store(true)
	return r.Flush(ctx)
}

func (r *Rewrite) merge(ctx context.Context, m mergePlan) error {
	read := func(b *segment.Blob) ([]byte, error) { return r.readBlob(ctx, b) }
	switch {
	case m.segments != nil:
		return r.replace(ctx, m.segments, func(b *segment.Builder) error {
			return r.readWhole(ctx, m.segments, func(v segment.View) error {
				b.Copy(v, nil)
				return nil
			})
		})
	case m.unindexed != nil:
		x, stored, err := segment.BuildIndex(r.segmentKey(), m.unindexed, read)
		if err != nil {
			return err
		}
		return r.putIndex(ctx, x, stored)
	case m.indexes != nil:
		err := segment.MergeIndexes(r.segmentKey(), m.indexes, read, func(x *segment.Index, stored segment.Stored) error {
			return r.putIndex(ctx, x, stored)
		})
		for _, x := range m.indexes {
			r.dropIndex(x)
		}
		return err
	}
	return nil
}

// Once a log ends with more small segments than this, each makes the next commit wait a little.
const (
	maxSmallSegments = 512
	delayPerSegment  = 50 * time.Microsecond
	maxDelay         = 200 * time.Millisecond
)

// pace wakes the merger if a log needs it, and slows the log's committer while merging falls behind.
func (s *Store) pace(log LogID) {
	entry, _ := s.catalogs.Load(log)
	c, ok := entry.(*catalog)
	if stuck, _ := s.stuck.Load(log); !ok || !s.merging.Load() || stuck == true {
		return
	}
	small, fill := c.smallTail()
	if small >= mergeFanIn || fill >= 1 {
		select {
		case s.mergeDue <- struct{}{}:
		default:
		}
	}
	time.Sleep(min(time.Duration(small-maxSmallSegments)*delayPerSegment, maxDelay))
}
