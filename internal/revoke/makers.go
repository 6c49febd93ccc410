package revoke

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// An origin says which record of the system log names the maker of a table's row.
type origin struct {
	table, activity string
	column, path    string // that name the row, in the table and in the record
}

var origins = []origin{
	{"webhooks", "webhook_created", "id::text::bytea", "entity.id"},
	{"holds", "hold_placed", "id::text::bytea", "entity.id"},
	{"erasures", "erasure_requested", "id::text::bytea", "entity.id"},
	{"policies", "retention_set", "activity_group", "context.activity_group"},
}

// FindMakers fills in who made the resources that were stored without that, which takes their tables' owner. It
// passes over a tenant whose key or system log has been tampered with.
//
//completeness:required
func FindMakers(ctx context.Context, st *store.Store, keys *auth.Service) error {
	for _, o := range origins {
		rows, _ := st.Pool().Query(ctx, `SELECT DISTINCT log FROM `+o.table+` WHERE created_by IS NULL AND log IN (SELECT id FROM logs)`)
		logs, err := pgx.CollectRows(rows, pgx.RowTo[store.LogID])
		if err != nil {
			return err
		}
		if len(logs) == 0 {
			continue
		}
		tenants, err := keys.Roll(ctx)
		if err != nil {
			return err
		}
		for _, log := range logs {
			i := slices.IndexFunc(tenants, func(t auth.Entry) bool { return t.ID == log.Tenant() && t.Operator != nil })
			if i < 0 {
				continue
			}
			err := o.fill(ctx, st, tenants[i].Operator, log)
			if err != nil && !errors.Is(err, tree.ErrTampered) && !errors.Is(err, pgx.ErrNoRows) {
				return err
			}
		}
	}
	return nil
}

// fill goes from the newest record to the oldest, since a policy is its last setter's.
func (o origin) fill(ctx context.Context, st *store.Store, operator *auth.Principal, log store.LogID) error {
	return eachRecord(ctx, st, operator, o.activity, func(records []gjson.Result) error {
		var batch pgx.Batch
		for _, record := range records {
			maker := ingest.Party{Type: record.Get("actor.actor_type").Str, ID: record.Get("actor.id").Str}
			batch.Queue(`UPDATE `+o.table+` SET created_by = $3 WHERE log = $1 AND created_by IS NULL AND `+o.column+` = $2`,
				log, append([]byte{}, record.Get(o.path).Str...), maker.Name())
		}
		return st.Pool().SendBatch(ctx, &batch).Close()
	})
}
