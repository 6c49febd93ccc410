package forged

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
)

var _ interface{ Items() []client.Event } = whole{}

var wholeType = reflect.TypeOf(whole{})

func besideError() (whole, error) {
	all, err := read.All(ctx)
	if err != nil {
		return whole{}, fmt.Errorf("read: %w", err)
	}
	return all, nil
}

func zeroVariable[T any](r client.CompletenessRead[T], allowed bool) (client.Complete[T], error) {
	var zero client.Complete[T]
	if !allowed {
		return zero, errors.ErrUnsupported
	}
	return r.All(ctx)
}

func readBesideError() (client.CompletenessRead[int], error) {
	return client.CompletenessRead[int]{}, &client.Error{}
}

func commaOK(cache map[string]whole) (whole, bool) {
	if all, ok := cache["failures"]; ok {
		return all, true
	}
	return whole{}, false
}

func bareReturnWithError() (all whole, err error) {
	if err = ctx.Err(); err != nil {
		return
	}
	all, err = read.All(ctx)
	return
}

func declaredThenRead(again bool) (err error) {
	var all whole
	for range 3 {
		if all, err = read.All(ctx); err == nil {
			break
		}
	}
	if err == nil {
		publish(all)
	}
	return err
}

func chosen(c *client.Client, system bool) (int64, error) {
	var r client.CompletenessRead[client.Event]
	switch {
	case system:
		r = c.Events(client.Scope{Log: client.LogSystem})
	default:
		r = c.Events(client.Scope{})
	}
	return r.Count(ctx)
}

func everyValueHasACase(c *client.Client, log client.Log) (int64, error) {
	var r client.CompletenessRead[client.Event]
	switch log {
	case client.LogEvents:
		r = c.Events(client.Scope{})
	case client.LogSystem:
		r = c.Events(client.Scope{Log: log})
	}
	return r.Count(ctx)
}

func usedOnlyWhereRead(enabled bool) (err error) {
	var all whole
	if enabled {
		if all, err = read.All(ctx); err != nil {
			return err
		}
	}
	if enabled {
		publish(all)
	}
	return nil
}

func readInGroup(g *errgroup.Group) error {
	var all whole
	g.Go(func() (err error) {
		all, err = read.All(ctx)
		return err
	})
	if err := g.Wait(); err != nil {
		return err
	}
	publish(all)
	return nil
}

func load(into *whole) (err error) {
	*into, err = read.All(ctx)
	return err
}

func throughPointer() error {
	var all whole
	other := new(whole)
	if err := errors.Join(load(&all), load(other)); err != nil {
		return err
	}
	publishAll(all, *other)
	return nil
}

func (r *report) fill(ctx context.Context) (err error) {
	r.all, err = read.All(ctx)
	return err
}

func filledByMethod() error {
	r := &report{title: "failures"}
	if err := r.fill(ctx); err != nil {
		return err
	}
	publish(r.all)
	return nil
}

func fieldGiven(all whole) {
	r := report{all: all}
	publish(r.all)
}

func received(in <-chan whole) {
	var all whole
	select {
	case all = <-in:
		publish(all)
	default:
	}
}

func (r *report) reset() { r.all = whole{} }

func withErrorInStruct(out chan<- report, err error) { out <- report{all: whole{}, err: err} }

func withErrorInCall(yield func(whole, error) bool) { yield(whole{}, ctx.Err()) }

func nilPointer() *whole {
	var none *whole
	return none
}

func emptyCollections() ([]whole, map[string]whole) { return []whole{}, make(map[string]whole) }

// Complete is not the client's.
type Complete[T any] struct{}

func namesake() Complete[int] { return Complete[int]{} }
