package tripwire

import (
	"context"
	"errors"

	"github.com/auditapi/auditapi/client"
)

var (
	ctx     context.Context
	c       *client.Client
	read    client.CompletenessRead[client.Event]
	scopes  []client.Scope
	cached  []client.Event
	errDown = errors.New("the audit log is down")
)

type whole = client.Complete[client.Event]

func visit(client.Event) error { return nil }
func publish(...any) error     { return nil }
func show(...any)              {}
func newError(string) error    { return errDown }
func transient(error) bool     { return len(scopes) > 0 }

func sweep() error {
	_, err := read.Each(ctx, visit)
	return err
}

func total() (int64, error) {
	n, err := read.Count(ctx)
	if err != nil {
		return 0, errDown
	}
	return n, nil
}

type job struct {
	client.CompletenessRead[client.Event]
	n       int64
	all     whole
	err     error
	failed  bool
	refresh func() error
	onError func(error)
}

func newJob() *job { return &job{refresh: sweep} }

func (j *job) fail(err error) {
	if j.err == nil {
		j.err = err
	}
}

type counter interface {
	Count(context.Context) (int64, error)
}

type source interface {
	Everything() (whole, error)
}

type transaction interface {
	Commit() error
	Rollback(context.Context) error
}
