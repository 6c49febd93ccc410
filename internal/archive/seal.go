package archive

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"io"
)

// The database has the hash that a file had when it was entered, and never another. A rewritten file proves
// itself instead, by a seal just before its footer, where no reader of Parquet looks. So one rename replaces a
// file, and a database that is restored from before that still knows it.
const sealSize = sha256.Size

// trailerSize is the size of the footer's length and the magic number, which end a Parquet file.
const trailerSize = 8

// seal says that a body and a footer with some hashes are a rewrite of f. Only the tenant's key can make it.
func (ta tenantArchive) seal(f *file, body, footer []byte) []byte {
	mac := hmac.New(sha256.New, ta.p.TenantKey.Derive("archive rewrite"))
	mac.Write(f.sha256)
	mac.Write(body)
	mac.Write(footer)
	return mac.Sum(nil)
}

// authentic reports whether content is f as it was entered, or a rewrite of it.
func (ta tenantArchive) authentic(f *file, content *io.SectionReader) (bool, error) {
	var trailer [trailerSize]byte
	if content.Size() < trailerSize {
		return false, nil
	} else if _, err := content.ReadAt(trailer[:], content.Size()-trailerSize); err != nil {
		return false, err
	}
	bodySize := content.Size() - trailerSize - int64(binary.LittleEndian.Uint32(trailer[:])) - sealSize
	if bodySize < 0 {
		return false, nil
	}
	whole, footer, seal := sha256.New(), sha256.New(), make([]byte, sealSize)
	r := io.TeeReader(io.NewSectionReader(content, 0, content.Size()), whole)
	if _, err := io.CopyN(io.Discard, r, bodySize); err != nil {
		return false, err
	}
	body := whole.Sum(nil)
	if _, err := io.ReadFull(r, seal); err != nil {
		return false, err
	}
	if _, err := io.Copy(footer, r); err != nil {
		return false, err
	}
	return bytes.Equal(whole.Sum(nil), f.sha256) || hmac.Equal(seal, ta.seal(f, body, footer.Sum(nil))), nil
}
