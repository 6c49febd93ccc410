package main

import (
	"context"
	"errors"
	"time"

	"github.com/auditapi/auditapi/client"
)

// The contenders, by the names that flags and the report use.
const (
	nameOurs         = "auditapi"
	nameBaseline     = "baseline" // another build of auditapi
	namePostgREST    = "postgrest"
	nameClickHouse   = "clickhouse"
	nameVictoriaLogs = "victorialogs"
	nameSQL          = "sql"
)

// scratchSuffix ends the name of a database or folder that lasts for one measurement.
const scratchSuffix = "_scratch"

// errNotOffered says that a contender has no way to express an operation, which is not a failure.
var errNotOffered = errors.New("not offered")

// A contender is one way to store and read the events.
type contender interface {
	storage
	name() string
	// read and write do all of a request's encoding, so that its call costs the load generator little.
	read(q query) (call, error)
	write(events [][]byte) (call, error)
	// batchSize is the number of events for each write at which it takes them in fastest.
	batchSize() int
	// empty returns a contender of the same kind that holds no events, and a function to dispose of it.
	empty(ctx context.Context) (contender, func(), error)
}

// A storage keeps a contender's events between runs.
type storage interface {
	// label returns what seal recorded, or "" if no load has finished since the last reset.
	label(ctx context.Context) (string, error)
	reset(ctx context.Context) error
	// seal does the upkeep that suits a finished load, and records its label.
	seal(ctx context.Context, label string) error
	// settle waits for work that acknowledged writes have left behind.
	settle(ctx context.Context) error
	// warm brings the stored bytes into the operating system's cache.
	warm(ctx context.Context) error
	// size is the bytes that its events take on disk, with their indexes.
	size(ctx context.Context) (int64, error)
}

// A call sends one prepared request and receives all of its response. The answer is zero unless decode is set.
type call func(ctx context.Context, decode bool) (answer, error)

// A query is one read, newest first, in terms that each contender translates.
type query struct {
	From, To   time.Time // a zero time is no bound
	Filters    []filter
	Conditions []condition
	Limit      int
	Total      bool
	Few        bool               // few events match, so a peer does best to find them once for both page and total
	Restricted bool               // every field, not just the standard ones
	After      *position          // where the previous page ended
	IDs        []string           // if set, the query is for these events alone, in any order
	Insight    string             // if set, the query is for something other than a page of events
	Entities   []client.EntityKey // whose states it is for
	AsOf       int64              // auditapi alone
	AfterSeq   int64              // auditapi alone; implies sort=seq
	GroupBy    string             // the field whose groups it is for
	Places     []place            // that its measure and its groups are of

	// StatusesOf has the statuses of each outcome, if the query speaks of outcomes: the peers store only the status.
	StatusesOf map[string][]string
	// LongestFlow, unless it is zero, tells a peer how far beyond the range to look for the rest of a flow.
	LongestFlow time.Duration
}

// isBarePage reports whether q is for a first page of the events that meet conditions, without their total.
func (q query) isBarePage() bool { return q.Conditions != nil && !q.Total && q.Insight == "" }

// A filter matches the events whose field has one of the values.
type filter struct {
	Field  string
	Values []string
}

// A position is the end of a page: a cursor for auditapi and a key for the peers.
type position struct {
	Cursor string
	Last   item
}

type item struct {
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Seq       int64     `json:"seq"`
	Count     int64     `json:"-"` // of a group's events
	Measure   int64     `json:"-"`
}

type answer struct {
	Items  []item `json:"items"`
	Total  int64  `json:"total_in_scope"`
	Cursor string `json:"next_cursor"`
	AsOf   int64  `json:"as_of"`
	// OwnTieOrder says that ids which share a timestamp or a count are in an order of the contender's own. ClickHouse
	// sorts UUIDs by their second half first, and to make it do otherwise would slow it.
	OwnTieOrder bool `json:"-"`
	// Heavy says that the page may have stopped short of its limit, as another event might not have fitted.
	Heavy bool `json:"-"`
	// Body is all of an answer that is evidence.
	Body []byte `json:"-"`
}

// end returns the position after a page that is not empty.
func (a answer) end() *position {
	return &position{Cursor: a.Cursor, Last: a.Items[len(a.Items)-1]}
}

// ask runs q once, untimed.
func ask(ctx context.Context, c contender, q query) (answer, error) {
	do, err := c.read(q)
	if err != nil {
		return answer{}, err
	}
	return do(ctx, true)
}

// countFrom returns how many of c's events are dated from or later.
func countFrom(ctx context.Context, c contender, from time.Time) (int64, error) {
	got, err := ask(ctx, c, query{From: from, Total: true})
	return got.Total, err
}

// stamp prints a time as every contender reads it.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }
