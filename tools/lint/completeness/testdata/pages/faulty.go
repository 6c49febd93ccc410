package pages

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

var (
	ctx context.Context
	c   *client.Client
)

type page = client.Page[client.Event]

func show(...any) {}

func first() []client.Event {
	p, _ := c.EventPage(ctx, client.Scope{}, client.PageOptions{Limit: 200})
	return p.Items
}

func failures() int { return len(first()) }

//completeness:required
func direct() {
	show(c.EventPage(ctx, client.Scope{}, client.PageOptions{})) // want `required code reaches a page read \(pages.direct -> Client.EventPage\), so all that lies beyond the page is left out: use All`
}

// chain has prose in its doc comment too.
//
//completeness:required
func chain() {
	show(failures()) // want `\(pages.chain -> pages.failures -> pages.first -> Client.EventPage\)`
}

//completeness:required
func acrossPackages() {
	show(lib.Recent(ctx)) // want `\(pages.acrossPackages -> lib.Recent -> Archive.Newest -> Client.EventPage\)`
}

type lister interface {
	List(context.Context) (*page, error)
}

type report struct {
	lister
	fetch func() (page, error)
	//completeness:page
	legacy func(offset int) []string
}

//completeness:required
func (r report) interfaceMethod() {
	show(r.List(ctx)) // want `\(report.interfaceMethod -> lister.List\)`
}

//completeness:required
func (r report) functionField() {
	show(r.fetch())   // want `\(report.functionField -> fetch\)`
	show(r.legacy(0)) // want `\(report.functionField -> legacy\)`
}

//completeness:required
func markedMethod(b lib.Billing) {
	show(b.Invoices(ctx, "")) // want `-> Billing.Invoices\)`
}

//completeness:required
func markedInterfaceMethod(d lib.Directory) {
	show(d.Users(ctx, "")) // want `-> Directory.Users\)`
}

//completeness:required
func inClosure(g *errgroup.Group) {
	g.Go(func() error {
		_, err := c.EventPage(ctx, client.Scope{}, client.PageOptions{}) // want `\(pages.inClosure -> Client.EventPage\)`
		return err
	})
}

//completeness:required
func inGoAndDefer() {
	go first()    // want `-> pages.first ->`
	defer first() // want `-> pages.first ->`
}

//completeness:required
func methodValue() {
	get := c.EventPage
	show(get(ctx, client.Scope{}, client.PageOptions{})) // want `\(pages.methodValue -> get\)`
}

//completeness:required
func passedAsValue(run func(func() int)) {
	run(failures) // want `-> pages.failures ->`
}

type table[T any] struct{ fetch func() client.Page[T] }

func (t table[T]) rows() []T { return t.fetch().Items }

//completeness:required
func generic(t table[int]) {
	show(t.rows()) // want `\(pages.generic -> table.rows -> fetch\)`
}

func twice[T any](f func() (T, error)) (T, error) {
	if v, err := f(); err == nil {
		return v, nil
	}
	return f()
}

//completeness:required
func throughGenericRetry(r report) {
	show(twice(r.fetch)) // want `-> pages.twice\)`
}

func ping(n int) { pong(n - 1) }

func pong(n int) {
	if n > 0 {
		ping(n)
	}
	first()
}

//completeness:required
func mutualRecursion() {
	ping(3) // want `\(pages.mutualRecursion -> pages.ping -> pages.pong -> pages.first -> Client.EventPage\)`
}

var recent = func() int { return len(first()) }

//completeness:required
func packageVariable() {
	show(recent()) // want `-> pages.recent -> pages.first`
}

//completeness:required
func inCallbackOfARead() error {
	_, err := c.Events(client.Scope{}).Each(ctx, func(client.Event) error {
		first() // want `-> pages.first`
		return nil
	})
	return err
}

//completeness:required
func ReturnsThePage() (page, error) {
	return c.EventPage(ctx, client.Scope{}, client.PageOptions{}) // want `reaches a page read`
}
