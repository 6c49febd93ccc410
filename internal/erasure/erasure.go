// Package erasure destroys the restricted values of an actor or an entity.
//
// An erasure is on record, in the system log, before it changes an event. It then walks its subject's events up
// to the log's head at that time. Each step is one transaction under the lock of the holds: it rewrites a
// batch of events, destroys the report results that have them, and moves the walk's place. So a crash loses a
// step and no more, and a hold protects every event that is whole when it is placed. An event keeps the salted
// hash of its values and loses the salt, so its leaf stays as it was and no guess at them can be tested.
//
// Then it goes through the archive's files, and has those rewritten that have such values. If the subject is a row
// whose key has changed, it does both again for each of the other keys.
//
// The release of a hold that kept events from an erasure puts that back to its start.
package erasure

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store     *store.Store
	Auth      *auth.Service
	Archive   *archive.Service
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
	OtherEntityIDs     []string `json:"other_entity_ids,omitempty"` // the first maxOtherIDs
	OtherEntityIDCount int      `json:"other_entity_id_count,omitzero"`
	AsOf               int64    `json:"as_of"`
	Counts
	WaitingFor string     `json:"waiting_for,omitzero"` // names an archive file that it cannot reach
	CreatedBy  string     `json:"created_by,omitzero"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitzero"`

	log     store.LogID
	number  int64
	aliases []alias
	place   place
	last    int64 // the seq up to which it has dealt with the log
}

// A request is the record of an erasure, or of one of its aliases.
type request struct {
	Subject
	AsOf int64 `json:"as_of"`
}

const (
	statusSQL = `CASE WHEN finished_at IS NULL THEN '` + Running + `' ELSE '` + Succeeded + `' END`
	columns   = `id, ` + statusSQL + `, actor_id, entity_type, entity_id, as_of, erased, already_erased, held, held_by,
		coalesce(created_by, ''), created_at, finished_at, log, number, last_seq, place::text, aliases, waiting_for`
)

func scan(row pgx.Row) (x Erasure, err error) {
	var actorID, entityType, entityID, place, aliases, waitingFor []byte
	err = row.Scan(&x.ID, &x.Status, &actorID, &entityType, &entityID, &x.AsOf, &x.Erased, &x.AlreadyErased, &x.Held, &x.HeldBy,
		&x.CreatedBy, &x.CreatedAt, &x.FinishedAt, &x.log, &x.number, &x.last, &place, &aliases, &waitingFor)
	if err == nil {
		err = errors.Join(json.Unmarshal(place, &x.place), json.Unmarshal(aliases, &x.aliases))
	}
	x.OtherEntityIDs, x.OtherEntityIDCount = otherIDs(x.aliases)
	x.WaitingFor = string(waitingFor)
	x.Subject, x.CreatedAt = Subject{part(actorID), part(entityType), part(entityID)}, x.CreatedAt.UTC()
	if x.FinishedAt != nil {
		x.FinishedAt = new(x.FinishedAt.UTC())
	}
	return x, err
}

// headStart is how long [Service.Start] works on the erasure itself before leaving it to the background job. Most
// erasures finish in that time, so the caller gets the final counts.
const headStart = time.Second

// Start records an erasure and begins it. Once it is recorded, the background job retries until it finishes.
func (s *Service) Start(ctx context.Context, p *auth.Principal, of Subject) (x Erasure, err error) {
	if err := mayErase(p, of); err != nil {
		return x, err
	}
	id, log := uuid.New(), p.EventsLog()
	err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
		record := request{Subject: of}
		if err := tx.QueryRow(ctx, headSQL, log).Scan(&record.AsOf); err != nil {
			return err
		}
		number, err := s.Auth.Record(ctx, tx, p, "erasure_requested", resource(id), record)
		if err != nil {
			return err
		}
		x, err = scan(tx.QueryRow(ctx, `INSERT INTO erasures (log, id, number, actor_id, entity_type, entity_id, as_of, created_by)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+columns,
			log, id, number, column(of.ActorID), column(of.EntityType), column(of.EntityID), record.AsOf, p.Party.Name()))
		return err
	})
	for began := time.Now(); err == nil && !x.place.InFiles && time.Since(began) < headStart; {
		next := x
		if s.advance(ctx, &next) != nil { // the background job will get the same error, and report it
			break
		}
		x = next
	}
	return x, err
}

const headSQL = `SELECT head FROM logs WHERE id = $1`

func mayErase(p *auth.Principal, of Subject) error {
	if err := p.Administer("erasing"); err != nil {
		return err
	}
	_, err := of.filter()
	return err
}

func resource(id uuid.UUID) *ingest.Resource {
	return &ingest.Resource{Type: "erasure", ID: id.String()}
}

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

// Backlogs returns how many erasures have not finished, and when the oldest began.
func Backlogs(ctx context.Context, db work.Querier) (work.Backlogs, error) {
	return work.QueryBacklogs(ctx, db, `SELECT log, count(*), min(created_at) FROM erasures WHERE finished_at IS NULL GROUP BY log`)
}
