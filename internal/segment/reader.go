package segment

// A Reader gives one step of a read the pages that are at hand, and notes those that are not.
type Reader struct {
	cache *Cache
	whole []byte          // if set, the whole of the one blob that it reads, bypassing the cache
	done  <-chan struct{} // closed when nobody waits for the read any more

	held    map[partID]*holding
	recent  [8]*holding // some of held, by their numbers
	wanted  []*holding
	pending int // the weight of wanted
	weight  int // of held
	missed  bool
	err     error
}

type partID struct {
	blob   *Blob
	number int
}

// A holding is a part that a reader has asked for. It keeps the page from eviction until the step is done.
type holding struct {
	partID
	offset, size int
	sealed       []byte // once it has been fetched
	page         *page  // once it has been decoded
}

// Missed reports whether the step has asked for a page that was not loaded. If so, its results must be discarded.
func (r *Reader) Missed() bool { return r.missed }

// GaveUp is [Reader.Missed] for work that may take long. It also counts a step as missed once its context has ended.
func (r *Reader) GaveUp() bool {
	select {
	case <-r.done:
		r.missed = true
	default:
	}
	return r.missed
}

// Weight returns the memory for all the pages that the step has had to ask for.
func (r *Reader) Weight() int { return r.weight }

// release forgets those pages.
func (r *Reader) release() {
	clear(r.held)
	clear(r.recent[:])
	r.wanted, r.pending, r.weight, r.missed = nil, 0, 0, false
}

// A DamageError names a blob that cannot be read.
type DamageError struct{ Blob *Blob }

func (e *DamageError) Error() string { return "blob " + e.Blob.ID.String() + ": " + ErrDamaged.Error() }
func (e *DamageError) Unwrap() error { return ErrDamaged }

// hold returns the reader's holding of a part. If there is none yet, it makes one and queues the part for fetching.
func (r *Reader) hold(b *Blob, number, offset, size, weight int) *holding {
	if r.whole != nil {
		return &holding{sealed: r.whole[offset : offset+size]}
	}
	recent := &r.recent[uint(number)%uint(len(r.recent))]
	h := *recent
	if h == nil || h.partID != (partID{b, number}) {
		h = r.held[partID{b, number}]
	}
	if h == nil {
		if r.held == nil {
			r.held = map[partID]*holding{}
		}
		h = &holding{partID: partID{b, number}, offset: offset, size: size}
		r.held[partID{b, number}], r.wanted = h, append(r.wanted, h)
		r.pending, r.weight = r.pending+weight, r.weight+weight
	}
	*recent, r.missed = h, r.missed || h.page == nil && h.sealed == nil
	return h
}

// keep caches a page that has just been decoded, unless it is encrypted. It returns nil if decoding failed.
func (r *Reader) keep(b *Blob, s *slot, p *page, d *decoder, weight int, where placement) *page {
	switch {
	case d.failed:
		r.missed, r.err = true, &DamageError{b}
		return nil
	case r.whole != nil, where == inHeader: // an inline part is counted in its header's weight, and evicted with it
		s.Store(p)
	case where == inBody:
		r.cache.put(s, p, weight)
	}
	return p
}

// load decodes a part that is not cached. It returns nil if the part has yet to be fetched, or is damaged.
func (r *Reader) load(dir *directory, number int, decode func(*decoder, *page)) *page {
	part := &dir.parts[number]
	decoded := func(plain []byte, ok bool) *page {
		d, p := &decoder{rest: plain}, new(page)
		d.require(ok)
		decode(d, p)
		return r.keep(dir.Blob, &part.slot, p, d, int(part.weight), part.placement)
	}
	if part.placement == inHeader {
		return decoded(dir.inline[part.offset:part.offset+part.size], true)
	}
	h := r.hold(dir.Blob, number, int(part.offset), int(part.size), int(part.weight))
	if h.sealed != nil {
		h.page, h.sealed = decoded(dir.sealer.open(h.sealed, number, part.placement == inBodyEncrypted)), nil
	}
	return h.page
}

// headerGrowth is about how many times its stored size a header takes in memory.
const headerGrowth = 4

// header returns what decode makes of a blob's header, or nil.
func (r *Reader) header(b *Blob, decode func(*decoder, directory) any) any {
	p := b.header.get()
	if p == nil {
		weight := headerGrowth*b.headerSize + 2<<10
		h := r.hold(b, headerPart, b.Size-b.headerSize, b.headerSize, weight)
		if h.sealed != nil {
			sealer := b.sealer()
			plain, ok := sealer.open(h.sealed, headerPart, false)
			d := &decoder{rest: plain}
			d.require(ok)
			dir := d.directory(b, sealer)
			h.page, h.sealed = r.keep(b, &b.header, &page{header: decode(d, dir)}, d, weight+dir.inlineWeight, inBody), nil
		}
		if p = h.page; p == nil {
			return nil
		}
	}
	return p.header
}
