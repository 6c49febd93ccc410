package forged

import (
	"context"
	"encoding/json"

	"github.com/auditapi/auditapi/client"
)

var (
	ctx  context.Context
	read client.CompletenessRead[client.Event]
)

type whole = client.Complete[client.Event]

type report struct {
	title string
	all   whole
	err   error
}

func publish(whole)       {}
func publishAt(*whole)    {}
func publishAll(...whole) {}

func literal() {
	publish(client.Complete[client.Event]{}) // want `this is a zero Complete, which claims a whole read that never ran: take it from CompletenessRead.All`
}

func pointerToLiteral() {
	publishAt(&whole{}) // want `zero Complete`
}

func withNew() {
	publishAt(new(whole)) // want `zero Complete`
}

func generic[T any]() []T {
	return (*new(client.Complete[T])).Items() // want `zero Complete`
}

func variable() {
	var all whole
	publish(all) // want `all is a zero Complete`
}

func literalInVariable() []client.Event {
	all := whole{}
	return all.Items() // want `all is a zero Complete`
}

func besideNil(empty bool) (whole, error) {
	if empty {
		return whole{}, nil // want `zero Complete`
	}
	return read.All(ctx)
}

func alone() whole {
	return whole{} // want `zero Complete`
}

func namedResult(empty bool) (all whole, err error) {
	if empty {
		return all, nil // want `all is a zero Complete`
	}
	return read.All(ctx)
}

func bareReturn(empty bool) (all whole, err error) {
	if empty {
		return // want `all is a zero Complete`
	}
	return read.All(ctx)
}

func usedBeforeRead() (err error) {
	var all whole
	publish(all) // want `all is a zero Complete`
	all, err = read.All(ctx)
	return err
}

func shadowed(wanted bool) error {
	var all whole
	if wanted {
		all, err := read.All(ctx)
		if err != nil {
			return err
		}
		publish(all)
	}
	publish(all) // want `all is a zero Complete`
	return nil
}

func inStruct() report {
	return report{title: "failures", all: whole{}} // want `zero Complete`
}

func inSlice() []whole {
	return []whole{{}} // want `zero Complete`
}

func fieldLeftOut() {
	r := report{title: "failures"}
	publish(r.all) // want `r.all is a zero Complete`
}

func storedInField(r *report) {
	r.all = whole{} // want `zero Complete`
	publish(r.all)
}

func sent(out chan<- whole) {
	out <- whole{} // want `zero Complete`
}

func decoded(data []byte) {
	var all whole
	_ = json.Unmarshal(data, &all)
	publish(all) // want `all is a zero Complete`
}

func inClosure() func() {
	var all whole
	return func() { publish(all) } // want `all is a zero Complete`
}

func zeroRead() (int64, error) {
	var r client.CompletenessRead[int]
	return r.Count(ctx) // want `r is a zero CompletenessRead, which can read nothing: take it from Client.Events`
}

func literalRead() (whole, error) {
	return client.CompletenessRead[client.Event]{}.All(ctx) // want `zero CompletenessRead`
}

func readOnOnePath(enabled bool) (err error) {
	var all whole
	if enabled {
		if all, err = read.All(ctx); err != nil {
			return err
		}
	}
	publish(all) // want `on a path that does not assign it, all is a zero Complete`
	return nil
}

func switchWithoutDefault(c *client.Client, log string) (int64, error) {
	var r client.CompletenessRead[client.Event]
	switch log {
	case "events":
		r = c.Events(client.Scope{})
	case "system":
		r = c.Events(client.Scope{Log: client.LogSystem})
	}
	return r.Count(ctx) // want `on a path that does not assign it, r is a zero CompletenessRead`
}

func besideCheckedError() (whole, error) {
	n, err := read.Count(ctx)
	if err != nil {
		return whole{}, err
	}
	if n == 0 {
		return whole{}, err // want `zero Complete`
	}
	return read.All(ctx)
}
