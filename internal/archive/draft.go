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

func (sh shelf) key() cipher.AEAD { return sh.p.TenantKey.Cipher("archive") }

// A draft is a file that is not yet part of the archive.
type draft struct {
	shelf
	file
	digest  *manifest.Digest
	written witness
}

// encode writes the partial file.
func (d *draft) encode(fill func(*encoder) error) error {
	d.digest = manifest.NewDigest()
	return d.create(partialOf(d.name), func(w io.Writer) error {
		enc := newEncoder(io.MultiWriter(w, d.digest), d.key())
		if err := fill(enc); err != nil {
			return err
		}
		return enc.Close()
	})
}

// complete writes the manifest of a partial file, unless that fails to give, as a later read will, the very
// events that were written.
func (d *draft) complete(ctx context.Context) error {
	partial := d.file
	partial.name = partialOf(d.name)
	err := d.open(&partial, func(content *io.SectionReader) error {
		var read witness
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
	if err != nil {
		return err
	}
	return d.writeManifest(ctx)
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
	return cmp.Or(d.abandon(ctx, d.name), failure)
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
