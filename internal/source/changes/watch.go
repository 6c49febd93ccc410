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

// watch gives notice of each table that has a remembered name, and is not published. Since it waits only so
// long, it also ends a session whose database has vanished.
func (s *stream) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, feed.RetryBudget)
	defer cancel()
	s.watchedAt = time.Now()
	rows, _ := s.catalog.Query(ctx, `
		SELECT c.oid, nspname, relname
		FROM pg_publication p, string_to_table(obj_description(p.oid, 'pg_publication'), chr(10)) AS remembered,
			pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE pubname = $1 AND relkind IN ('r', 'p') AND remembered = format('%I.%I', nspname, relname)
			AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = c.oid)`, s.slot)
	strays, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		OID          uint32
		Schema, Name string
	}])
	if err != nil {
		return classify(err)
	}
	for _, t := range strays {
		if s.strays[t.OID] {
			continue
		}
		s.strays[t.OID] = true
		name := qualified(t.Schema, t.Name)
		s.feed.Log.ErrorContext(ctx, "a table is no longer followed; name it to auditapi consume postgres setup", "table", name)
		e := feed.Notice("table_unfollowed", fmt.Sprint(s.system.SystemID, " ", s.system.DBName, " ", s.slot, " ", t.OID), time.Now())
		e.Set(event.EntityType, name)
		if err := s.feed.Put(e); err != nil {
			return err
		}
	}
	return nil
}
