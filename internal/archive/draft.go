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

	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/manifest"
)

// What it takes to write a file: a row group, its pages and their compressor; and with ordinary rows to read.
const (
	encoderMemory = 24 << 20
	writeMemory   = 32 << 20
)

// readMemory is for a row group's events and their pages.
const readMemory = 16 << 20

func (ta tenantArchive) key() cipher.AEAD { return ta.p.TenantKey.Cipher("archive") }

// A draft is a file that is not yet part of the archive.
type draft struct {
	tenantArchive
	file
	staged  string // the name under which it is written and read back
	digest  *manifest.Digest
	written witness
}

// encode writes the staged file.
func (d *draft) encode(ctx context.Context, fill func(*encoder) error) error {
	d.digest = manifest.NewDigest()
	return d.folder.Create(ctx, d.staged, func(w io.Writer) error {
		enc := newEncoder(io.MultiWriter(w, d.digest), d.key())
		if err := fill(enc); err != nil {
			return err
		}
		return enc.Close()
	})
}

// complete writes the manifest of the staged file, unless that fails to give, as a later read will, the very
// events that were written.
func (d *draft) complete(ctx context.Context) error {
	staged := d.file
	staged.name = d.staged
	err := d.open(ctx, &staged, func(content *blob.Content) error {
		var read witness
		err := reading{key: d.key(), fields: event.All, salts: true}.each(content.SectionReader, func(e *event.Event) error {
			read.add(e)
			return ctx.Err()
		})
		if err == nil && !read.agrees(&d.written) {
			return errors.New("it does not read back as it was written")
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.writeManifest(ctx)
}

// maxSilence is how long a writer that waits for its disk or its bucket keeps others from taking over.
const maxSilence = 15 * time.Minute

// whileAlive runs do, and meanwhile says through db that the draft's writer is alive. It ends do if that fails.
func (d *draft) whileAlive(ctx context.Context, db querier, do func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	failure := make(chan error)
	go func() {
		var err error
		for began := time.Now(); err == nil && working.Err() == nil && time.Since(began) < maxSilence; {
			select {
			case <-working.Done():
			case <-time.After(patience / 4):
				if err = d.touchIn(ctx, db, d.name); err != nil {
					stop()
				}
			}
		}
		failure <- err
	}()
	err := do(working)
	stop()
	return cmp.Or(<-failure, err)
}

// end removes a draft that has failed, and whatever other drafts have been abandoned.
func (d *draft) end(ctx context.Context, failure error) error {
	if failure == nil {
		return d.sweep(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if errors.Is(d.touch(ctx, d.name), ErrOvertaken) { // which may be why its file went away
		failure = ErrOvertaken
	}
	if err := d.abandon(ctx, d.name); err != nil && errors.Is(failure, ErrOvertaken) {
		return err
	}
	return failure // The next sweep meets whatever kept this one from its work.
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
