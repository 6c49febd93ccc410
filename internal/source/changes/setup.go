package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Setup adds tables to those that are followed, makes the publication and the slot if need be, and returns all
// that are followed. It changes nothing if the application could then no longer update one of them. If the slot
// has been lost it needs acceptGap, which vouches for the slot as it then is, and has the consumer store a notice.
func (s *Source) Setup(ctx context.Context, names []string, acceptGap bool) (tables []Table, err error) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	defer func() { err = explain(err) }()
	st, err := s.inspect(ctx, conn)
	if err == nil {
		err = st.unfit(s.slot)
	}
	if err != nil {
		return nil, err
	} else if st.lost() && !acceptGap {
		return nil, s.lossError(st)
	}
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		if st.slotted && st.lost() { // It cannot read on past a time without its publication.
			if _, err := tx.Exec(ctx, `SELECT pg_drop_replication_slot($1)`, s.slot); err != nil {
				return err
			}
		}
		tables, err = s.publish(ctx, tx, st, names)
		return err
	})
	if err != nil {
		return nil, err
	}
	slot := `pg_create_logical_replication_slot($1::text, 'pgoutput')`
	if st.slotted && !st.lost() {
		slot = `(SELECT confirmed_flush_lsn AS lsn FROM pg_replication_slots WHERE slot_name = $1::text) AS slot`
	}
	switch {
	case !st.slotted && !st.published:
		if _, err = conn.Exec(ctx, vouchFor(slot), s.slot); err != nil {
			err = errors.Join(err, s.unpublish(context.WithoutCancel(ctx)))
		}
	case acceptGap: // One transaction, so that there is no voucher without the notice.
		_, err = conn.Exec(ctx, `SELECT pg_logical_emit_message(true, $2, $1::text), vouched FROM (`+vouchFor(slot)+`) AS vouched`, s.slot, gapPrefix)
	}
	return tables, err
}

// unpublish undoes a first setup, which would otherwise look like one whose slot was lost.
func (s *Source) unpublish(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.config) // An interrupt has closed the other.
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `DROP PUBLICATION "`+s.slot+`"`)
	return errors.Join(err, conn.Close(ctx))
}

func (s *Source) lossError(st state) error {
	cause := "the slot %s is gone"
	if st.invalid {
		cause = "PostgreSQL has invalidated the slot %s"
	} else if st.slotted {
		cause = "the publication %s is gone"
	}
	return gapError(fmt.Sprintf(cause, s.slot))
}

// publish leaves publish_via_partition_root off. With it, a TRUNCATE of one partition would go unpublished, and
// an old row would be marked as whole or not by the root's replica identity, and not by its partition's.
func (s *Source) publish(ctx context.Context, tx pgx.Tx, st state, names []string) ([]Table, error) {
	if !st.published {
		// Where it may be asked for, it must be: a whole old row includes them.
		var options string
		err := tx.QueryRow(ctx, `SELECT CASE WHEN current_setting('server_version_num')::int >= 180000
			THEN 'WITH (publish_generated_columns = stored)' ELSE '' END`).Scan(&options)
		if err != nil {
			return nil, err
		}
		if _, err := tx.Exec(ctx, `CREATE PUBLICATION "`+s.slot+`" `+options); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if err := s.add(ctx, tx, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	tables, err := s.tables(ctx, tx)
	if err != nil {
		return nil, err
	} else if len(tables) == 0 {
		return nil, errors.New("name the tables to follow; a partitioned one needs a partition")
	} else if err := refuseOwn(tables); err != nil {
		return nil, err
	}
	for _, t := range tables {
		// PostgreSQL makes the same check as for the application's own statements, and runs nothing.
		if _, err := tx.Exec(ctx, `EXPLAIN DELETE FROM ONLY `+t.Name+` WHERE false`); err != nil {
			return nil, fmt.Errorf("nothing is changed, as updates and deletes of %s would fail; give it a primary key, "+
				"or run ALTER TABLE %[1]s REPLICA IDENTITY FULL: %w", t.Name, err)
		}
	}
	return tables, s.remember(ctx, tx)
}

func (s *Source) add(ctx context.Context, tx pgx.Tx, name string) error {
	var quoted string
	var added, keyless bool
	err := tx.QueryRow(ctx, `
		SELECT c.oid::regclass::text,
			EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = $2 AND prrelid = c.oid),
			relkind = 'p' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate)
		FROM pg_class c WHERE c.oid = $1::text::regclass`, name, s.slot).Scan(&quoted, &added, &keyless)
	switch {
	case err != nil || added:
		return err
	case keyless:
		return errors.New("it is partitioned and has no primary key, so updates and deletes would fail in each new partition; " +
			"give it one, or name its partitions")
	}
	_, err = tx.Exec(ctx, `ALTER PUBLICATION "`+s.slot+`" ADD TABLE `+quoted)
	return err
}
