package conformance

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
)

// goDriver makes a call with the Go client.
func goDriver(t *testing.T, c call) outcome {
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	api, err := client.New(c.URL, c.Key, client.WithRetryBudget(time.Duration(c.RetryBudgetMS)*time.Millisecond),
		client.WithHTTPClient(&http.Client{Transport: transport, Timeout: time.Duration(c.TimeoutMS) * time.Millisecond}))
	if err != nil {
		t.Fatal(err)
	}
	g := goCall{call: c, api: api, ids: convert[[]uuid.UUID](t, c.IDs), scope: convert[goScope](t, c.Scope)}
	if len(c.Where) > 0 {
		g.scope.Filter = where(t, c.Where)
	}
	var result any
	if err = g.from.UnmarshalText([]byte(c.Position)); err == nil {
		result, err = g.make(t)
	}
	if err != nil {
		return outcome{Error: codeOf(err), Message: err.Error()}
	}
	return outcome{Result: encode(result)}
}

// where calls client.Where through reflection, since the compiler gives that only a constant template.
func where(t *testing.T, given []jsontext.Value) client.Filter {
	var values []any
	for _, value := range given[1:] {
		switch n, err := strconv.ParseInt(string(value), 10, 64); {
		case err == nil:
			values = append(values, n)
		case value.Kind() == '{':
			values = append(values, client.RawFilter(convert[struct{ Filter string }](t, value).Filter))
		default:
			values = append(values, convert[any](t, value))
		}
	}
	call := reflect.ValueOf(client.Where)
	template := reflect.ValueOf(convert[string](t, given[0])).Convert(call.Type().In(0))
	filter, _ := call.CallSlice([]reflect.Value{template, reflect.ValueOf(values)})[0].Interface().(client.Filter)
	return filter
}

// convert gives JSON's snake_case names to the fields of the client's structs.
func convert[T any](t *testing.T, from any) (to T) {
	if err := json.Unmarshal(encode(from), &to, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return to
}

func codeOf(err error) string {
	refused, answered := errors.AsType[*client.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, client.ErrUnavailable):
		return "unavailable"
	case untrusted, errors.Is(err, http.ErrSchemeMismatch):
		return "unreachable"
	case answered && refused.Code != "":
		return refused.Code
	case answered, errors.Is(err, client.ErrProtocol):
		return "unexpected_answer"
	case errors.Is(err, client.ErrPurged):
		return "purged"
	case errors.Is(err, client.ErrIncomplete):
		return "incomplete_read"
	case errors.Is(err, client.ErrPosition):
		return "invalid_position"
	case errors.Is(err, client.ErrMismatch):
		return "digest_mismatch"
	case errors.Is(err, client.ErrInvalid):
		return "invalid_parameter"
	}
	return "canceled" // of a run, which is the one error that has no sentinel
}

// A goScope has what the other clients take as a scope, and Go's in several arguments.
type goScope struct {
	client.Scope
	client.Breakdown
	GroupBy    jsontext.Value // a path, or several
	Measure    []string
	Sort       client.Sort
	Fields     []string
	FlowStatus []client.FlowStatus
	Events     *bool
	Drifted    bool
}

func (s goScope) breakdown() client.Breakdown {
	b := s.Breakdown
	for i, path := range gjson.ParseBytes(s.GroupBy).Array() {
		if i == 0 {
			b.GroupBy = path.Str
		} else {
			b.ThenBy = append(b.ThenBy, path.Str)
		}
	}
	b.Measures = s.Measure
	return b
}

func (s goScope) options() (options []client.ReadOption) {
	if s.Sort != "" {
		options = append(options, client.WithSort(s.Sort))
	}
	if s.Fields != nil {
		options = append(options, client.WithFields(s.Fields...))
	}
	if s.Drifted {
		options = append(options, client.WithDrifted())
	}
	if s.FlowStatus != nil {
		options = append(options, client.WithFlowStatus(s.FlowStatus...))
	}
	if s.Events != nil && !*s.Events {
		options = append(options, client.WithoutEvents())
	}
	return options
}

