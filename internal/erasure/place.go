package erasure

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
)

// A place is how far an erasure has come. It goes through the log and then the archive's files, first for its
// subject and then for each alias.
type place struct {
	Alias    int      `json:"alias,omitzero"` // 0 for the subject itself, and n for its nth alias
	InFiles  bool     `json:"in_files,omitzero"`
	LastFile string   `json:"last_file,omitzero"`
	Skipped  []string `json:"skipped,omitempty"` // files up to LastFile that it could not read
	Rekeyed  bool     `json:"rekeyed,omitzero"`  // it has seen the subject take or leave its id
}

const inFilesSQL = `place ? 'in_files'`

// errStale means that another server has been quicker, or that a hold has been placed or released.
var errStale = errors.New("the erasure has changed")

// update locks x's row, applies change and saves the result in x. It fails with errStale if the row has moved on
// since x was read.
func update(ctx context.Context, tx pgx.Tx, x *Erasure, change func(*Erasure) error) error {
	now, err := scan(tx.QueryRow(ctx, `SELECT `+columns+` FROM erasures WHERE log = $1 AND id = $2 FOR UPDATE`, x.log, x.ID))
	if err != nil {
		return err
	} else if now.Status != Running || !reflect.DeepEqual(now.place, x.place) || now.last != x.last {
		return errStale
	}
	if err := change(&now); err != nil {
		return err
	}
	place, _ := json.Marshal(now.place) // Neither can fail.
	aliases, _ := json.Marshal(now.aliases)
	saved, err := scan(tx.QueryRow(ctx, `UPDATE erasures SET last_seq = $3, erased = $4, already_erased = $5, held = $6, held_by = $7,
		finished_at = $8, place = $9::text::jsonb, aliases = $10, waiting_for = $11 WHERE log = $1 AND id = $2 RETURNING `+columns,
		x.log, x.ID, now.last, now.Erased, now.AlreadyErased, now.Held, now.HeldBy, now.FinishedAt, string(place), aliases, []byte(now.WaitingFor)))
	if err == nil {
		*x = saved
	}
	return err
}

// An outcome is the record of an erasure's end.
type outcome struct {
	Counts
	FilesWrittenOff int `json:"files_written_off,omitzero"` // which it could not look into
}

// conclude takes an erasure that has been through the log and the files on to its next alias, or finishes it.
func (s *Service) conclude(ctx context.Context, p *auth.Principal, x *Erasure) (err error) {
	if err := s.Archive.RefuseStrangers(ctx, p); err != nil {
		return err
	}
	lost, err := s.Archive.WrittenOff(ctx, p)
	if err != nil {
		return err
	}
	var found []alias
	if x.place.Rekeyed && len(x.aliases) == 0 {
		if found, err = s.findAliases(ctx, p, x); err != nil {
			return err
		}
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		return update(ctx, tx, x, func(x *Erasure) error {
			for _, a := range found {
				if _, err := s.Auth.Record(ctx, tx, p, "erasure_requested", resource(x.ID), request{x.under(a.ID), x.AsOf}); err != nil {
					return err
				}
			}
			if x.aliases, x.WaitingFor = append(x.aliases, found...), ""; x.place.Alias < len(x.aliases) {
				x.place, x.last = place{Alias: x.place.Alias + 1}, 0
				return nil
			}
			x.FinishedAt = new(time.Now())
			_, err := s.Auth.Record(ctx, tx, p, "erasure_finished", resource(x.ID), outcome{x.Counts, lost})
			return err
		})
	})
}

// running returns the unfinished erasures that meet the SQL condition rest. distinct is empty or a DISTINCT ON
// clause.
func (s *Service) running(ctx context.Context, distinct, rest string, args ...any) ([]*Erasure, error) {
	rows, _ := s.Store.Pool().Query(ctx, `SELECT `+distinct+` `+columns+` FROM erasures WHERE finished_at IS NULL AND `+rest+` ORDER BY log, number`, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Erasure, error) {
		x, err := scan(row)
		return &x, err
	})
}

const oldestOfEachLog = `DISTINCT ON (log)`
