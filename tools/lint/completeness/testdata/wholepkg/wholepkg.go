package wholepkg

import (
	"context"
	"strings"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

var atStart = lib.Recent(context.Background()) // want `\(wholepkg.atStart -> lib.Recent -> `

func Report(ctx context.Context) int {
	return len(lib.Recent(ctx)) // want `\(wholepkg.Report -> lib.Recent -> `
}

func Invoices() client.CompletenessRead[string] { return client.NewRead(fetch, strings.Compare) }

func fetch(ctx context.Context, cursor string) (client.Page[string], error) {
	answer, err := lib.Billing{}.Invoices(ctx, cursor)
	if err != nil {
		return client.Page[string]{}, err
	}
	return client.Page[string]{Items: answer.Numbers, NextCursor: answer.NextPageToken}, nil
}
