package segment

import "sort"

// A vector is numbers in pages of [PageRows]. The header has the range of each page.
type vector struct {
	length int
	first  int // part
	zones  []Range
}

func pagesFor(n, perPage int) int { return (n + perPage - 1) / perPage }

func writeVector[N uint16 | int64](w *writer, numbers []N) {
	w.layout.count(w.count)
	for len(numbers) > 0 {
		n := min(len(numbers), PageRows)
		w.numbers, w.page = w.numbers[:0], w.page[:0]
		for _, number := range numbers[:n] {
			w.numbers = append(w.numbers, int64(number))
		}
		zone := w.page.pack(w.numbers)
		if w.layout.span(zone); zone.Min == zone.Max { // the zone in the header gives the value, so the page is empty
			w.page = w.page[:0]
		}
		w.add(w.page, 0, false)
		numbers = numbers[n:]
	}
}

// vector decodes the header of a vector with the given length, whose numbers are from 0 to most.
func (d *decoder) vector(dir *directory, length int, most int64) vector {
	pages := pagesFor(length, PageRows)
	v := vector{length: length, first: d.pages(dir, pages)}
	if d.failed {
		return vector{}
	}
	v.zones = make([]Range, pages)
	for i := range v.zones {
		v.zones[i] = d.span()
		d.require(0 <= v.zones[i].Min && v.zones[i].Min <= v.zones[i].Max && v.zones[i].Max <= most)
	}
	return v
}

func (v *vector) pageLength(n int) int { return min(PageRows, v.length-n*PageRows) }

// page returns the nth page of a vector whose numbers there are not all the same, or nil.
func (r *Reader) page(dir *directory, v *vector, n int) *packed {
	p := dir.parts[v.first+n].get()
	if p == nil {
		if p = r.load(dir, v.first+n, func(d *decoder, p *page) { p.numbers = d.packed(v.pageLength(n)) }); p == nil {
			return nil
		}
	}
	return &p.numbers
}

// at returns one number of a vector, or -1.
func (r *Reader) at(dir *directory, v *vector, i int) int64 {
	zone := v.zones[uint(i)/PageRows]
	if zone.Min == zone.Max {
		return zone.Min
	}
	if p := r.page(dir, v, i/PageRows); p != nil {
		return min(max(p.at(i%PageRows), zone.Min), zone.Max)
	}
	return -1
}

// unpack sets dst to the nth page of a vector of small numbers, and returns how many that has, or 0.
func (r *Reader) unpack(dir *directory, v *vector, n int, dst *Numbers) int {
	if zone := v.zones[n]; zone.Min == zone.Max {
		*dst = Numbers{Base: int(zone.Min)}
	} else if p := r.page(dir, v, n); p != nil {
		p.unpack(dst, v.pageLength(n))
	} else {
		return 0
	}
	return v.pageLength(n)
}

// search calls yield with each number of a sorted vector that is in a range.
func (r *Reader) search(dir *directory, v *vector, wanted Range, yield func(int64)) {
	n := sort.Search(len(v.zones), func(n int) bool { return v.zones[n].Max >= wanted.Min })
	for ; n < len(v.zones) && v.zones[n].Min <= wanted.Max; n++ {
		if zone := v.zones[n]; zone.Min == zone.Max {
			yield(zone.Min)
		} else if p := r.page(dir, v, n); p != nil {
			length := v.pageLength(n)
			for i := sort.Search(length, func(i int) bool { return p.at(i) >= wanted.Min }); i < length && p.at(i) <= wanted.Max; i++ {
				yield(p.at(i))
			}
		}
	}
}
