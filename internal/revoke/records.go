package revoke

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/completeness"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// eachRecord walks the records of one activity in a tenant's system log, newest first and a page at a time.
//
//completeness:required
func eachRecord(ctx context.Context, st *store.Store, operator *auth.Principal, activity string, do func([]gjson.Result) error) error {
	_, err := completeness.Source[gjson.Result]{
		Fetch: func(ctx context.Context, r completeness.Request) (completeness.Page[gjson.Result], error) {
			req, err := scope.ParseList("log=system&limit=200&activity_type="+activity, time.Now())
			if err != nil {
				return completeness.Page[gjson.Result]{}, err
			}
			req.Cursor = r.Cursor
			//completeness:ignore the walk holds the pages to their total
			page, err := read.Reader{Store: st}.Events(ctx, operator, req, nil)
			return completeness.Page[gjson.Result]{
				Items: gjson.Parse("[" + string(page.Items) + "]").Array(), NextCursor: page.NextCursor, TotalInScope: &page.Total, AsOf: page.AsOf,
			}, err
		},
		Compare: func(a, b gjson.Result) int {
			return cmp.Or(cmp.Compare(b.Get("timestamp").Str, a.Get("timestamp").Str), cmp.Compare(b.Get("id").Str, a.Get("id").Str))
		},
	}.Walk(ctx, do)
	return err
}

// Revived calls found with each key whose revocation is on record and has been undone in the database, as by a row
// from an older copy. It looks at one tenant, or with "" at all.
//
//completeness:required
func (s *Service) Revived(ctx context.Context, tenant string, found func(tenant, id string)) error {
	entries, err := s.Auth.Roll(ctx)
	for _, entry := range entries {
		operator := entry.Operator
		if err != nil || operator == nil || tenant != "" && tenant != entry.Name {
			continue
		}
		err = eachRecord(ctx, s.Store, operator, "key_revoked", func(records []gjson.Result) error {
			var ids []string
			for _, record := range records {
				ids = append(ids, record.Get("entity.id").Str)
			}
			var id string
			rows, _ := s.Store.Pool().Query(ctx, `SELECT id FROM keys WHERE id = ANY($1) AND revoked_at IS NULL`, ids)
			_, err := pgx.ForEachRow(rows, []any{&id}, func() error { found(operator.Tenant, id); return nil })
			return err
		})
		if err != nil {
			if _, gone := s.Auth.OperatorOf(ctx, operator.EventsLog()); problem.CodeOf(gone) == problem.NotFound { // deleted meanwhile
				err = nil
			}
		}
	}
	return err
}
