package changes

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// guardSQL makes an event trigger that refuses to give a followed table both a virtual column and REPLICA
// IDENTITY FULL. It looks only at the tables that the transaction has locked, so an old fault stops no other
// change. It runs as whoever alters a table, so it is made afresh, lest it keep another owner.
const guardSQL = `
	CREATE SCHEMA IF NOT EXISTS auditapi_guard;
	DROP FUNCTION IF EXISTS auditapi_guard."SLOT"() CASCADE;
	CREATE FUNCTION auditapi_guard."SLOT"() RETURNS event_trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
	DECLARE
		broken regclass;
	BEGIN
		SELECT c.oid INTO broken FROM pg_publication_tables t
		JOIN pg_namespace n ON n.nspname = t.schemaname JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, t.tablename)
		WHERE pubname = 'SLOT' AND relreplident = 'f' AND relpersistence = 'p' AND ` + hasVirtualSQL + `
			AND c.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock');
		IF FOUND THEN
			RAISE 'updates and deletes of % would fail: auditapi follows it, and a virtual generated column cannot be published', broken
			USING ERRCODE = 'invalid_column_reference',
				HINT = format('Make the column STORED, or first run ALTER TABLE %s REPLICA IDENTITY DEFAULT.', broken);
		END IF;
	END $$;
	CREATE EVENT TRIGGER "SLOT" ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION auditapi_guard."SLOT"()`

const insufficientPrivilege = "42501"

// guard installs the event trigger, and reports whether it is there. Only a superuser may install one.
func (s *Source) guard(ctx context.Context, tx pgx.Tx) (guarded bool, err error) {
	err = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, strings.ReplaceAll(guardSQL, "SLOT", s.slot))
		return err
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = $1)`, s.slot).Scan(&guarded)
		return guarded, err
	}
	return err == nil, err
}
