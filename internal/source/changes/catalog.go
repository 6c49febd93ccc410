package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/source/feed"
)

// A Table is one whose changes are published. A partitioned table counts as its partitions.
type Table struct {
	Name string // as SQL spells it
	// Whole says that an update or a delete comes with all of the old row, and not only its key.
	Whole bool
	// Virtual and Stored say that it has generated columns of that kind.
	Virtual, Stored bool
	// Own says that it is one of auditapi's, in which each event would cause another.
	Own bool
}

// A state is what a database has of a source.
type state struct {
	logical, published, slotted bool
	foreign                     bool // the slot is another database's, or another plugin's
	invalid                     bool
	standbys                    string
	major                       int
	staysBehind                 bool // the slot is idle, and is not copied to standbys though it could be
	lacksGenerated              bool // the publication leaves out generated columns, though it could have them
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func (s *Source) inspect(ctx context.Context, conn *pgx.Conn) (st state, err error) {
	err = conn.QueryRow(ctx, `
		SELECT current_setting('wal_level') = 'logical', EXISTS (SELECT FROM pg_publication WHERE pubname = $1),
			slot_name IS NOT NULL, (database, plugin) IS DISTINCT FROM (current_database(), 'pgoutput') AND slot_name IS NOT NULL,
			coalesce(wal_status = 'lost', false), current_setting('synchronous_standby_names'), current_setting('server_version_num')::int / 10000,
			coalesce(to_jsonb(s)->>'failover' = 'false' AND NOT active, false),
			EXISTS (SELECT FROM pg_publication p WHERE pubname = $1 AND `+lacksGeneratedSQL+`)
		FROM (SELECT) AS one LEFT JOIN pg_replication_slots s ON slot_name = $1`, s.slot).
		Scan(&st.logical, &st.published, &st.slotted, &st.foreign, &st.invalid, &st.standbys, &st.major, &st.staysBehind, &st.lacksGenerated)
	return st, err
}

// lost reports whether changes were once kept for the source, and no longer are.
func (st state) lost() bool { return st.invalid || st.published != st.slotted }

// unfit returns why the database cannot be followed under a name, or nil.
func (st state) unfit(slot string) error {
	switch {
	case !st.logical:
		return errors.New("the source's wal_level is not logical: run ALTER SYSTEM SET wal_level = logical, and restart PostgreSQL")
	case st.foreign:
		return fmt.Errorf("the slot %s is for another database or another program; choose another name with --slot", slot)
	case strings.Contains(st.standbys, "*"):
		return errors.New("synchronous_standby_names has *, so the source's commits would take this consumer for a standby " +
			"and wait for it; name the standbys there")
	}
	return nil
}

func (s *Source) tables(ctx context.Context, db querier) ([]Table, error) {
	rows, _ := db.Query(ctx, `
		SELECT c.oid::regclass::text, c.relreplident = 'f', `+hasVirtualSQL+`,
			EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's' AND NOT attisdropped),
			(SELECT count(*) = 3 FROM pg_class WHERE relnamespace = c.relnamespace AND relname IN ('keyring', 'logs', 'archive_files'))
			AND (c.relname IN ('logs', 'jobs') OR 'log' = ANY (ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid)))
		FROM pg_publication_tables t
		JOIN pg_namespace n ON n.nspname = t.schemaname JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, t.tablename)
		WHERE t.pubname = $1 ORDER BY 1`, s.slot)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Table])
}

// refuseOwn fails if following the tables would never end.
func refuseOwn(tables []Table) error {
	for _, t := range tables {
		if t.Own {
			return fmt.Errorf("%s is one of auditapi's own tables, so each event would cause another; leave it out", t.Name)
		}
	}
	return nil
}

// A relation is a table as it was when a change was made.
type relation struct {
	columns   []column
	key       []int  // the columns that name a row, by name; none if the table has no key
	name      string // of the table or, for a partition, of the partitioned table
	partition string
}

type column struct {
	name     string
	member   []byte // its name in JSON, with a colon
	spelling spelling
	domain   bool
	identity bool // part of the old row, even when that is only a key
}

// describe completes what the stream says of a table, with what only the catalog knows, and only while the table exists.
func describe(ctx context.Context, catalog *pgx.Conn, m *pglogrepl.RelationMessage, domains map[uint32]spelling) (*relation, error) {
	var schema, root string
	var primary []string
	err := catalog.QueryRow(ctx, `
		SELECT coalesce(n.nspname, ''), coalesce(c.relname, ''), ARRAY(
			SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			WHERE conrelid = $1::oid AND contype = 'p')
		FROM (SELECT) AS one
		LEFT JOIN pg_class c ON c.oid = nullif(pg_partition_root($1::oid)::oid, $1::oid)
		LEFT JOIN pg_namespace n ON n.oid = c.relnamespace`, m.RelationID).Scan(&schema, &root, &primary)
	if err != nil {
		return nil, err
	}
	r := &relation{name: qualified(m.Namespace, m.RelationName)}
	if root != "" {
		r.name, r.partition = qualified(schema, root), r.name
	}
	full := m.ReplicaIdentity == 'f' // which flags every column, though the key is what is stored in clear
	for i, c := range m.Columns {
		col := column{name: c.Name, member: append(feed.Bytes(c.Name).AppendJSON(nil), ':'), identity: c.Flags&1 != 0}
		if col.spelling, col.domain = domains[c.DataType]; !col.domain {
			col.spelling = spellingOf(c.DataType)
		}
		r.columns = append(r.columns, col)
		if full && slices.Contains(primary, c.Name) || !full && r.columns[i].identity {
			r.key = append(r.key, i)
		}
	}
	if full && len(r.key) != len(primary) {
		r.key = nil
	}
	// Partitions may have their columns in different orders.
	slices.SortFunc(r.key, func(a, b int) int { return strings.Compare(r.columns[a].name, r.columns[b].name) })
	return r, nil
}

func qualified(schema, table string) string {
	if schema == "public" {
		return table
	}
	return schema + "." + table
}
