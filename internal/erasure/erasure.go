// Package erasure destroys the restricted values of an actor or an entity.
//
// An erasure is on record, in the system log, before it changes a row. It then walks its subject's events up
// to the log's head at that time. Each step is one transaction under the lock of the holds: it overwrites a
// batch of rows, destroys the report results that have them, and moves the walk's place. So a crash loses a
// step and no more, and a hold protects every event that is whole when it is placed. A row keeps the salted
// hash of its values and loses the salt, so its leaf stays as it was and no guess at them can be tested.
//
// The release of a hold that kept events from an erasure puts that back to its start.
package erasure

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/store"
)

// A Service is safe for concurrent use.
type Service struct {
	Store     *store.Store
	Auth      *auth.Service
	Retention *retention.Service
	Reports   *report.Service
}

// The statuses of an erasure. None fails for good: a step that fails is tried again.
const (
	Running   = "running"
	Succeeded = "succeeded"
)

// An Erasure is of the events up to AsOf that have its subject.
type Erasure struct {
	ID     uuid.UUID `json:"id"`
	Status string    `json:"status"`
	Subject
	AsOf int64 `json:"as_of"`
	Counts
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitzero"`

	log    store.LogID
	number int64
	last   *keyset.Key // of the events that it has dealt with
}

// Counts are of the events that have, or had, restricted values.
type Counts struct {
	Erased        int64            `json:"erased"`
	AlreadyErased int64            `json:"already_erased"`
	Held          int64            `json:"held"`
	HeldBy        map[string]int64 `json:"held_by"` // by the id of the hold
}

const (
	statusSQL = `CASE WHEN finished_at IS NULL THEN '` + Running + `' ELSE '` + Succeeded + `' END`
	columns   = `id, ` + statusSQL + `, actor_id, entity_type, entity_id, as_of, erased, already_erased, held, held_by,
		created_at, finished_at, log, number, last_ts, last_id`
)

func scan(row pgx.Row) (x Erasure, err error) {
	var actorID, entityType, entityID []byte
	var lastTime *int64
	var lastID uuid.NullUUID
	err = row.Scan(&x.ID, &x.Status, &actorID, &entityType, &entityID, &x.AsOf, &x.Erased, &x.AlreadyErased, &x.Held, &x.HeldBy,
		&x.CreatedAt, &x.FinishedAt, &x.log, &x.number, &lastTime, &lastID)
	x.Subject, x.CreatedAt = Subject{part(actorID), part(entityType), part(entityID)}, x.CreatedAt.UTC()
	if x.FinishedAt != nil {
		x.FinishedAt = new(x.FinishedAt.UTC())
	}
	if lastTime != nil {
		x.last = &keyset.Key{Timestamp: event.Micros(*lastTime), ID: lastID.UUID}
	}
	return x, err
}

// headStart is how long a request works on its own erasure, so that most are answered when they have finished.
const headStart = time.Second

// Start records an erasure, which from then on no failure stops.
func (s *Service) Start(ctx context.Context, p *auth.Principal, of Subject) (x Erasure, err error) {
	if err := p.Administer("erasing"); err != nil {
		return x, err
	}
	if _, err := of.filters(); err != nil {
		return x, err
	}
	id, log := uuid.New(), p.EventsLog()
	err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
		record := struct {
			Subject
			AsOf int64 `json:"as_of"`
		}{Subject: of}
		if err := tx.QueryRow(ctx, `SELECT head FROM logs WHERE id = $1`, log).Scan(&record.AsOf); err != nil {
			return err
		}
		number, err := s.Auth.Record(ctx, tx, p, "erasure_requested", thing(id), record)
		if err != nil {
			return err
		}
		x, err = scan(tx.QueryRow(ctx, `INSERT INTO erasures (log, id, number, actor_id, entity_type, entity_id, as_of)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING `+columns,
			log, id, number, column(of.ActorID), column(of.EntityType), column(of.EntityID), record.AsOf))
		return err
	})
	for began := time.Now(); err == nil && x.Status == Running && time.Since(began) < headStart; {
		next, err := s.step(ctx, x)
		if err != nil { // the background job meets it too, and reports it
			break
		}
		x = next
	}
	return x, err
}

func thing(id uuid.UUID) *ingest.Thing { return &ingest.Thing{Type: "erasure", ID: id.String()} }

// Get returns one of the erasures of p's tenant.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id uuid.UUID) (Erasure, error) {
	if err := p.Administer("reading erasures"); err != nil {
		return Erasure{}, err
	}
	x, err := scan(s.Store.Pool().QueryRow(ctx, `SELECT `+columns+` FROM erasures WHERE log = $1 AND id = $2`, p.EventsLog(), id))
	if errors.Is(err, pgx.ErrNoRows) {
		return x, problem.New(problem.NotFound, "there is no erasure %v", id)
	}
	return x, err
}

var erasures = listing.List[Erasure]{
	Select: columns, From: `erasures WHERE log = $1`, Number: `number`, Scan: scan,
	Filters: map[string]listing.Filter{
		"actor_id": {Bytes: `actor_id`}, "entity_type": {Bytes: `entity_type`}, "entity_id": {Bytes: `entity_id`},
		"status": {Text: statusSQL, Choices: []string{Running, Succeeded}, Changes: true},
	},
}

// List returns a page of the erasures of p's tenant.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer("reading erasures"); err != nil {
		return listing.Page{}, err
	}
	return erasures.Page(ctx, s.Store, p, rawQuery, p.EventsLog())
}

// Backlog returns how many erasures have not finished, in all tenants, and when the oldest began.
func (s *Service) Backlog(ctx context.Context) (n int64, oldest time.Time, err error) {
	var began pgtype.Timestamptz
	err = s.Store.Pool().QueryRow(ctx, `SELECT count(*), min(created_at) FROM erasures WHERE finished_at IS NULL`).Scan(&n, &began)
	return n, began.Time, err
}
