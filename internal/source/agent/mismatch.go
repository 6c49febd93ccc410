package agent

import (
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/duplicate"
	"github.com/auditapi/auditapi/internal/event"
)

// createMismatches makes the table that counts the wrong guesses at restricted values which have been answered.
// A spool has the same format with it as without.
const createMismatches = `CREATE TABLE IF NOT EXISTS mismatches (counter text PRIMARY KEY, n integer NOT NULL) STRICT`

// rule decides on a caller's guesses, and saves their counts.
func (s *Spool) rule(ctx context.Context, caller string, g duplicate.Guesses) (ruling duplicate.Ruling, err error) {
	err = s.write(ctx, func(tx *sql.Tx) (err error) {
		ruling, err = g.Rule(caller, time.Now(), func(counters []string) (map[string]int, error) {
			wanted, _ := json.Marshal(counters)
			counts, counter, n := map[string]int{}, "", 0
			return counts, eachRow(tx, []any{&counter, &n}, func() bool { counts[counter] = n; return true },
				`SELECT counter, n FROM mismatches WHERE counter IN (SELECT value FROM json_each(?))`, string(wanted))
		})
		for counter, n := range ruling.Counts {
			if err == nil {
				_, err = tx.Exec(`REPLACE INTO mismatches VALUES (?, ?)`, counter, n)
			}
		}
		return err
	})
	if err == nil && len(ruling.Told)+len(ruling.Untold) > 0 {
		s.log.WarnContext(ctx, "events were sent again with other restricted values", "key", caller, "refused", ruling.Told, "dropped", ruling.Untold)
	}
	return ruling, err
}

// compare returns the likeness of the texts of two events.
func compare(a, b []byte) (duplicate.Likeness, error) {
	both, err := event.ParseBatch(append(append(a, '\n'), b...))
	if err != nil {
		return duplicate.Different, err
	}
	return duplicate.Compare(&both[0], &both[1]), nil
}
