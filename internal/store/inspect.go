package store

import (
	"context"
	"errors"

	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

// An Inspection is a log in one database snapshot, for proofs and verification. Nothing in it has been checked.
type Inspection struct {
	Tree       *tree.Tree
	Segments   []*segment.Segment
	Faults     []Fault
	Indexes    []*segment.Index
	BadIndexes int // whose summaries cannot be read

	Root       []byte
	ReceivedAt int64
	Purges     int32

	view *view
}

// Inspect calls use with the log as it is now.
func (l Log) Inspect(ctx context.Context, use func(*Inspection) error) error {
	return l.readStable(ctx, func(v *view) error {
		t := v.tree()
		t.QueueTip("")
		if err := v.queueState()(ctx); err != nil {
			return err
		}
		return use(&Inspection{t, v.segments, v.faults, v.indexes, v.badIndexes, v.root, v.receivedAt, v.purges, v})
	})
}

// AwaitCommits is [pg.DB.AwaitCommits].
func (l Log) AwaitCommits(ctx context.Context) error { return l.store.AwaitCommits(ctx, int32(l.id)) }

// ReadTree calls use with the log's tree, unless its seal is broken.
func (l Log) ReadTree(ctx context.Context, use func(*tree.Tree) error) error {
	return l.Inspect(ctx, func(in *Inspection) error {
		if !in.Tree.Sealed() {
			return tree.ErrTampered
		}
		return use(in.Tree)
	})
}

// ReadSegment calls use with a view of a segment as the database has it. It reports false if that is damaged.
func (in *Inspection) ReadSegment(ctx context.Context, s *segment.Segment, use func(segment.View)) (sound bool, err error) {
	data, err := in.view.readBlob(ctx, &s.Blob)
	if err == nil {
		err = s.Check(data)
	}
	if err == nil {
		err = s.ReadWhole(data, func(v segment.View) error {
			use(v)
			return nil
		})
	}
	return soundness(err)
}

// CheckIndex reports whether the database has an index as it was written.
func (in *Inspection) CheckIndex(ctx context.Context, x *segment.Index) (sound bool, err error) {
	data, err := in.view.readBlob(ctx, &x.Blob)
	if err == nil {
		err = x.Check(data)
	}
	return soundness(err)
}

func soundness(err error) (bool, error) {
	if errors.Is(err, segment.ErrDamaged) {
		return false, nil
	}
	return err == nil, err
}
