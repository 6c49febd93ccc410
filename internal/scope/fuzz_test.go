package scope_test

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

var querySeeds = []string{
	"", "limit=200&sort=seq&after_seq=3&as_of=9&retained_only=true&include_total=false&log=system&fields=id,metadata.a",
	"from=-30d&to=today&timezone=Asia/Kolkata", "from=2026-03-04T09:15:02.1234567%2B01:00&to=2027-01-01", "to=yesterday&cursor=x",
	"actor_id=b&actor_id=a&actor_id=b&outcome=failure&metadata.k%00=%22%0A,", "session_id=classified&session_id=", "session_id=classified%ff",
	"from=0000-01-01&timezone=Asia/Tokyo", "to=9999-12-31T23:59:59.999999Z", "to=0000-01-01&timezone=Asia/Tokyo", "to=9999-12-31T23:59:59-23:59",
	"limit=1&limit=1", "a;b", "%zz", "=",
}

// A query is refused, without a word of a session id, or every parameter of it has its effect.
func FuzzParseList(f *testing.F) {
	for _, seed := range querySeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		const session = "restricted-value"
		if _, err := scope.ParseList(query+"&session_id="+session, now); err != nil && !strings.Contains(query, session) &&
			(problem.CodeOf(err) != problem.InvalidParameter || strings.Contains(err.Error(), session)) {
			t.Fatalf("refused with %v", err)
		}
		r, err := scope.ParseList(query, now)
		if err != nil {
			return
		}
		params, err := url.ParseQuery(query)
		if err != nil {
			t.Fatalf("accepted, though %v", err)
		}
		for name, values := range params {
			if err := inEffect(r, name, values); err != nil {
				t.Errorf("%s=%q: %v", name, values, err)
			}
			slices.Reverse(values)
		}
		if again := parse(t, params.Encode(), now); again.Hash("events") != r.Hash("events") || !reflect.DeepEqual(again.Scope, r.Scope) {
			t.Errorf("in another order, %+v is %+v", r, again)
		}
	})
}

// inEffect compares a parameter with a request, by way of the standard library.
func inEffect(r *scope.Request, name string, values []string) error {
	if i := slices.IndexFunc(r.Filter.Params(), func(f filter.Param) bool { return f.Name == name }); i >= 0 {
		want := map[string]bool{}
		for _, value := range values {
			want[string(event.Escape(value))] = true
		}
		return differ(r.Filter.Params()[i].Values, slices.Sorted(maps.Keys(want)))
	}
	if name == filter.Parameter && len(values) == 1 && len(r.Filter.Conditions()) > len(r.Filter.Params()) {
		return nil
	}
	if len(values) != 1 || values[0] == "" {
		return errors.New("was accepted")
	}
	text := values[0]
	number, _ := strconv.ParseInt(text, 10, 64)
	switch name {
	case "from", "to":
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return differ(map[string]event.Micros{"from": r.From, "to": r.To}[name], event.Micros(at.UnixMicro()))
		}
		return nil
	case "fields":
		return nil
	case "limit":
		return differ(int64(r.Limit), number)
	case "as_of":
		return differ(r.AsOf, &number)
	case "after_seq":
		return differ(r.AfterSeq, number)
	}
	return differ(fmt.Sprint(map[string]any{
		"log": r.Log, "sort": r.Sort, "cursor": r.Cursor, "timezone": r.Zone, "fingerprint": r.Fingerprint,
		"retained_only": r.RetainedOnly, "include_total": r.IncludeTotal,
	}[name]), text)
}

func differ[T any](got, want T) error {
	if reflect.DeepEqual(got, want) {
		return nil
	}
	return fmt.Errorf("got %v, want %v", got, want)
}

// The stored form of a scope, as a legal hold has it, selects the same events years later.
func FuzzParseFixed(f *testing.F) {
	for _, seed := range querySeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		params, _ := url.ParseQuery(query)
		want, stored, err := scope.ParseFixed(params, now)
		if err != nil {
			return
		}
		got, _, err := scope.ParseFixed(stored, now.AddDate(7, 0, 0))
		want.From, want.To = max(want.From, event.MinTime), min(want.To, event.MaxTime) // beyond which no event is
		if err != nil || got.From != want.From || got.To != want.To || !reflect.DeepEqual(got.Filter.Params(), want.Filter.Params()) {
			t.Errorf("%+v was stored as %s, which is %+v, %v", want, stored.Encode(), got, err)
		}
	})
}
