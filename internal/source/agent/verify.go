package agent

import (
	"context"
	"database/sql"
	"fmt"
)

// maxFaults bounds the faults that a verdict spells out.
const maxFaults = 100

// A Verdict is what [Folder.Verify] found.
type Verdict struct {
	Events int64    `json:"events"`
	Faults int64    `json:"faults"`
	First  []string `json:"first_faults"`
}

func (v *Verdict) fault(format string, args ...any) {
	if v.Faults++; v.Faults <= maxFaults {
		v.First = append(v.First, fmt.Sprintf(format, args...))
	}
}

// Verify checks, in one snapshot, that the file is sound, that each event which has not expired is there,
// and that each is as it was sealed. The folder must be unlocked.
func (f *Folder) Verify(ctx context.Context) (v Verdict, err error) {
	err = f.read(ctx, func(tx *sql.Tx) error {
		var finding string
		err := eachRow(tx, []any{&finding}, func() bool {
			if finding != "ok" {
				v.fault("the file is damaged: %s", finding)
			}
			return true
		}, `PRAGMA integrity_check`)
		if err != nil {
			return err
		}
		var n int64
		err = eachRow(tx, []any{&n}, func() bool {
			v.fault("event number %d, which was set aside, is missing", n)
			return true
		}, `SELECT n FROM refusals WHERE n NOT IN (SELECT n FROM events)`)
		if err != nil {
			return err
		}
		return f.verifyEvents(tx, &v)
	})
	if err != nil {
		err = fmt.Errorf("the spool cannot be read whole: %w", err)
	}
	return v, err
}

func (f *Folder) verifyEvents(tx *sql.Tx, v *Verdict) error {
	var last, head, n int64
	if err := tx.QueryRow(`SELECT expired, head FROM spool`).Scan(&last, &head); err != nil {
		return err
	}
	reach := func(n int64) {
		if n > last+1 {
			v.fault("the events numbered %d to %d are missing", last+1, n-1)
		}
		last = max(last, n)
	}
	var storedID, sealed sql.RawBytes
	err := eachRow(tx, []any{&n, &storedID, &sealed}, func() bool {
		if reach(n); storedID == nil && len(sealed) == nonceSize { // it was released
			return true
		}
		v.Events++
		if id, text := f.open(storedID, sealed); text == nil {
			v.fault("event %v, number %d, does not decrypt", id, n)
		} else if n > head {
			v.fault("event %v has number %d, beyond the spool's last, %d", id, n, head)
		}
		return true
	}, `SELECT n, id, sealed FROM events ORDER BY n`)
	if err == nil {
		reach(head + 1)
	}
	return err
}
