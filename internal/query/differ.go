package query

import (
	"encoding/binary"
	"slices"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/jsonval"
)

// A differ finds the paths that the rows of one segment change. It asks for the number of each path once.
type differ struct {
	number  func(path string) (int32, error)
	numbers map[string]int32               // by the lengths and texts of a path's steps
	kinds   map[string]*insight.ChangeKind // by their members
	memory  int                            // of the kinds
	err     error

	key   []byte
	paths []int32
}

func newDiffer(number func(path string) (int32, error)) *differ {
	return &differ{number: number, numbers: map[string]int32{}, kinds: map[string]*insight.ChangeKind{}}
}

// kindOf returns nil if a row changes nothing.
func (d *differ) kindOf(row *entityRow) *insight.ChangeKind {
	d.paths = d.paths[:0]
	if jsonval.Diff(jsonval.Of(row.before), jsonval.Of(row.after), d.addPath); len(d.paths) == 0 {
		return nil
	}
	d.key = d.key[:0]
	for _, path := range d.paths {
		d.key = binary.BigEndian.AppendUint32(d.key, uint32(path))
	}
	if row.failed {
		d.key = append(d.key, 0)
	}
	kind := d.kinds[string(d.key)]
	if kind == nil {
		kind = &insight.ChangeKind{Paths: slices.Clone(d.paths), Failed: row.failed}
		d.kinds[string(d.key)], d.memory = kind, d.memory+32+len(d.key)
	}
	return kind
}

func (d *differ) addPath(steps []string) {
	if d.err != nil {
		return
	}
	d.key = d.key[:0]
	for _, step := range steps {
		d.key = append(binary.AppendUvarint(d.key, uint64(len(step))), step...)
	}
	n, known := d.numbers[string(d.key)]
	if !known {
		n, d.err = d.number(filter.PathText(steps))
		d.numbers[string(d.key)] = n
	}
	d.paths = append(d.paths, n)
}
