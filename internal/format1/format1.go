// Package format1 converts what the first release stored, a row for each event, to segments. It is the only code that
// reads such rows.
//
// It runs between two migrations. The first stops the writes of old servers and lists the logs in format1_logs. The
// second drops the rows, and refuses to while a log is listed. No server starts in between, so nobody reads a segment
// that has not been checked.
//
// A tenant goes through three steps. Its rows are copied, a segment in each transaction. The segments are then read
// back and verified against the trees, as `auditapi verify` does it. One last transaction deals with what that found,
// and takes the tenant's logs off the list. Whatever stops a conversion, the next goes on from the last segment.
package format1

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
)

// A Converter converts one database.
type Converter struct {
	Store    *store.Store // as the tables' owner
	Keyring  *keyring.Keyring
	Progress func(done, total int64) // in events
	Report   func(Tampered)

	steps, events int64 // an event takes two steps: it is copied, and checked
}

// A listed is a log that is yet to be converted.
type listed struct {
	ID                store.LogID
	Rows              int64
	FirstSeq, LastSeq int64 // of the rows
}

// Run converts every log that is listed. Concurrent calls take turns.
//
//completeness:required
func (c *Converter) Run(ctx context.Context) error {
	endTurn, err := c.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	tenants, err := c.list(ctx)
	if err != nil {
		return err
	}
	entries, err := auth.New(c.Store, c.Keyring).Roll(ctx)
	if err != nil {
		return err
	}
	roll := map[int32]auth.Entry{}
	for _, entry := range entries {
		if roll[entry.ID].Operator == nil {
			roll[entry.ID] = entry
		}
	}
	for _, id := range slices.Sorted(maps.Keys(tenants)) {
		if err := c.convert(ctx, roll[id], tenants[id]); err != nil {
			return err
		}
	}
	return nil
}

// awaitTurn takes a lock until end is called or the process dies. It is that of a transaction on a connection of
// its own, and the wait for it is outside the database, so that a pooler's connections are not all taken by waiting.
func (c *Converter) awaitTurn(ctx context.Context) (end func(), err error) {
	pooled, err := c.Store.Pool().Acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn := pooled.Hijack()
	end = func() { _ = conn.Close(context.WithoutCancel(ctx)) }
	for {
		var taken bool
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0`})
		if err == nil { // the simple protocol leaves no snapshot open
			err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock('logs'::regclass::bigint)`, pgx.QueryExecModeSimpleProtocol).Scan(&taken)
		}
		if taken {
			return end, nil
		} else if err == nil {
			err = tx.Rollback(ctx)
		}
		if err != nil {
			end()
			return nil, err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// list returns the logs that are yet to be converted, by tenant.
//
//completeness:required
func (c *Converter) list(ctx context.Context) (map[int32][]listed, error) {
	rows, _ := c.Store.Pool().Query(ctx, `SELECT id, n, first_seq, last_seq FROM format1_logs ORDER BY id`)
	logs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[listed])
	tenants := map[int32][]listed{}
	for _, l := range logs {
		tenants[l.ID.Tenant()], c.events = append(tenants[l.ID.Tenant()], l), c.events+l.Rows
	}
	return tenants, unlessDropped(err)
}

// unlessDropped returns nil for the error of a query on tables that have gone, as another process has finished the job.
func unlessDropped(err error) error {
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return nil
	}
	return err
}

// convert takes the logs of one tenant, whose entry is empty if there is no such tenant.
func (c *Converter) convert(ctx context.Context, tenant auth.Entry, logs []listed) error {
	verdicts := make([]verdict, len(logs))
	for i, l := range logs {
		v := &verdicts[i]
		v.listed, v.tenant = l, tenant
		if err := v.readHead(ctx, c.Store); err != nil {
			return err
		}
		if v.convertible() {
			if err := c.copy(ctx, l.ID, tenant.Operator.TenantKey, v.head); err != nil {
				return err
			}
		}
	}
	if tenant.Operator != nil {
		err := (&ledger.Service{Store: c.Store}).VerifyLogs(ctx, tenant.Operator, func() { c.advance(1) }, func(f ledger.Finding) {
			for i := range verdicts {
				if verdicts[i].ID == store.LogOf(tenant.ID, f.Log) {
					verdicts[i].add(f)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return c.settle(ctx, verdicts)
}

func (c *Converter) advance(steps int) {
	const every = 1 << 12
	if c.steps += int64(steps); c.steps%every < int64(steps) {
		c.Progress(min(c.steps/2, c.events), c.events)
	}
}

// rewrite begins to change a log's segments in a transaction of [pg.DB.Destroy].
func rewrite(ctx context.Context, tx pgx.Tx, st *store.Store, log store.LogID, key *keyring.TenantKey) (*store.Rewrite, error) {
	if err := pg.LockRewriting(ctx, tx, int32(log)); err != nil {
		return nil, err
	}
	return st.Log(log, key).Rewrite(ctx, tx)
}
