package proof

import (
	"crypto/sha256"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// A Node is a whole subtree: the 2^Level leaves that end with the one of seq Last.
type Node struct {
	Level int
	Last  int64
	Hash  Hash
}

// After returns the seq before the node's first.
func (n Node) After() int64 { return n.Last - 1<<n.Level }

// Parent returns the node whose halves are left and right, if there is one.
func Parent(left, right Node) (Node, bool) {
	if left.Level != right.Level || left.Last != right.After() || right.Last>>right.Level&1 != 0 {
		return Node{}, false
	}
	return Node{left.Level + 1, right.Last, tlog.NodeHash(left.Hash, right.Hash)}, true
}

// A Frontier is a run of leaves, as its largest whole subtrees from left to right. That of a whole log is
// all that it takes to go on growing the tree.
type Frontier []Node

// Add appends the node that comes next, and calls completed, unless it is nil, with each that this makes.
func (f *Frontier) Add(n Node, completed func(Node)) {
	for len(*f) > 0 {
		parent, ok := Parent((*f)[len(*f)-1], n)
		if !ok {
			break
		}
		if *f, n = (*f)[:len(*f)-1], parent; completed != nil {
			completed(n)
		}
	}
	*f = append(*f, n)
}

// Root returns the hash of the tree that f spans.
func (f Frontier) Root() Hash {
	if len(f) == 0 {
		return sha256.Sum256(nil)
	}
	root := f[len(f)-1].Hash
	for i := len(f) - 2; i >= 0; i-- {
		root = tlog.NodeHash(f[i].Hash, root)
	}
	return root
}

// Bytes returns the hashes, one after another.
func (f Frontier) Bytes() []byte {
	hashes := make([]byte, 0, len(f)*tlog.HashSize)
	for i := range f {
		hashes = append(hashes, f[i].Hash[:]...)
	}
	return hashes
}

// FrontierOf is the inverse of [Frontier.Bytes], for a log of the given size. Missing hashes are zeros.
func FrontierOf(size int64, hashes []byte) Frontier {
	f := make(Frontier, 0, bits.Len64(uint64(size))+1)
	for last := int64(0); last < size; {
		n := Node{Level: bits.Len64(uint64(size-last)) - 1}
		last += 1 << n.Level
		n.Last, hashes = last, hashes[copy(n.Hash[:], hashes):]
		f = append(f, n)
	}
	return f
}
