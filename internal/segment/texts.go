package segment

import (
	"encoding/binary"

	"github.com/klauspost/compress/zstd"
)

// texts is a page of values, any of which may be absent. It is stored as their lengths and then their bytes.
type texts struct {
	data []byte
	ends []uint32 // after a first 0; doubled, plus 1 if the value is present
}

func (t *texts) len() int { return len(t.ends) - 1 }

func (t *texts) at(i int) []byte {
	end := t.ends[i+1]
	if end&1 == 0 {
		return nil
	}
	return t.data[t.ends[i]>>1 : end>>1 : end>>1]
}

// add appends a copy of a value.
func (t *texts) add(value []byte) {
	if t.ends == nil {
		t.data, t.ends = []byte{}, append(t.ends, 0)
	}
	t.data = append(t.data, value...)
	end := uint32(len(t.data)) << 1
	if value != nil {
		end++
	}
	t.ends = append(t.ends, end)
}

func (t *texts) reset() {
	if t.ends != nil {
		t.data, t.ends = t.data[:0], t.ends[:1]
	}
}

// maxPlainBytes is more than any page holds: it ends with the value that fills it, and no event is over 2 MiB.
const maxPlainBytes = 16 << 20

// minCompressed is the size below which compression is not worth trying.
const minCompressed = 192

// Neither can fail with these options. Every part has a tag, so zstd needs no checksum.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
		zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPlainBytes), zstd.WithDecoderConcurrency(0))
)

// A list is values in pages of about equal size in bytes.
type list struct {
	first  int      // part
	starts []uint32 // of each page, and then the list's length
}

// writeList adds n values, and calls placed, unless it is nil, with the page of each.
func (w *writer) writeList(n int, value func(i int) []byte, secret bool, placed func(page int, value []byte)) {
	pageBytes := dictionaryPageBytes
	if secret {
		pageBytes = secretPageBytes
	}
	w.layout.count(w.count)
	for start, number := 0, 0; start < n; number++ {
		plain, end := append(w.page[:0], 0), start
		for size := 0; end < n && end-start < PageRows && size < pageBytes; end++ {
			if v := value(end); v == nil {
				plain = append(plain, 0)
			} else {
				plain, size = binary.AppendUvarint(plain, uint64(len(v)+1)), size+len(v)
			}
		}
		for i := start; i < end; i++ {
			plain = append(plain, value(i)...)
		}
		if placed != nil && (start > 0 || end < n) { // a list of one page needs no index
			for i := start; i < end; i++ {
				placed(number, value(i))
			}
		}
		stored := plain
		if len(plain) >= minCompressed {
			if w.compressed = compressor.EncodeAll(plain[1:], append(w.compressed[:0], 1)); len(w.compressed) < len(plain) {
				stored = w.compressed
			}
		}
		w.layout.count(end - start)
		w.add(stored, len(plain)-len(stored)+4*(end-start), secret)
		w.page, start = plain, end
	}
}

// list decodes the header of a list with the given length.
func (d *decoder) list(dir *directory, length int) list {
	l := list{first: d.count(len(dir.parts)), starts: make([]uint32, 1, 2)}
	for end := 0; end < length && !d.failed; {
		n := d.count(min(PageRows, length-end))
		d.require(n > 0 && l.first+len(l.starts) <= len(dir.parts))
		end += n
		l.starts = append(l.starts, uint32(end))
	}
	return l
}

func (l *list) pages() int { return len(l.starts) - 1 }

func (d *decoder) texts(n int) (t texts) {
	if d.flag() {
		plain, err := decompressor.DecodeAll(d.rest, nil)
		d.rest = plain
		d.require(err == nil)
	}
	t.ends = make([]uint32, n+1)
	end := 0
	for i := range n {
		size := d.count(maxPlainBytes)
		end += max(size-1, 0)
		d.require(end <= maxPlainBytes)
		t.ends[i+1] = uint32(end<<1 | min(size, 1))
	}
	t.data = d.take(end)
	return t
}

// texts returns the nth page of a list, or nil.
func (r *Reader) texts(dir *directory, l *list, n int) *texts {
	p := dir.parts[l.first+n].get()
	if p == nil {
		if p = r.load(dir, l.first+n, func(d *decoder, p *page) { p.texts = d.texts(int(l.starts[n+1] - l.starts[n])) }); p == nil {
			return nil
		}
	}
	return &p.texts
}

// pageOf returns the page that has the ith value.
func (l *list) pageOf(i int) (n int) {
	if pages := l.pages(); pages > 1 { // they are of about equal length, so a guess is seldom far out
		for n = i * pages / int(l.starts[pages]); int(l.starts[n]) > i; {
			n--
		}
		for int(l.starts[n+1]) <= i {
			n++
		}
	}
	return n
}

// text returns one value of a list, or nil.
func (r *Reader) text(dir *directory, l *list, i int) []byte {
	n := l.pageOf(i)
	if t := r.texts(dir, l, n); t != nil {
		return t.at(i - int(l.starts[n]))
	}
	return nil
}
