// Package write stores a caller's events, and keeps its repeats of an id from showing restricted values.
package write

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/duplicate"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
)

// maxExcess bounds how much larger than a request's events the stored ones that it has decrypted may be.
// Past it they count as conflicts, at which the store stops fetching them.
const maxExcess = 8 << 20

// Append takes over events that have passed the gate, and stores all of them or none. It also returns the ids of the
// duplicates whose restricted values were not compared.
func Append(ctx context.Context, st *store.Store, p *auth.Principal, log store.LogID, events []event.Event) (receipt store.Receipt, notCompared []uuid.UUID, err error) {
	batch := ingest.Prepare(p.TenantKey, events)
	check := duplicate.NewCheck(events, slices.Contains(p.Permissions(), auth.Restricted))
	isOwn, excess := ownCopies(events), 0
	batch.Same = func(sent, other *event.Event) bool {
		likeness, own := duplicate.Different, isOwn(other)
		if !own {
			excess += max(duplicate.RoughSize(other)-duplicate.RoughSize(sent), 0)
		}
		if own || excess <= maxExcess {
			likeness = duplicate.Compare(sent, other)
		}
		return check.Same(sent.ID, likeness, own)
	}
	notCompared, err = check.Run(func() (err error) {
		excess = 0
		receipt, err = st.Append(ctx, log, batch)
		return err
	}, func(g duplicate.Guesses) (ruling duplicate.Ruling, err error) {
		err = st.Transact(ctx, func(tx pgx.Tx) (err error) {
			if ruling, err = rule(ctx, tx, p, log, g); err != nil {
				return err
			}
			return record(ctx, tx, st, p, ruling)
		})
		return ruling, err
	})
	return receipt, notCompared, err
}

// ownCopies returns a test for whether an event is one of a request's, and neither stored nor from another
// request in the same commit. Their salts tell them apart, if they have anything to hide.
func ownCopies(events []event.Event) func(*event.Event) bool {
	var salts map[string]bool
	return func(e *event.Event) bool {
		if e.Seq != 0 {
			return false
		}
		if salts == nil {
			salts = map[string]bool{}
			for i := range events {
				salts[string(events[i].Salt)] = true
			}
		}
		return salts[string(e.Salt)]
	}
}

// rule decides on guesses, and saves their counts. Right guesses wait for the lock too, or they would overtake the
// wrong ones that were sent with them.
func rule(ctx context.Context, tx pgx.Tx, p *auth.Principal, log store.LogID, g duplicate.Guesses) (duplicate.Ruling, error) {
	ruling, err := g.Rule(p.Party.Type+" "+p.Party.ID, time.Now(), func(counters []string) (counts map[string]int, err error) {
		if _, err = tx.Exec(ctx, pg.Mismatches.Alone(), int32(log)); err == nil {
			err = tx.QueryRow(ctx, `SELECT coalesce(json_object_agg(counter, n), '{}') FROM mismatches WHERE log = $1 AND counter = ANY($2)`,
				int32(log), counters).Scan(&counts)
		}
		return counts, err
	})
	if err != nil || len(ruling.Counts) == 0 {
		return ruling, err
	}
	var batch pgx.Batch
	for counter, n := range ruling.Counts {
		batch.Queue(`INSERT INTO mismatches (log, counter, n) VALUES ($1, $2, $3) ON CONFLICT (log, counter) DO UPDATE SET n = excluded.n`, int32(log), counter, n)
	}
	return ruling, tx.SendBatch(ctx, &batch).Close()
}

// record puts a ruling in the system log. Which of the guesses that were not compared were wrong is itself
// restricted, and they are recorded even if none was: a key with admin could otherwise read its answer there.
func record(ctx context.Context, tx pgx.Tx, st *store.Store, p *auth.Principal, r duplicate.Ruling) error {
	type ids = map[string][]uuid.UUID
	var records []ingest.Record
	if r.Told != nil {
		records = append(records, ingest.Record{Activity: "restricted_mismatch", Actor: p.Party, Context: ids{"ids": r.Told}})
	}
	if r.NotCompared != nil {
		records = append(records, ingest.Record{Activity: "restricted_not_compared", Actor: p.Party, Context: ids{"ids": r.NotCompared}, Raw: ids{"mismatched": r.Untold}})
	}
	for _, entry := range records {
		batch, err := ingest.System(p.TenantKey, entry)
		if err == nil {
			_, err = st.AppendIn(ctx, tx, p.SystemLog(), batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
