package client

import (
	"net/url"
	"slices"
	"strings"
	"time"
)

// Sort is the order of a read of events.
type Sort string

// The orders. Ties on the timestamp break on the id, in the same direction.
const (
	Newest Sort = "-timestamp"
	Oldest Sort = "timestamp"
	Seq    Sort = "seq"
)

// The orders of a history. Ties on the timestamp break on the seq, which is the order in which events were stored.
const (
	NewestBySeq Sort = "-timestamp,-seq"
	OldestBySeq Sort = "timestamp,seq"
)

// ReadOption configures a read. One that a call has no use for makes the call
// fail with [ErrInvalid].
type ReadOption struct {
	name  string
	apply func(*readOptions)
}

type readOptions struct {
	fields   []string
	sort     Sort
	pageSize int
	log      Log
	poll     time.Duration
	// parameters go into the query as they are.
	parameters url.Values
}

// WithFields reads only these paths, such as "entity.id", "metadata.KEY",
// "standard" or "restricted". The id, seq and timestamp always come. The
// default is "standard": all but the restricted fields.
func WithFields(paths ...string) ReadOption {
	return ReadOption{"WithFields", func(o *readOptions) { o.fields = slices.Clone(paths) }}
}

// WithSort sets the order of a walk. The default is [Newest], or [Seq] where the scope has AfterSeq.
func WithSort(sort Sort) ReadOption {
	return ReadOption{"WithSort", func(o *readOptions) { o.sort = sort }}
}

// WithPageSize sets how many items a walk asks for at a time. The default,
// which 0 also gives, is the most that the server allows.
func WithPageSize(n int) ReadOption {
	return ReadOption{"WithPageSize", func(o *readOptions) { o.pageSize = n }}
}

// WithLog sets the log for [Client.Event] and [Client.BatchGet]. A list takes it from [Scope.Log].
func WithLog(log Log) ReadOption {
	return ReadOption{"WithLog", func(o *readOptions) { o.log = log }}
}

// WithPollInterval sets how long [Client.Follow] waits once it has caught up. The default is a second.
func WithPollInterval(d time.Duration) ReadOption {
	return ReadOption{"WithPollInterval", func(o *readOptions) { o.poll = d }}
}

// parameter returns an option that sets a parameter of the query.
func parameter(option, name string, values ...string) ReadOption {
	values = slices.Clone(values)
	return ReadOption{option, func(o *readOptions) {
		if o.parameters == nil {
			o.parameters = url.Values{}
		}
		o.parameters[name] = values
	}}
}

// gather applies options, each of which must be among those that the call knows.
func gather(options []ReadOption, known ...string) (readOptions, error) {
	o := readOptions{poll: time.Second}
	for _, option := range options {
		if !slices.Contains(known, option.name) {
			return o, invalid("this call takes %s, and not the option %q", strings.Join(known, ", "), option.name)
		}
		option.apply(&o)
	}
	for name, values := range o.parameters {
		if len(values) == 0 { // which would widen the read
			return o, invalid("the option for %s has no values; give it one, or leave it out", name)
		}
	}
	if o.poll <= 0 {
		return o, invalid("the poll interval %v is not positive", o.poll)
	}
	return o, checkFields(o.fields)
}

func checkFields(fields []string) error {
	if fields != nil && len(fields) == 0 {
		return invalid(`the list of fields is empty; ask for "id" to get the keys alone`)
	}
	for _, field := range fields {
		if field == "" || strings.Contains(field, ",") {
			return invalid("the field %q is empty or has a comma; give each path on its own", field)
		}
	}
	return nil
}
