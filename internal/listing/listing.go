// Package listing pages through resources that change, such as report runs and webhooks, oldest first.
//
// Each resource has a number that follows the order in which resources were committed. The first page notes the
// highest, so a walk leaves out what is made later, and shows each resource as it is when its page is read.
// A walk therefore has a total only if no filter of it is on a field that changes, and then it fails when a
// resource that it has counted is removed before it is reached. as_of and the fingerprint are those of the
// tenant's system log, so a walk also fails after a restore.
package listing

import (
	"context"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A List describes, in SQL, the resources of one kind.
type List[T any] struct {
	Select  string // the columns that Scan reads
	From    string // a table and a condition on fields that do not change: "holds WHERE log = $1"
	Number  string // the column that orders them, which is positive and unique among those of From
	Filters map[string]Filter
	Scan    func(pgx.Row) (T, error) // T is marshalled as the item
}

// A Filter is a parameter that selects the resources with one of its values.
type Filter struct {
	Text    string   // an expression of type text, or else
	Bytes   string   // one of type bytea
	Choices []string // nil for any value
	Changes bool
}

// A member is a caller of some tenant. The walks of any other have an as_of of 0, and do not notice a restore.
type member interface {
	OpenSystemLog(*store.Store) store.Log
}

// A Page is one step of a walk.
type Page struct {
	Items       []byte // JSON objects, with commas between them
	NextCursor  string // empty when nothing is left
	Total       int64  // or keyset.Uncounted
	AsOf        int64
	Fingerprint keyset.Fingerprint
}

// Page answers a query of limit, cursor, include_total and l's filters. args are the parameters of l.From,
// which must print alike on each page, so they are no pointers. Whether the caller may ask is not checked here.
//
//completeness:page
func (l List[T]) Page(ctx context.Context, st *store.Store, caller keyset.Signer, rawQuery string, args ...any) (Page, error) {
	choices := map[string][]string{}
	for name, filter := range l.Filters {
		choices[name] = filter.Choices
	}
	req, err := scope.ParseResources(rawQuery, choices)
	if err != nil {
		return Page{}, err
	}
	w := &walk[T]{List: l, Request: req, args: args, steady: true}
	if err := w.resume(ctx, st, caller); err != nil {
		return Page{}, err
	}
	w.narrow()

	if err := pgx.BeginTxFunc(ctx, st.Pool(), pg.OneSnapshot, func(tx pgx.Tx) error { return w.fetch(ctx, tx) }); err != nil {
		return Page{}, err
	}
	if w.cursor.Advance(w.taken, w.last, w.more) != nil {
		return Page{}, problem.New(problem.Expired, "the list no longer has the %d items that the walk began with; start a new read", w.cursor.Total)
	}
	page := Page{Items: w.items, Total: keyset.Uncounted, AsOf: w.cursor.AsOf, Fingerprint: w.cursor.Fingerprint}
	if req.IncludeTotal {
		page.Total = w.cursor.Total
	}
	if w.more {
		page.NextCursor = w.cursor.Encode(caller)
	}
	return page, nil
}

// A walk is the state of one request. Its cursor's To is the highest number, and Last.Seq the last one given.
type walk[T any] struct {
	List[T]
	*scope.Request
	args   []any
	steady bool // no filter is on a field that changes
	cursor keyset.Cursor

	items []byte
	taken int
	last  keyset.Key
	more  bool
}

// resume sets the cursor, and checks it against the system log.
func (w *walk[T]) resume(ctx context.Context, st *store.Store, caller keyset.Signer) (err error) {
	w.cursor = keyset.Cursor{Scope: w.Hash(fmt.Sprint(w.From, w.args)), To: math.MaxInt64, Total: keyset.Uncounted}
	snapshot := store.Snapshot{AsOf: store.AtHead}
	if w.Cursor != "" {
		if w.cursor, err = keyset.Decode(w.Cursor, caller, w.cursor.Scope); err != nil {
			return err
		}
		snapshot.AsOf, snapshot.Expect = w.cursor.AsOf, []store.Point{{Seq: w.cursor.AsOf, Fingerprint: w.cursor.Fingerprint}}
	}
	m, ok := caller.(member)
	if !ok {
		return nil
	}
	found, err := m.OpenSystemLog(st).Pin(ctx, snapshot)
	w.cursor.AsOf, w.cursor.Fingerprint = found.AsOf, found.Fingerprint
	return err
}

// narrow adds the request's filters to the list's condition.
func (w *walk[T]) narrow() {
	for _, given := range w.Filter.Params() {
		filter, values := w.Filters[given.Name], [][]byte{}
		for _, value := range given.Values {
			values = append(values, []byte(value))
		}
		if filter.Text != "" { // compared as bytes, since a value may hold NUL
			filter.Bytes = `convert_to(` + filter.Text + `, 'UTF8')`
		}
		w.args = append(w.args, values)
		w.From += fmt.Sprintf(` AND %s = ANY ($%d::bytea[])`, filter.Bytes, len(w.args))
		w.steady = w.steady && !filter.Changes
	}
}

func (w *walk[T]) fetch(ctx context.Context, tx pgx.Tx) error {
	from := fmt.Sprintf(` FROM %s AND %s > $%d AND %[2]s <= $%[4]d`, w.From, w.Number, len(w.args)+1, len(w.args)+2)
	args := append(w.args, w.cursor.Last.Seq, int64(w.cursor.To))
	if w.Cursor == "" {
		if err := tx.QueryRow(ctx, `SELECT coalesce(max(`+w.Number+`), 0)`+from, args...).Scan((*int64)(&w.cursor.To)); err != nil {
			return err
		}
	}
	if w.IncludeTotal && w.steady && w.cursor.Total == keyset.Uncounted {
		if err := tx.QueryRow(ctx, `SELECT count(*)`+from, args...).Scan(&w.cursor.Total); err != nil {
			return err
		}
		w.cursor.Total += w.cursor.Delivered
	}
	rows, _ := tx.Query(ctx, fmt.Sprintf(`SELECT %s, %s%s ORDER BY %[2]s LIMIT $%[4]d`, w.Select, w.Number, from, len(args)+1), append(args, w.Limit+1)...)
	defer rows.Close()
	for rows.Next() {
		var number int64
		item, err := w.Scan(numbered{rows, &number})
		if err != nil {
			return err
		}
		text, err := json.Marshal(item, json.Deterministic(true))
		if err != nil {
			return err
		}
		if w.more = w.taken == w.Limit || w.taken > 0 && len(w.items)+len(text) > keyset.MaxPageBytes-1<<10; w.more {
			break
		}
		if w.taken > 0 {
			w.items = append(w.items, ',')
		}
		w.items, w.taken, w.last.Seq = append(w.items, text...), w.taken+1, number
	}
	return rows.Err()
}

// numbered is a row without its last column, which it scans into number.
type numbered struct {
	pgx.Row
	number *int64
}

func (n numbered) Scan(into ...any) error { return n.Row.Scan(append(into, n.number)...) }
