package segment

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/google/uuid"
)

// A Key seals the blobs of one log.
type Key struct {
	Secret [32]byte
	Log    int32
}

// A Blob is the stored bytes of a segment or an index: its parts, and then its header.
type Blob struct {
	// ID is random, and new with each rewrite. So no cache can take one blob for another, even after a restore, and
	// each blob has a cipher key of its own, under which a part's number is a safe nonce.
	ID   uuid.UUID
	Size int

	key        Key
	headerSize int
	header     slot
}

// private returns a copy of b that shares no cached page with it.
func (b *Blob) private() Blob {
	return Blob{ID: b.ID, Size: b.Size, key: b.key, headerSize: b.headerSize}
}

// The numbers under which the summary and the header are sealed.
const (
	summaryPart = -1
	headerPart  = -2
)

const tagSize = 16

// A sealer authenticates the parts of one blob, and encrypts the secret ones.
type sealer struct{ aead cipher.AEAD }

func (b *Blob) sealer() sealer {
	input := append(make([]byte, 0, 64), b.key.Secret[:]...)
	key := sha256.Sum256(append(binary.BigEndian.AppendUint32(input, uint32(b.key.Log)), b.ID[:]...))
	block, _ := aes.NewCipher(key[:]) // the size is right
	aead, _ := cipher.NewGCM(block)
	return sealer{aead}
}

func nonceOf(part int) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 4, 12), uint64(part))
}

func (s sealer) seal(dst, plain []byte, part int, secret bool) []byte {
	if secret {
		return s.aead.Seal(dst, nonceOf(part), plain, nil)
	}
	return s.aead.Seal(append(dst, plain...), nonceOf(part), nil, plain)
}

// open is the inverse of seal. It returns a copy, with room for [padding].
func (s sealer) open(sealed []byte, part int, secret bool) (plain []byte, ok bool) {
	size := len(sealed) - tagSize
	if size < 0 {
		return nil, false
	}
	var err error
	if plain = make([]byte, 0, size+padding); secret {
		plain, err = s.aead.Open(plain, nonceOf(part), sealed, nil)
	} else {
		plain = append(plain, sealed[:size]...)
		_, err = s.aead.Open(nil, nonceOf(part), sealed[size:], plain)
	}
	return plain, err == nil
}

// sealSummary returns what the catalog stores of a blob: where its header is, and then the given details.
func (b *Blob) sealSummary(s sealer, details encoder) []byte {
	e := encoder{version}
	e.count(b.Size)
	e.count(b.headerSize)
	return s.seal(nil, append(e, details...), summaryPart, false)
}

// openSummary is the inverse of sealSummary. It returns a decoder of the details.
func (b *Blob) openSummary(key Key, id uuid.UUID, sealed []byte) (*decoder, error) {
	b.key, b.ID = key, id
	plain, ok := b.sealer().open(sealed, summaryPart, false)
	if !ok || len(plain) == 0 {
		return nil, ErrDamaged
	}
	if plain[0] != version {
		return nil, fmt.Errorf("the events are stored in format %d, and this auditapi knows only %d; upgrade it", plain[0], version)
	}
	d := &decoder{rest: plain[1:]}
	b.Size = d.count(math.MaxInt32)
	b.headerSize = d.count(b.Size)
	return d, nil
}

// A placement says where a part is, and how it is sealed.
type placement uint8

const (
	inBody placement = iota
	inBodyEncrypted
	inHeader
)

// A part is a page of a blob.
type part struct {
	slot
	offset, size uint32 // in the body, including the tag, or in the header's inline bytes
	weight       uint32 // in memory
	placement    placement
}

// A directory is the start of a header, which finds the parts.
type directory struct {
	*Blob
	sealer sealer
	parts  []part
	inline []byte

	inlineWeight int // of the pages of the inline parts
}

func (d *decoder) directory(b *Blob, s sealer) directory {
	dir := directory{Blob: b, sealer: s, inline: d.bytes()}
	dir.parts = make([]part, d.length())
	body, inline := 0, 0
	for i := range dir.parts {
		p, used, room := &dir.parts[i], &body, b.Size
		if p.placement = placement(d.count(int(inHeader))); p.placement == inHeader {
			used, room = &inline, len(dir.inline)
		}
		size := d.count(room - *used)
		p.offset, p.size, p.weight = uint32(*used), uint32(size), uint32(size+d.count(maxPlainBytes))
		if *used += size; p.placement == inHeader && size > 0 {
			dir.inlineWeight += int(p.weight) + pageOverhead
		}
	}
	return dir
}

// Check fails unless all the bytes of a blob are as they were written.
func (b *Blob) Check(data []byte) error {
	private, r := b.private(), &Reader{whole: data}
	dir, ok := r.header(&private, func(_ *decoder, dir directory) any { return &dir }).(*directory)
	for i := 0; ok && i < len(dir.parts); i++ {
		if p := &dir.parts[i]; p.placement != inHeader {
			_, ok = dir.sealer.open(data[p.offset:p.offset+p.size], i, p.placement == inBodyEncrypted)
		}
	}
	if !ok {
		return &DamageError{b}
	}
	return nil
}

// A writer puts a blob together. Parts are numbered as they are added, and layout is the rest of the header.
type writer struct {
	blob          *Blob
	sealer        sealer
	body, inline  []byte
	parts, layout encoder
	count         int
	page          encoder // scratch
	compressed    []byte  // scratch
	numbers       []int64 // scratch
}

func newWriter(b *Blob, key Key, sizeHint int) *writer {
	b.key, b.ID = key, uuid.New()
	return &writer{blob: b, sealer: b.sealer(), body: make([]byte, 0, sizeHint)}
}

// add appends a part. growth is how many more bytes it takes in memory, once decoded.
func (w *writer) add(plain []byte, growth int, secret bool) {
	where, size := inBody, len(plain)+tagSize
	switch {
	case secret:
		where = inBodyEncrypted
	case len(plain) == 0, len(plain) <= maxInlinePart && len(w.inline) < maxInlineBytes:
		where, size = inHeader, len(plain)
	}
	if where == inHeader {
		w.inline = append(w.inline, plain...)
	} else {
		w.body = w.sealer.seal(w.body, plain, w.count, secret)
	}
	w.parts.count(int(where))
	w.parts.count(size)
	w.parts.count(growth)
	w.count++
}

// finish returns the blob's bytes.
func (w *writer) finish() []byte {
	header := w.page[:0]
	header.bytes(w.inline)
	header.count(w.count)
	header = append(append(header, w.parts...), w.layout...)
	data := w.sealer.seal(w.body, header, headerPart, false)
	w.blob.Size, w.blob.headerSize = len(data), len(header)+tagSize
	return data
}

// pages reads the number of the first of n consecutive parts, and checks that they all exist.
func (d *decoder) pages(dir *directory, n int) int { return d.count(len(dir.parts) - n) }
