package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
)

// A file ends with whichever of these it reaches first.
const (
	fileEvents = 250_000
	fileBytes  = 256 << 20 // before compression
)

// What it takes to write a file: a row group, its pages and their compressor; and with ordinary rows to read.
const (
	encoderMemory = 24 << 20
	writeMemory   = 32 << 20
)

func (sh shelf) key() cipher.AEAD { return sh.p.TenantKey.Cipher("archive") }

// A draft is a file that is not yet part of the archive.
type draft struct {
	shelf
	file
	upTo    int64 // the seq up to which no due event is left out
	size    int64
	written witness
}

// write archives the first due events that no file has, and returns the seq up to which it leaves none.
func (sh shelf) write(ctx context.Context, due Due) (upTo int64, err error) {
	if err := admit.From(ctx).Need(admit.Input, encoderMemory); err != nil {
		return 0, err
	}
	d := &draft{shelf: sh, file: file{unpurged: roaring64.New()}, upTo: due.Through}
	if d.name, err = sh.begin(ctx, due.After+1); err != nil {
		return 0, err
	}
	if err = d.finish(ctx, due); err == nil {
		return d.upTo, sh.sweep(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if errors.Is(sh.touch(ctx, d.name), errOvertaken) { // which may be why its file went away
		err = errOvertaken
	}
	return 0, cmp.Or(sh.abandon(ctx, d.name), err)
}

func (d *draft) finish(ctx context.Context, due Due) error {
	others, err := keptFiles(ctx, d.Store.Pool(), d.log, awaitingPurge, due.After+1, due.Through)
	if err != nil {
		return err
	}
	takes := due.Takes
	due.Takes = func(e *event.Event) bool { return takes(e) && holder(others, e.Seq) < 0 }
	hash := sha256.New()
	if err := d.create(d.name+partialSuffix, func(w io.Writer) error { return d.fill(ctx, due, io.MultiWriter(w, hash)) }); err != nil {
		return err
	}
	if d.sha256 = hash.Sum(nil); d.events == 0 {
		return errOvertaken
	}
	if err := d.readBack(ctx); err != nil {
		return err
	}
	if err := d.writeManifest(ctx); err != nil {
		return err
	}
	if err := d.publish(d.name); err != nil {
		return err
	}
	return d.enter(ctx, &d.file)
}

func (d *draft) fill(ctx context.Context, due Due, w io.Writer) error {
	enc := newEncoder(w, d.key())
	var group []event.Event
	var groupSize, fileSize int
	var failure error
	add := func(stored *event.Event) bool {
		if d.events == fileEvents || fileSize >= fileBytes {
			d.upTo = stored.Seq - 1
			return false
		}
		e := stored.Clone()
		salt := e.Salt
		failure, e.Salt = d.p.TenantKey.Open(&e), salt
		group, groupSize, fileSize = append(group, e), groupSize+e.Weight(), fileSize+e.Size()
		d.add(&e)
		d.unpurged.Add(uint64(e.Seq))
		d.written.add(&e)
		return failure == nil
	}
	// Once its row is purged, nothing would show that an event had been changed before it was archived.
	flush := func() error {
		if err := d.Store.CheckEvents(ctx, d.log, d.p.TenantKey, group); err != nil {
			return err
		}
		return enc.writeGroup(group)
	}
	err := d.scan(ctx, due, event.All, add, func() error {
		if failure == nil && (len(group) >= groupEvents || groupSize >= groupBytes) {
			failure = flush()
			clear(group)
			group, groupSize = group[:0], 0
		}
		return cmp.Or(failure, d.touch(ctx, d.name))
	})
	if err == nil && len(group) > 0 {
		err = flush()
	}
	if err != nil {
		return err
	}
	return enc.Close()
}

// readBack fails unless the file gives, as a later read will, the very events that the log gave.
func (d *draft) readBack(ctx context.Context) error {
	partial := d.file
	partial.name += partialSuffix
	return d.open(&partial, func(content *io.SectionReader) error {
		var read witness
		d.size = content.Size()
		touched := time.Now()
		err := reading{key: d.key(), fields: event.All, salts: true}.each(content, func(e *event.Event) error {
			if read.add(e); time.Since(touched) < patience/4 {
				return nil
			}
			touched = time.Now()
			return d.touch(ctx, d.name)
		})
		if err == nil && !read.agrees(&d.written) {
			return errors.New("it does not read back as it was written")
		}
		return err
	})
}

// A witness is a hash of everything about some events.
type witness struct {
	hash hash.Hash
	buf  []byte
}

func (w *witness) add(e *event.Event) {
	if w.hash == nil {
		w.hash = sha256.New()
	}
	w.buf = append(append(appendRecord(w.buf[:0], e, event.All), e.Salt...), e.Commitment...)
	w.hash.Write(w.buf)
}

func (w *witness) agrees(other *witness) bool {
	return w.hash != nil && other.hash != nil && bytes.Equal(w.hash.Sum(nil), other.hash.Sum(nil))
}
