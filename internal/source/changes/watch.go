package changes

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// remember keeps the names of the published tables as the publication's comment. A publication goes by a table's
// oid, so it drops without a word one that a migration makes again or swaps for another.
func (s *Source) remember(ctx context.Context, tx pgx.Tx) error {
	var statement string
	err := tx.QueryRow(ctx, `
		SELECT format('COMMENT ON PUBLICATION %I IS %L', $1::text, string_agg(format('%I.%I', nspname, relname), chr(10)))
		FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
		JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
		WHERE pubname = $1::text`, s.slot).Scan(&statement)
	if err == nil {
		_, err = tx.Exec(ctx, statement)
	}
	return err
}

// A look for faults comes this often, or less so where that would take over a hundredth of the time.
const watchInterval = time.Second

// watch gives notice of each new fault. Since it waits only so long, it also ends a session whose database has vanished.
func (s *stream) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, feed.RetryBudget)
	defer cancel()
	began := time.Now()
	faults, err := faultsOf(ctx, s.catalog, s.slot)
	if err != nil {
		return classify(err)
	}
	s.watchAt = time.Now().Add(min(max(100*time.Since(began), watchInterval), statusInterval))
	known := s.faults
	s.faults = map[Fault]bool{}
	for _, f := range faults {
		if s.faults[f] = true; known[f] {
			continue
		}
		activity, message := "table_unfollowed", "a table is no longer followed"
		if f.Unwritable {
			activity, message = "table_unwritable", "the application's updates and deletes of a followed table fail"
		}
		s.feed.Log.ErrorContext(ctx, message, "table", f.Name, "cause", f.Cause, "mend", f.Mend)
		e := feed.Notice(activity, fmt.Sprintln(s.system.SystemID, s.system.DBName, s.slot, f.OID, f.Version, f.Cause), time.Now())
		e.Set(event.EntityType, qualified(f.Schema, f.Table))
		e.SetJSON(event.Context, map[string]any{"cause": f.Cause, "mend": f.Mend})
		if err := s.feed.Put(e); err != nil {
			return err
		}
	}
	return nil
}
