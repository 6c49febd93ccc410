package segment

import (
	"sync"
	"sync/atomic"
)

// A page is a decoded part or header. It never changes once it is in a slot.
type page struct {
	used    atomic.Bool
	numbers packed
	texts   texts
	keys    *[3]packed
	header  any // a *layout or an *indexLayout
}

// pageOverhead is about what a page takes besides its bytes.
const pageOverhead = 256

// A slot holds a page while it is cached. A read reaches it by pointers alone, with no lock and no hash.
type slot struct{ atomic.Pointer[page] }

func (s *slot) get() *page {
	p := s.Load()
	if p != nil && !p.used.Load() {
		p.used.Store(true)
	}
	return p
}

// A Cache bounds the memory of the pages in all slots, by second-chance (CLOCK) eviction. It never holds a restricted
// value.
type Cache struct {
	mu          sync.Mutex
	queue       []cached
	size, limit int
}

type cached struct {
	slot   *slot
	weight int
}

// Resize sets how many bytes the cache may hold.
func (c *Cache) Resize(limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = limit
	c.evict()
}

// Size returns how many bytes the cache holds.
func (c *Cache) Size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

func (c *Cache) put(s *slot, p *page, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.CompareAndSwap(nil, p) {
		c.queue, c.size = append(c.queue, cached{s, weight + pageOverhead}), c.size+weight+pageOverhead
		c.evict()
	}
}

func (c *Cache) evict() {
	for chances := len(c.queue); c.size > c.limit && len(c.queue) > 0; chances-- {
		oldest := c.queue[0]
		c.queue[0], c.queue = cached{}, c.queue[1:]
		if chances > 0 && oldest.slot.Load().used.Swap(false) {
			c.queue = append(c.queue, oldest)
		} else {
			oldest.slot.Store(nil)
			c.size -= oldest.weight
		}
	}
}
