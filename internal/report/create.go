package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

// How long a result is kept.
const (
	DefaultKeep = 30 * 24 * time.Hour
	MaxKeep     = 3650 * 24 * time.Hour
)

const maxUnfinished = 100 // runs of one tenant

// An Order asks for a run.
type Order struct {
	Request
	Keep           time.Duration
	IdempotencyKey string // or ""
}

// Create makes a run, or returns the one that p has made with the same idempotency key. A run of stats has
// succeeded when it returns.
func (s *Service) Create(ctx context.Context, p *auth.Principal, o Order) (Run, error) {
	pin, err := pinOf(p)
	if err != nil {
		return Run{}, err
	}
	c := &creation{Service: s, Order: o, by: p, id: uuid.New(), pin: pin, walk: s.walker(p, o.Request, now())}
	if c.query, err = o.parse(c.walk.at); err != nil {
		return Run{}, err
	}
	if o.IdempotencyKey != "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "{%q %q}%q%q", p.Party.Type, p.Party.ID, pin, o.IdempotencyKey))
		c.idempotency = sum[:]
	}
	id, err := c.earlier(ctx)
	if err == nil && id == uuid.Nil {
		if id, err = c.id, c.create(ctx); errors.Is(err, errRepeated) {
			id, err = c.earlier(ctx)
		}
	}
	if err != nil {
		return Run{}, err
	}
	select {
	case s.wakeUp() <- struct{}{}:
	default:
	}
	return s.Get(ctx, p, id)
}

var errRepeated = errors.New("another request with the same idempotency key came first")

type creation struct {
	*Service
	Order
	purges, erasures int64 // of the log, when the run was announced
	by               *auth.Principal
	id               uuid.UUID
	pin, idempotency []byte
	query            query
	walk             *walker
}

// earlier returns the id of the run that has the idempotency key, or uuid.Nil.
func (c *creation) earlier(ctx context.Context) (uuid.UUID, error) {
	if c.idempotency == nil {
		return uuid.Nil, nil
	}
	var state []byte
	var same bool
	r, err := scanRun(c.Store.Pool().QueryRow(ctx, `SELECT `+runColumns+`, state, keep = $3 FROM report_runs WHERE log = $1 AND idempotency = $2`,
		c.by.EventsLog(), c.idempotency, c.Keep), &state, &same)
	if errors.Is(err, pgx.ErrNoRows) {
		return uuid.Nil, nil
	} else if err != nil {
		return uuid.Nil, err
	}
	// Only the state has the restricted values of the scope, and it goes with the result.
	if x, err := unseal(c.by, r.ID[:], state); err == nil {
		same = same && alike(x.Request, c.Request)
	} else {
		q, err := c.parse(r.CreatedAt)
		same = same && err == nil && alike(r.Request, c.redacted(q))
	}
	if !same {
		return uuid.Nil, problem.New(problem.Conflict, "Idempotency-Key is that of another request, which made run %v; give each run a key of its own", r.ID)
	}
	return r.ID, nil
}

func alike(a, b Request) bool {
	return a.Resource == b.Resource && a.Format == b.Format && a.Scope.Encode() == b.Scope.Encode() && slices.Equal(a.Fields, b.Fields)
}

// redacted returns r as it is shown, stored in clear and recorded.
func (r Request) redacted(q query) Request {
	r.Scope = q.Redacted(r.Scope)
	return r
}

func (c *creation) create(ctx context.Context) (err error) {
	defer func() {
		if err != nil { // If this fails too, the announcement lapses.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_, _ = c.Store.Pool().Exec(ctx, withdraw, c.by.EventsLog(), c.id)
		}
	}()
	if err := c.Store.Transact(ctx, func(tx pgx.Tx) error { return c.announce(ctx, tx) }); err != nil {
		return err
	}
	defer c.keepAnnounced(ctx)()
	x, err := c.begin(ctx, c.walk)
	if err != nil {
		return err
	}
	var pieces []piece
	if c.AtOnce() {
		if pieces, err = c.whole(ctx, x); err != nil {
			return err
		}
	}
	return c.Store.Transact(ctx, func(tx pgx.Tx) error { return c.insert(ctx, tx, x, pieces) })
}

// whole finishes an extract whose rows are all at hand.
func (c *creation) whole(ctx context.Context, x *extract) ([]piece, error) {
	body, err := c.walk.next(ctx, x.Place)
	if err == nil {
		err = x.absorb(body)
	}
	if err != nil {
		return nil, err
	}
	var indexes [][]byte
	if body.Index != nil {
		indexes = append(indexes, body.Index)
	}
	tail, err := x.finish(indexes)
	return []piece{body, tail}, err
}

func (c *creation) insert(ctx context.Context, tx pgx.Tx, x *extract, pieces []piece) error {
	log := c.by.EventsLog()
	about := summary{Request: c.redacted(c.query), AsOf: x.AsOf, Fingerprint: x.Fingerprint, Purged: x.Purged, Unjudged: x.Unjudged, RowsTotal: x.Total}
	text, err := json.Marshal(about)
	maker, makerErr := json.Marshal(c.by.Party)
	state, stateErr := x.seal(c.by, c.id[:])
	if err = cmp.Or(err, makerErr, stateErr, c.confirm(ctx, tx)); err != nil {
		return err
	}
	// This may wait for the run that has the key, and that for the system log, so the record comes after it.
	tag, err := tx.Exec(ctx, `
		INSERT INTO report_runs (log, id, idempotency, maker, pin, needs, summary, state, keep, created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now()) ON CONFLICT (log, idempotency) DO NOTHING`,
		log, c.id, c.idempotency, maker, c.pin, c.query.needs(), text, state, c.Keep, x.At)
	if err == nil && tag.RowsAffected() == 0 {
		return errRepeated
	} else if err == nil {
		_, err = tx.Exec(ctx, withdraw, log, c.id)
	}
	result := resultOf(c.by, c.id)
	for _, p := range pieces {
		err = cmp.Or(err, result.put(ctx, tx, p))
	}
	if err != nil {
		return err
	}
	number, err := c.Auth.RecordUnlessRevoked(ctx, tx, c.by, "report_run_created", resource(c.id), about)
	if err != nil {
		return err
	}
	if _, err = tx.Exec(ctx, `UPDATE report_runs SET number = $3 WHERE log = $1 AND id = $2`, log, c.id, number); err != nil || pieces == nil {
		return err
	}
	return c.succeed(ctx, tx, c.by, c.id, x)
}
