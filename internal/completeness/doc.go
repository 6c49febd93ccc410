// Package completeness walks a paged list and proves that it saw all of it.
//
// The proof has three parts. Every page names the same snapshot and the same
// total, so the pages describe one set. Keys rise strictly from each item to
// the next, so no item comes twice. And the walk ends exactly when the items
// number that total, so none was left out. A total's worth of distinct members
// of a set is the set.
//
// The proof needs only a count and the last key, so it runs in constant memory
// and fits in a [Position], which lets it span a crash. It also ends every
// walk: each page must add an item, and the total bounds the items.
package completeness
