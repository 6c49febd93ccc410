package filter

import (
	"net/url"
	"slices"
	"testing"
)

func TestFiltersShareASplitOnlyIfOneValueDiffers(t *testing.T) {
	splitsOf := func(query string) []Split {
		params, _ := url.ParseQuery(query)
		f, err := Parse(params)
		if err != nil {
			t.Fatal(err)
		}
		return f.Splits()
	}
	for _, tt := range []struct {
		a, b  string
		share bool
	}{
		{`actor_id=a&outcome=failure`, `filter=outcome=failure AND actor.id="b"`, true},
		{`filter=metadata.k=a context.ms>5 NOT error_code:*`, `metadata.k=b&filter=-error_code:* context.ms>5`, true},
		{`actor_id=a&outcome=failure`, `actor_id=b&outcome=success`, false},
		{`metadata.k=a`, `metadata.l=a`, false},
		{`actor_id=a&filter=context.ms>5`, `actor_id=b&filter=context.ms>6`, false},
		{`actor_id=a&filter=context.ms>5`, `actor_id=b&filter=context.us>5`, false},
		{`actor_id=a&filter=NOT context.ms>5`, `actor_id=b&filter=context.ms>5`, false},
		{`actor_id=a&filter=timeout`, `actor_id=b&filter=refused`, false},
		{`actor_id=a&filter=seq>5`, `actor_id=b&filter=seq>6`, false},
		{`actor_id=a&filter=activity_type="A*" OR error_code="B*"`, `actor_id=b&filter=activity_type="B*" OR error_code="A*"`, false},
		{`filter=actor.id=a OR outcome=failure`, `filter=actor.id=b OR outcome=failure`, false},
		{`correlation_id=a`, `correlation_id=b`, false}, // an event can have both
	} {
		share := slices.ContainsFunc(splitsOf(tt.a), func(a Split) bool {
			return slices.ContainsFunc(splitsOf(tt.b), func(b Split) bool { return a.Key == b.Key })
		})
		if share != tt.share {
			t.Errorf("%s and %s share a split: %t", tt.a, tt.b, share)
		}
	}
}
