package changes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A Fault is a table whose changes are being missed, or that being followed has made unwritable.
type Fault struct {
	OID, Version  uint32 // of its row in pg_class
	Schema, Table string
	Name          string // as SQL spells it
	Unwritable    bool
	Cause         string
	Mend          string // a statement or a command
}

func (f Fault) String() string {
	if f.Unwritable {
		return fmt.Sprintf("updates and deletes of %s fail while it is published, as %s; run %s", f.Name, f.Cause, f.Mend)
	}
	return fmt.Sprintf("%s is not followed, as %s; run %s", f.Name, f.Cause, f.Mend)
}

// hasVirtualSQL says that the table c has a virtual generated column. PostgreSQL cannot publish one, and refuses
// to update a published table whose replica identity, if that is FULL, includes it.
const hasVirtualSQL = `EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v' AND NOT attisdropped)`

// publishGenerated is needed from PostgreSQL 18 on, for the same reason, by a table with a stored one.
const publishGenerated = `publish_generated_columns = stored`

// lacksGeneratedSQL says that the publication p could have that option, and does not.
const lacksGeneratedSQL = `coalesce(to_jsonb(p)->>'pubgencols' = 'n', false)`

// faultsSQL reads only the catalog, since the consumer may have no right to the tables.
const faultsSQL = `
	WITH RECURSIVE publication AS (
		SELECT oid, ` + lacksGeneratedSQL + ` AS lacks_generated FROM pg_publication p WHERE pubname = $1
	), named AS (
		SELECT prrelid AS oid FROM pg_publication_rel WHERE prpubid = (SELECT oid FROM publication)
	), family AS (
		SELECT oid, true AS published FROM named
		UNION SELECT c.oid, c.relispartition AND published OR c.oid IN (SELECT oid FROM named)
		FROM family JOIN pg_inherits ON inhparent = family.oid JOIN pg_class c ON c.oid = inhrelid WHERE relpersistence <> 't'
	), tables AS (
		SELECT c.oid, c.oid::regclass::text AS name, relkind, relpersistence, relreplident, published,
			published AND relkind = 'r' AND relpersistence = 'p' AS followed, ` + hasVirtualSQL + ` AS has_virtual,
			EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid) AS has_key,
			(SELECT indkey::smallint[] FROM pg_index WHERE indrelid = c.oid AND indimmediate AND indisvalid
				AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)) AS identity
		FROM family JOIN pg_class c USING (oid)
	), faults (oid, unwritable, cause, mend) AS (
		SELECT oid, true, 'its replica identity is FULL and it has a virtual generated column',
			format(CASE WHEN has_key THEN 'ALTER TABLE %s REPLICA IDENTITY DEFAULT' ELSE 'ALTER TABLE %s ADD PRIMARY KEY (…), REPLICA IDENTITY DEFAULT' END, name)
		FROM tables WHERE followed AND relreplident = 'f' AND has_virtual
	UNION ALL
		SELECT oid, true, 'it has no replica identity', format(CASE WHEN has_key THEN 'ALTER TABLE %s REPLICA IDENTITY DEFAULT'
			WHEN has_virtual THEN 'ALTER TABLE %s ADD PRIMARY KEY (…), REPLICA IDENTITY DEFAULT' ELSE 'ALTER TABLE %s REPLICA IDENTITY FULL' END, name)
		FROM tables WHERE followed AND relreplident <> 'f' AND identity IS NULL
	UNION ALL
		SELECT t.oid, true, 'its replica identity has a generated column that is not published', format('ALTER PUBLICATION %I SET (` + publishGenerated + `)', $1)
		FROM tables t, publication WHERE followed AND lacks_generated AND EXISTS (SELECT FROM pg_attribute
			WHERE attrelid = t.oid AND attgenerated = 's' AND NOT attisdropped AND (relreplident = 'f' OR attnum = ANY (identity)))
	UNION ALL
		SELECT oid, false, 'it is unlogged', format('ALTER TABLE %s SET LOGGED', name) FROM tables WHERE relkind = 'r' AND relpersistence = 'u'
	UNION ALL
		SELECT oid, false, 'it is a foreign table', 'auditapi consume postgres on the database that has its rows' FROM tables WHERE relkind = 'f'
	UNION ALL
		SELECT oid, false, 'it inherits from a followed table, and is not published with it', NULL FROM tables WHERE relkind = 'r' AND NOT published
	UNION ALL
		SELECT c.oid, false, 'it has been made again, renamed or taken out of the publication', NULL
		FROM publication p, string_to_table(obj_description(p.oid, 'pg_publication'), chr(10)) AS remembered,
			pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND remembered = format('%I.%I', nspname, relname) AND c.oid NOT IN (SELECT oid FROM family)
	)
	SELECT c.oid, c.xmin::text::oid, nspname, relname, c.oid::regclass::text, unwritable, cause, coalesce(mend, '')
	FROM faults JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace ORDER BY NOT unwritable, 5, cause`

// faultsOf returns the faults of a publication's tables, the unwritable ones first.
func faultsOf(ctx context.Context, db querier, slot string) ([]Fault, error) {
	rows, _ := db.Query(ctx, faultsSQL, slot)
	faults, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Fault])
	for i := range faults {
		if faults[i].Mend == "" {
			faults[i].Mend = setupCommand(slot, faults[i].Name)
		}
	}
	return faults, err
}

var plainWord = regexp.MustCompile(`^[\w.]+$`)

// setupCommand returns the shell's command that adds a table.
func setupCommand(slot, table string) string {
	if !plainWord.MatchString(table) {
		table = `'` + strings.ReplaceAll(table, `'`, `'\''`) + `'`
	}
	if slot != DefaultSlot {
		table += " --slot " + slot
	}
	return "auditapi consume postgres setup " + table
}

// unwritable returns the faults that stop the application, as one error.
func unwritable(faults []Fault) (err error) {
	for _, f := range faults {
		if f.Unwritable {
			err = errors.Join(err, errors.New(f.String()))
		}
	}
	return err
}
