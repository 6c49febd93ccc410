package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// A Report is what a setup leaves.
type Report struct {
	Tables   []Table
	Warnings []string
}

// Setup adds tables to those that are followed, and makes the publication and the slot if need be. It adds
// nothing if the application could then no longer update one of them. If the slot has been lost it needs
// acceptGap, which vouches for the slot as it then is, and has the consumer store a notice.
func (s *Source) Setup(ctx context.Context, names []string, acceptGap bool) (r Report, err error) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return r, err
	}
	defer conn.Close(ctx)
	defer func() { err = explain(err) }()
	st, err := s.inspect(ctx, conn)
	if err == nil && st.lacksGenerated { // pg_upgrade leaves it so, and the application cannot wait for the checks below.
		_, err = conn.Exec(ctx, `ALTER PUBLICATION "`+s.slot+`" SET (`+publishGenerated+`)`)
	}
	if err == nil {
		err = st.unfit(s.slot)
	}
	if err != nil {
		return r, err
	} else if st.lost() && !acceptGap {
		return r, s.lossError(st)
	}
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		if st.slotted && st.lost() { // It cannot read on past a time without its publication.
			if _, err := tx.Exec(ctx, `SELECT pg_drop_replication_slot($1)`, s.slot); err != nil {
				return err
			}
		}
		r, err = s.publish(ctx, tx, st, names)
		return err
	})
	if err != nil {
		return r, err
	}
	slot := `pg_create_logical_replication_slot($1::text, 'pgoutput')`
	if st.major >= 17 {
		slot = `pg_create_logical_replication_slot($1::text, 'pgoutput', failover => true)`
	}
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
	return r, err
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
func (s *Source) publish(ctx context.Context, tx pgx.Tx, st state, names []string) (r Report, err error) {
	if !st.published {
		var options string
		if st.major >= 18 {
			options = ` WITH (` + publishGenerated + `)`
		}
		if _, err := tx.Exec(ctx, `CREATE PUBLICATION "`+s.slot+`"`+options); err != nil {
			return r, err
		}
	}
	for _, name := range names {
		if err := s.add(ctx, tx, name); err != nil {
			return r, fmt.Errorf("%s: %w", name, err)
		}
	}
	if r.Tables, err = s.tables(ctx, tx); err != nil {
		return r, err
	} else if len(r.Tables) == 0 {
		return r, errors.New("name the tables to follow; a partitioned one needs a partition")
	} else if err := refuseOwn(r.Tables); err != nil {
		return r, err
	}
	if err := s.remember(ctx, tx); err != nil {
		return r, err
	}
	r.Warnings, err = s.protect(ctx, tx, st, r.Tables)
	return r, err
}

// protect fails if the application could not update a table, and returns what else its owner should know.
func (s *Source) protect(ctx context.Context, tx pgx.Tx, st state, tables []Table) (warnings []string, err error) {
	faults, err := faultsOf(ctx, tx, s.slot)
	if err != nil {
		return nil, err
	} else if err := unwritable(faults); err != nil {
		return nil, fmt.Errorf("no table is added: %w", err)
	}
	for _, f := range faults {
		warnings = append(warnings, f.String())
	}
	for _, t := range tables {
		// For any cause that is not a known fault: PostgreSQL makes the check of a real statement, and runs nothing.
		if _, err := tx.Exec(ctx, `EXPLAIN DELETE FROM ONLY `+t.Name+` WHERE false`); err != nil {
			return nil, fmt.Errorf("no table is added, as updates and deletes of %s would fail: %w", t.Name, err)
		}
		if st.major < 18 && t.Stored && t.Whole {
			warnings = append(warnings, t.Name+" has a generated column; after an upgrade to PostgreSQL 18, "+
				"run setup again before the application starts, or its updates and deletes will fail")
		}
	}
	if st.major < 18 {
		return warnings, nil
	}
	guarded, err := s.guard(ctx, tx)
	if !guarded {
		warnings = append(warnings, "a virtual generated column would make updates and deletes of a table with REPLICA IDENTITY FULL fail; "+
			"run setup once as a superuser, and PostgreSQL will refuse to add one")
	}
	return warnings, err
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