type goCall struct {
	call
	api   *client.Client
	scope goScope
	ids   []uuid.UUID
	from  client.Position
}

func (g goCall) make(t *testing.T) (any, error) {
	ctx, scope, options := t.Context(), g.scope.Scope, g.scope.options()
	switch g.Method {
	case "follow":
		return gather(g.Batches, func(each func([]client.Event, client.Position) error) error {
			return g.api.Follow(ctx, scope, g.from, each, append(options, client.WithPollInterval(time.Millisecond))...)
		})
	case "page":
		return g.api.EventPage(ctx, scope, client.PageOptions{Limit: 2})
	case "event":
		return g.api.Event(ctx, g.ids[0], options...)
	case "batchGet":
		batch, err := g.api.BatchGet(ctx, g.ids, options...)
		return object{"items": batch.Items, "missing": batch.Missing, "purged": batch.Purged}, err
	case "entityStates":
		at := client.Moment{To: scope.To, AsOf: scope.AsOf, Fingerprint: scope.Fingerprint, RetainedOnly: scope.RetainedOnly}
		return g.api.EntityStates(ctx, convert[[]client.EntityKey](t, g.Entities), at, options...)
	case "eventStats":
		return g.api.EventStats(ctx, scope, g.scope.breakdown())
	case "flowStats":
		return g.api.FlowStats(ctx, scope)
	case "changeStats":
		return g.api.ChangeStats(ctx, scope)
	case "flowTree":
		return g.api.FlowTree(ctx, scope, options...)
	case "append":
		return g.api.Append(ctx, convert[[]client.Event](t, g.Events)...)
	case "alert":
		return g.alert(ctx)
	case "webhook":
		return g.webhook(ctx)
	case "schedule":
		return g.schedule(ctx)
	case "export", "report":
		return g.file(ctx)
	}
	switch g.Resource {
	case "entities":
		return read(ctx, g, g.api.Entities(scope, options...))
	case "flows":
		return read(ctx, g, g.api.Flows(scope, options...))
	}
	if g.Method == "each" { // Events that are left as JSON have a decoder of their own.
		return read(ctx, g, g.api.RawEvents(scope, options...))
	}
	return read(ctx, g, g.api.Events(scope, options...))
}

func read[T any](ctx context.Context, g goCall, r client.CompletenessRead[T]) (any, error) {
	switch g.Method {
	case "count":
		return r.Count(ctx)
	case "each":
		var items []T
		_, err := r.Each(ctx, func(item T) error {
			items = append(items, item)
			return nil
		})
		return object{"items": items}, err
	case "batches":
		return gather(g.Batches, func(each func([]T, client.Position) error) error {
			_, err := r.Batches(ctx, g.from, each)
			return err
		})
	}
	all, err := r.All(ctx)
	if err != nil {
		return nil, err
	}
	return object{"items": all.Items(), "receipt": all.Receipt()}, nil
}

// gather returns up to most batches.
func gather[T any](most int, run func(each func([]T, client.Position) error) error) (batches []object, err error) {
	enough := errors.New("enough")
	err = run(func(items []T, next client.Position) error {
		if batches = append(batches, object{"items": items, "position": next}); len(batches) == most {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return batches, nil
	}
	return batches, err
}

func (g goCall) file(ctx context.Context) (any, error) {
	extract := client.Extract{Resource: client.Resource(g.Resource), Scope: g.scope.Scope, Format: client.Format(g.Format), Options: g.scope.options()}
	var file bytes.Buffer
	var manifest client.Manifest
	var run client.Run
	var err error
	if g.Method == "export" {
		manifest, err = g.api.Export(ctx, extract, &file, nil)
	} else if run, err = g.api.StartRun(ctx, extract, client.RunOptions{}); err == nil {
		if _, err = g.api.AwaitRun(ctx, run.ID); err == nil {
			manifest, err = g.api.Download(ctx, run.ID, &file)
		}
	}
	return object{"manifest": manifest.Receipt, "file": file.Bytes()}, err
}
