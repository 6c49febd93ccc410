package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/keyset"
)

// screenful is how many rows a table has unless --limit says otherwise.
const screenful = 50

// A listing is a view of a list, which may have any length.
type listing struct {
	*view
	resource client.Resource
	options  []client.ReadOption
	limit    int64 // 0 unless --limit is given
}

// listFlags gives cmd the flags that every list has. sorts is for the help of --sort.
func listFlags(cmd *cobra.Command, resource client.Resource, sorts string) *listing {
	l := &listing{resource: resource}
	once(cmd.Flags(), "sort", "the `ORDER`: "+sorts, func(sort string) error {
		l.add(client.WithSort(client.Sort(sort)))
		return nil
	})
	once(cmd.Flags(), "limit", fmt.Sprintf("show only the first `N`, or all (default: %d in a table, and otherwise all)", screenful), func(text string) (err error) {
		if text == "all" {
			l.limit = math.MaxInt64
		} else if l.limit, err = strconv.ParseInt(text, 10, 64); err != nil || l.limit < 1 {
			return errors.New("it must be all, or a whole number from 1 up")
		}
		return nil
	})
	l.view = scopeAndViewFlags(cmd)
	return l
}

func (l *listing) add(options ...client.ReadOption) { l.options = append(l.options, options...) }

func scopeAndViewFlags(cmd *cobra.Command) *view {
	v := viewFlags(cmd, nil)
	v.scope = scopeFlags(cmd)
	asOfFlag(cmd, v.scope)
	return v
}

var errEnough = errors.New("the limit is reached")

// printList shows the items of a read, and says so if those are not all.
func printList[T any](l *listing, read func(*client.Client, client.Scope, ...client.ReadOption) client.CompletenessRead[T], columns ...column) error {
	c, err := connect()
	if err != nil {
		return err
	}
	if !l.isTable() {
		return l.export(c, client.Extract{Resource: l.resource, Options: l.options}, cmp.Or(l.limit, math.MaxInt64))
	}
	limit := cmp.Or(l.limit, screenful)
	items := read(c, *l.scope, append(l.options, client.WithPageSize(int(min(limit, keyset.MaxLimit))))...)
	var shown int64
	var whole client.Receipt
	err = l.table(columns, func(add func(any) error) error {
		receipt, err := items.Batches(l.cmd.Context(), client.Position{}, func(items []T, next client.Position) error {
			for ; len(items) > 0 && shown < limit; items, shown = items[1:], shown+1 {
				if err := add(items[0]); err != nil {
					return err
				}
			}
			if of := next.Snapshot(); shown == limit && shown < next.Total() {
				whole = client.Receipt{Count: next.Total(), Purged: of.Purged, Unjudged: of.Unjudged}
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		whole = receipt
		return err
	})
	if err != nil {
		return err
	}
	if whole.Count == 0 {
		l.notef("No %s match.", l.resource)
	}
	l.noteLimit(l.resource, shown, whole.Count)
	noteGaps(l.cmd, whole.Purged, whole.Unjudged)
	return nil
}

func (v *view) noteLimit(resource client.Resource, shown, total int64) {
	if shown < total {
		v.notef("These are the first %d of %d %s; --limit all shows every one.", shown, total, resource)
	}
}

// export prints up to limit rows of an extract of the view's scope, as the server writes them.
func (v *view) export(c *client.Client, e client.Extract, limit int64) error {
	e.Scope, e.Format = *v.scope, v.format()
	ctx, stop := context.WithCancelCause(v.cmd.Context())
	defer stop(nil)
	out := &firstRows{out: v.cmd.OutOrStdout(), left: limit, csv: e.Format == client.CSV, inHeader: e.Format == client.CSV}
	var total int64
	m, err := c.Export(ctx, e, out, func(done, all int64) {
		if total = all; done >= limit && limit < total {
			stop(errEnough)
		}
	})
	switch {
	case err == nil:
		total = m.Count
	case errors.Is(context.Cause(ctx), errEnough): // before the manifest, which would have said what is missing
		if m.Receipt, err = c.Events(e.Scope).Snapshot(v.cmd.Context()); err != nil {
			return err
		}
	case out.begun:
		return notWhole(err)
	default:
		return err
	}
	v.noteLimit(e.Resource, limit, total)
	noteGaps(v.cmd, m.Purged, m.Unjudged)
	return nil
}

// firstRows passes on the first rows of NDJSON or CSV, and drops the others.
type firstRows struct {
	out                   io.Writer
	left                  int64
	csv, inHeader, quoted bool
	begun                 bool
}

func (f *firstRows) Write(p []byte) (int, error) {
	end := 0
	for ; end < len(p) && f.left > 0; end++ {
		switch {
		case p[end] == '"' && f.csv:
			f.quoted = !f.quoted
		case p[end] != '\n' || f.quoted:
		case f.inHeader:
			f.inHeader = false
		default:
			f.left--
		}
	}
	f.begun = f.begun || end > 0
	_, err := f.out.Write(p[:end])
	return len(p), err
}
