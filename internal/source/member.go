package source

import (
	"math/bits"
	"slices"
)

// A format asks for dozens of members of each record, so a document hashes them all when it is first asked for one.

// member returns the first member with exactly this name.
func (v value) member(name string) (found value) {
	if !v.isObject() {
		return found
	}
	d := v.doc
	if len(d.buckets) == 0 {
		d.hashMembers()
	}
	for at := *d.bucket(v.at, name); at != 0; at = d.nodes[at].sameBucket {
		if member := (value{d, at}); d.nodes[at].object == v.at && member.name() == name {
			found = member // A bucket has the later members first.
		}
	}
	return found
}

func (d *document) hashMembers() {
	size := 2 << bits.Len(uint(len(d.nodes)))
	d.buckets = slices.Grow(d.buckets, size)[:size]
	clear(d.buckets)
	for at := range d.nodes {
		if object := (value{d, int32(at)}); object.isObject() {
			for member := range object.children() {
				first, n := d.bucket(object.at, member.name()), &d.nodes[member.at]
				n.object, n.sameBucket, *first = object.at, *first, member.at
			}
		}
	}
}

// bucket looks at only a few bytes of a name. At worst all members of one object share a bucket, and are scanned.
func (d *document) bucket(object int32, name string) *int32 {
	key := uint64(object)<<32 | uint64(len(name))<<16
	if name != "" {
		key ^= uint64(name[0])<<8 | uint64(name[len(name)-1])
	}
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing
	return &d.buckets[key*golden>>bits.LeadingZeros64(uint64(len(d.buckets)-1))]
}
