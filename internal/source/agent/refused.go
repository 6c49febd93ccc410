package agent

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/google/uuid"
)

// A Refused event is one that is set aside because it cannot be stored.
type Refused struct {
	ID     uuid.UUID `json:"id"`
	Code   string    `json:"code"`
	Detail string    `json:"detail"`
	// Text is the event's JSON. It is nil unless the folder is unlocked, and if the event is damaged.
	Text []byte `json:"-"`
	// Number is for [Folder.Release].
	Number int64 `json:"-"`
}

// EachRefused calls do with each refused event, oldest first, until it fails.
func (f *Folder) EachRefused(ctx context.Context, do func(Refused) error) error {
	return f.read(ctx, func(tx *sql.Tx) error {
		var r Refused
		var id, sealed sql.RawBytes
		var failure error
		err := eachRow(tx, []any{&r.Number, &id, &sealed, &r.Code, &r.Detail}, func() bool {
			if copy(r.ID[:], id); f.key != nil {
				_, r.Text = f.open(id, sealed)
			}
			failure = do(r)
			return failure == nil
		}, `SELECT n, id, sealed, code, detail FROM refusals CROSS JOIN events USING (n) ORDER BY n`)
		return errors.Join(failure, err)
	})
}

// Release forgets refused events, once an operator has them elsewhere. If they come again, they are new.
func (f *Folder) Release(ctx context.Context, numbers []int64) error {
	for some := range slices.Chunk(numbers, 1000) { // a running agent's writes go in between
		err := f.write(ctx, func(tx *sql.Tx) (err error) {
			for i := 0; i < len(some) && err == nil; i++ {
				_, err = tx.Exec(`UPDATE events SET id = NULL, sealed = substr(sealed, 1, ?2) WHERE n = ?1;
					DELETE FROM refusals WHERE n = ?1`, some[i], nonceSize)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
