package report

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
)

const (
	// pageEvents is the most that one read fetches. It makes the cost of a round trip small, and bounds memory,
	// since the store fetches large values a few at a time.
	pageEvents = 2000
	// pieceTime ends a piece whose rows are slow to find, so that progress is saved and no request is long.
	pieceTime = 5 * time.Second
)

// A walker reads the rows of an extract on behalf of a principal.
type walker struct {
	read.Reader
	as *auth.Principal
	Request
	at time.Time

	enc      *export.Encoder
	rowBytes int          // what a row of the last page took
	buckets  gjson.Result // of stats, which come in one answer
}

func (s *Service) walker(p *auth.Principal, r Request, at time.Time) *walker {
	return &walker{Reader: read.Reader{Store: s.Store}, as: p, Request: r, at: at}
}

// begin passes a request through the gate, fixes its snapshot and counts its rows.
func (s *Service) begin(ctx context.Context, w *walker) (*extract, error) {
	q, err := w.parse(w.at)
	if err != nil {
		return nil, err
	}
	grant, err := read.Admit(w.as, q.Request)
	if err != nil {
		return nil, err
	}
	x := &extract{Request: w.Request, At: w.at}
	if w.AtOnce() {
		err = w.stats(ctx, x)
	} else {
		var counted read.Page
		counted, _, err = w.page(ctx, "", 0)
		x.AsOf, x.Fingerprint, x.Purged = counted.AsOf, counted.Fingerprint.String(), counted.Purged
		x.Total, x.Unjudged, x.First = counted.Total, counted.Unjudged, counted.NextCursor
	}
	if err != nil {
		return nil, err
	}
	if x.Purged && !q.RetainedOnly { // a page can say so beside its items, but a file goes on without its manifest
		return nil, problem.New(problem.Purged, "a purge has removed events that this scope may have had, so the file would not be whole; "+
			"narrow the scope, or say retained_only=true to get what is left")
	}
	x.rewind()
	checkpoint, err := s.Ledger.Checkpoint(ctx, w.as, grant.Log, x.AsOf)
	x.Checkpoint = string(checkpoint)
	return x, err
}

// stats reads every bucket or path, and tells x their snapshot and number.
func (w *walker) stats(ctx context.Context, x *extract) error {
	q, err := w.parse(w.at)
	if err != nil {
		return err
	}
	var text []byte
	rows := "buckets"
	if w.Resource == Changes {
		rows = "paths"
		text, err = w.ChangeStats(ctx, w.as, q.Request)
	} else {
		text, err = w.EventStats(ctx, w.as, q.Request, q.breakdown, nil)
	}
	answer := gjson.ParseBytes(text)
	w.buckets = answer.Get(rows)
	x.AsOf, x.Fingerprint, x.Purged = answer.Get("as_of").Int(), answer.Get("fingerprint").Str, answer.Get("purged").Bool()
	x.Total, x.Unjudged = w.buckets.Get("#").Int(), answer.Get("unjudged").Int()
	return err
}

// next returns the piece that starts at a place. After an error the walker is of no more use.
func (w *walker) next(ctx context.Context, from place) (piece, error) {
	if w.enc == nil {
		q, err := w.parse(w.at)
		if err != nil {
			return piece{}, err
		}
		w.enc = w.encoder(q)
		if err := admit.From(ctx).Need(admit.Answer, 2*w.enc.Room()); err != nil {
			return piece{}, err
		}
	}
	next := piece{start: from.Bytes, end: from}
	next.end.Rows += w.add(w.buckets)
	for began := time.Now(); next.end.Cursor != "" && w.enc.Room() > 0 && time.Since(began) < pieceTime; {
		limit, room := keyset.MaxLimit, w.enc.Room()
		if w.rowBytes > 0 { // a few more than are likely to fit
			limit = min(room/w.rowBytes+16, pageEvents)
		}
		//completeness:ignore no file is ended but by extract.finish, which checks its rows against the total
		page, rows, err := w.page(ctx, next.end.Cursor, limit)
		if err != nil {
			return piece{}, err
		}
		next.end.Cursor, next.end.Rows, w.rowBytes = page.NextCursor, next.end.Rows+rows, (room-w.enc.Room())/int(max(rows, 1))
	}

	var head []byte
	if from.Bytes == 0 {
		head = w.enc.Head()
	}
	var err error
	if next.Piece, err = w.enc.Cut(from.Bytes + int64(len(head))); head != nil {
		next.Data = append(head, next.Data...)
	}
	next.end.Bytes, next.end.Walked = from.Bytes+int64(len(next.Data)), next.end.Cursor == ""
	return next, err
}

// page gives the encoder up to limit rows after a cursor, and returns how many.
func (w *walker) page(ctx context.Context, cursor string, limit int) (page read.Page, rows int64, err error) {
	q, err := w.parse(w.at)
	if err != nil {
		return page, 0, err
	}
	q.Cursor, q.Limit = cursor, limit
	if w.Resource != Events {
		//completeness:ignore the cursor holds the walk to its total, and extract.finish checks that again
		page, err = w.Subjects(ctx, w.as, q.Request, nil)
		return page, w.add(gjson.Parse("[" + string(page.Items) + "]")), err
	}
	//completeness:ignore the cursor holds the walk to its total, and extract.finish checks that again
	page, err = w.Scan(ctx, w.as, q.Request, func(e *event.Event) bool {
		if w.enc.Room() <= 0 {
			return false
		}
		w.enc.Event(e)
		rows++
		return true
	})
	return page, rows, err
}

// add gives the encoder the items of an array, and returns how many.
func (w *walker) add(items gjson.Result) (rows int64) {
	for _, item := range items.ForEach {
		w.enc.Item(item.Raw)
		rows++
	}
	return rows
}
