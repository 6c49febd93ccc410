package archive

import (
	"cmp"
	"context"
	"encoding/hex"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
)

// A file ends with whichever of these it reaches first.
const (
	fileEvents = 250_000
	fileBytes  = 256 << 20 // before compression
)

// write archives the first due events that no file has, and returns the seq up to which it leaves none.
func (ta tenantArchive) write(ctx context.Context, due Due) (upTo int64, err error) {
	if err := admit.From(ctx).Need(admit.Input, encoderMemory); err != nil {
		return 0, err
	}
	d := &draft{tenantArchive: ta, file: file{name: newName(due.After + 1), unpurged: roaring64.New()}}
	if d.staged = d.name; !ta.folder.Atomic() {
		d.staged = partialOf(d.name)
	}
	if err := ta.begin(ctx, d.name); err != nil {
		return 0, err
	}
	err = d.whileAlive(ctx, ta.Store.Pool(), func(ctx context.Context) (err error) {
		upTo, err = d.archive(ctx, due)
		return err
	})
	if err == nil {
		err = d.enter(ctx, &d.file)
	}
	return upTo, d.end(ctx, err)
}

func (d *draft) archive(ctx context.Context, due Due) (upTo int64, err error) {
	others, err := keptFiles(ctx, d.Store.Pool(), d.log, awaitingPurge, due.After+1, due.Through)
	if err != nil {
		return 0, err
	}
	takes := due.Takes
	due.Takes = func(e *event.Event) bool { return takes(e) && holder(others, e.Seq) < 0 }
	err = d.encode(ctx, func(enc *encoder) (err error) {
		upTo, err = d.fill(ctx, due, enc)
		return err
	})
	if err != nil {
		return 0, err
	} else if d.events == 0 {
		return 0, ErrOvertaken
	}
	_, sum := d.digest.Sum()
	d.sha256, _ = hex.DecodeString(sum)
	if err = d.complete(ctx); err == nil && d.staged != d.name {
		_, err = d.folder.Replace(ctx, d.staged, d.name, "")
	}
	return upTo, err
}

func (d *draft) fill(ctx context.Context, due Due, enc *encoder) (upTo int64, err error) {
	upTo = due.Through
	var group []event.Event
	var groupSize, fileSize int
	add := func(stored *event.Event) bool {
		if d.events == fileEvents || fileSize >= fileBytes {
			upTo = stored.Seq - 1
			return false
		}
		e := stored.Clone()
		group, groupSize, fileSize = append(group, e), groupSize+e.Weight(), fileSize+e.Size()
		d.add(&e)
		d.unpurged.Add(uint64(e.Seq))
		d.written.add(&e)
		return true
	}
	err = d.scan(ctx, due, event.All, add, func() error {
		var failure error
		if len(group) >= groupEvents || groupSize >= groupBytes {
			failure = enc.writeGroup(group)
			clear(group)
			group, groupSize = group[:0], 0
		}
		return cmp.Or(failure, d.touch(ctx, d.name))
	})
	if err == nil && len(group) > 0 {
		err = enc.writeGroup(group)
	}
	return upTo, err
}
