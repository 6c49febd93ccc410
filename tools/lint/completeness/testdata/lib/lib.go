// Package lib holds helpers that the cases can know only through facts.
package lib

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/deeper"
)

func Load[T any](ctx context.Context, read client.CompletenessRead[T]) ([]T, error) {
	all, err := read.All(ctx)
	if err != nil {
		return nil, fmt.Errorf("load: %w", err)
	}
	return all.Items(), nil
}

func Archive() deeper.Archive { return deeper.Archive{} }

func Recent(ctx context.Context) []client.Event { return Archive().Newest(ctx) }

func Must[T any](v T, err error) T {
	Check(err)
	return v
}

func Check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func Warn(err error) {
	if err != nil {
		log.Printf("warning: %v", err)
	}
}

func Wrap(err error, what string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

func UnlessGone(err error) error {
	if errors.Is(err, client.ErrGone) {
		return nil
	}
	return err
}

// Status makes an error as gRPC does, for which code 0 is none.
func Status(code int, detail string) error {
	if code == 0 {
		return nil
	}
	return &client.Error{Status: code, Detail: detail}
}

type Sweeper interface{ Sweep(context.Context) error }

type sweeper struct{ read client.CompletenessRead[int] }

func (s sweeper) Sweep(ctx context.Context) error {
	_, err := s.read.Count(ctx)
	return err
}

func Retry(tries int, f func() error) (err error) {
	for range tries {
		if err = f(); err == nil {
			break
		}
	}
	return err
}

func List(ctx context.Context, c *client.Client, cursor string) ([]client.Event, string, error) {
	page, err := c.EventPage(ctx, client.Scope{}, client.PageOptions{Cursor: cursor})
	return page.Items, page.NextCursor, err
}

type Pager struct {
	client *client.Client
	cursor string
	Items  []client.Event
}

func (p *Pager) Next(ctx context.Context) bool {
	page, err := p.client.EventPage(ctx, client.Scope{}, client.PageOptions{Cursor: p.cursor})
	p.Items, p.cursor = page.Items, page.NextCursor
	return err == nil && len(page.Items) > 0
}

func Describe(ctx context.Context, c *client.Client, id string) string {
	e, _ := c.Event(ctx, uuid.MustParse(id))
	return e.ActivityType
}

func Print(e client.Event) error {
	log.Print(Describe(context.Background(), nil, e.ID.String()))
	return nil
}

// Billing is the client of some other service.
type Billing struct{}

type Invoices struct {
	Numbers       []string
	NextPageToken string
}

//completeness:page
func (Billing) Invoices(ctx context.Context, token string) (*Invoices, error) { return nil, nil }

type Directory interface {
	//completeness:page
	Users(ctx context.Context, after string) (names []string, next string, err error)
}

type Store struct{ db *sql.DB }

func (s Store) Strings(ctx context.Context, query string) error {
	_, err := s.db.QueryContext(ctx, query)
	return err
}

func (s Store) Latest(ctx context.Context) error {
	return s.Strings(ctx, "SELECT name FROM users ORDER BY id DESC LIMIT 200")
}

// Screen may page as it likes, since it is not required.
func (s Store) Screen(ctx context.Context) error {
	return s.Strings(ctx, "SELECT name FROM users ORDER BY name LIMIT 20 OFFSET 40")
}
