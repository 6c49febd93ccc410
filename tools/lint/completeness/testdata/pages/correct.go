package pages

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

func screen() { show(first(), failures()) }

//completeness:required
func whole() (client.Complete[client.Event], error) { return c.Events(client.Scope{}).All(ctx) }

//completeness:required
func count() (int64, error) { return c.Events(client.Scope{}).Count(ctx) }

//completeness:required
func genericHelper() ([]client.Event, error) { return lib.Load(ctx, c.Events(client.Scope{})) }

//completeness:required
func follows() error { return c.Follow(ctx, client.Scope{}, client.Position{}, nil) }

//completeness:required
func byID(ids []uuid.UUID) (client.Batch, error) { return c.BatchGet(ctx, ids) }

//completeness:required
func fetchLiteral(b lib.Billing) client.CompletenessRead[string] {
	return client.NewRead(func(ctx context.Context, cursor string) (client.Page[string], error) {
		answer, err := b.Invoices(ctx, cursor)
		if err != nil {
			return client.Page[string]{}, err
		}
		return client.Page[string]{Items: answer.Numbers, NextCursor: answer.NextPageToken}, nil
	}, strings.Compare)
}

type users struct{ lib.Directory }

func (u users) fetch(ctx context.Context, cursor string) (client.Page[string], error) {
	names, next, err := u.Users(ctx, cursor)
	return client.Page[string]{Items: names, NextCursor: next}, err
}

//completeness:required
func fetchMethod(u users) client.CompletenessRead[string] {
	return client.NewRead(u.fetch, strings.Compare)
}

func fetcher(u users) func(context.Context, string) (client.Page[string], error) {
	return func(ctx context.Context, cursor string) (client.Page[string], error) { return u.fetch(ctx, cursor) }
}

//completeness:required
func fetchFromFactory(u users) client.CompletenessRead[string] {
	fetch := fetcher(u)
	return client.NewRead(fetch, strings.Compare)
}

// Page is not the client's.
type Page[T any] struct{ Lines []T }

func layout() Page[string] { return Page[string]{} }

//completeness:required
func namesake() { show(layout()) }

//completeness:required
func takesAPageButReadsNone(p page) int { return len(p.Items) }

type view struct{}

func (view) preview() int  { return failures() }
func (view) title() string { return "failures" }

//completeness:required
func otherMethodOfTheType(v view) { show(v.title()) }

//completeness:required
func recursive(n int) {
	if n > 0 {
		recursive(n - 1)
	}
}

//completeness:required
func sample() {
	show(first()) //completeness:ignore a preview for the cover sheet
}

//completeness:required
func callsExcusedCode() { sample() }
