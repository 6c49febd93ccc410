package api_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/keyset"
)

// The rule that binds what we read binds what we serve: no answer is one
// unbounded fetch, and every list is the same walk with the same limits.
func TestNoAnswerIsUnboundedOrAPageWithoutProof(t *testing.T) {
	for _, breach := range breaches(load(t)) {
		t.Error(breach)
	}
}

func TestFaultySpecsAreRefused(t *testing.T) {
	schema := func(doc *openapi3.T, name string) *openapi3.Schema { return doc.Components.Schemas[name].Value }
	page := func(doc *openapi3.T) *openapi3.Schema { return schema(doc, "EventPage") }
	limit := func(doc *openapi3.T) *openapi3.Schema { return doc.Components.Parameters["limit"].Value.Schema.Value }
	unbounded := func() *openapi3.Schema { return openapi3.NewArraySchema().WithItems(openapi3.NewStringSchema()) }
	serve := func(body *openapi3.Schema) func(*openapi3.T) {
		return func(doc *openapi3.T) {
			op := openapi3.NewOperation()
			op.AddResponse(200, openapi3.NewResponse().WithJSONSchema(body))
			doc.AddOperation("/v1/new", "GET", op)
		}
	}
	object := openapi3.NewObjectSchema
	drop := func(name string) func(*openapi3.T) {
		return func(doc *openapi3.T) {
			list := doc.Paths.Find("/v1/events").Get
			list.Parameters = slices.DeleteFunc(list.Parameters, func(p *openapi3.ParameterRef) bool { return p.Value.Name == name })
		}
	}

	for _, tt := range []struct {
		name  string
		spoil func(*openapi3.T)
		want  string
	}{
		{"bare array", serve(unbounded()), "GET /v1/new 200 body is an array without maxItems"},
		{"array in an object", serve(object().WithProperty("rows", unbounded())), "body.rows is an array without"},
		{"array in a bounded array", serve(openapi3.NewArraySchema().WithMaxItems(5).WithItems(unbounded())), "body[] is an array without"},
		{"array in a map", serve(object().WithAdditionalProperties(unbounded())), "body.* is an array without"},
		{"array in oneOf", serve(openapi3.NewOneOfSchema(object(), unbounded())), "body is an array without"},
		{"array with no type", serve(&openapi3.Schema{Items: object().NewRef()}), "body is an array without"},
		{"array behind a reference", func(doc *openapi3.T) { schema(doc, "EventBatch").Properties["missing"].Value.MaxItems = nil }, "batchGet 200 body.missing is an array without"},
		{"array in an error", func(doc *openapi3.T) { schema(doc, "Problem").Properties["errors"].Value.MaxItems = nil }, "422 body.errors is an array without"},
		{"array in a recursive schema", func(doc *openapi3.T) {
			node := object()
			serve(node.WithProperty("children", openapi3.NewArraySchema().WithItems(node)))(doc)
		}, "body.children is an array without"},

		{"cursor alone", serve(object().WithProperty("next_cursor", openapi3.NewStringSchema())), "GET /v1/new 200 body has next_cursor but no items"},
		{"cursor in allOf", serve(openapi3.NewAllOfSchema(object().WithProperty("next_cursor", openapi3.NewStringSchema()))), "has next_cursor but no total_in_scope"},
		{"cursor further in", func(doc *openapi3.T) { serve(object().WithProperty("events", page(doc)))(doc) }, "body.events has next_cursor but is not the whole body"},
		{"no total", func(doc *openapi3.T) { delete(page(doc).Properties, "total_in_scope") }, "but no total_in_scope"},
		{"no fingerprint", func(doc *openapi3.T) { delete(page(doc).Properties, "fingerprint") }, "but no fingerprint"},
		{"total as text", func(doc *openapi3.T) { page(doc).WithProperty("total_in_scope", openapi3.NewStringSchema()) }, "but no total_in_scope of type integer"},
		{"optional snapshot", func(doc *openapi3.T) { page(doc).Required = []string{"items", "next_cursor", "fingerprint"} }, "but as_of is optional"},
		{"cursor that cannot end", func(doc *openapi3.T) { page(doc).Properties["next_cursor"].Value.Nullable = false }, "it cannot be null"},
		{"larger page", func(doc *openapi3.T) { page(doc).Properties["items"].Value.WithMaxItems(1000) }, "the maxItems of items is not 200"},
		{"no limit", drop("limit"), "does not take the shared limit"},
		{"no cursor", drop("cursor"), "does not take the shared cursor"},
		{"limit of its own", func(doc *openapi3.T) {
			drop("limit")(doc)
			doc.Paths.Find("/v1/events").Get.AddParameter(openapi3.NewQueryParameter("limit").WithSchema(limit(doc)))
		}, "does not take the shared limit"},
		{"other maximum", func(doc *openapi3.T) { limit(doc).WithMax(500) }, "the shared limit is not"},
		{"other default", func(doc *openapi3.T) { limit(doc).WithDefault(20.0) }, "the shared limit is not"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			doc := load(t)
			tt.spoil(doc)
			if got := strings.Join(breaches(doc), "\n"); !strings.Contains(got, tt.want) {
				t.Errorf("breaches:\n%s\nwant one with %q", got, tt.want)
			}
		})
	}
}

func load(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// breaches returns a sentence for each way in which doc breaks the rule.
func breaches(doc *openapi3.T) (found []string) {
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			for status, response := range op.Responses.Map() {
				for _, content := range response.Value.Content {
					c := contract{parameters: slices.Concat(item.Parameters, op.Parameters)}
					c.check("body", content.Schema, nil)
					for _, breach := range c.breaches {
						found = append(found, fmt.Sprintf("%s %s %s %s", method, path, status, breach))
					}
				}
			}
		}
	}
	slices.Sort(found)
	return found
}

// A contract checks one answer of an operation that takes these parameters.
type contract struct {
	parameters openapi3.Parameters
	breaches   []string
}

// check goes through the schema of a part of the body. It does not go again
// into the schemas that it is already within.
func (c *contract) check(part string, ref *openapi3.SchemaRef, within []*openapi3.Schema) {
	if ref == nil || slices.Contains(within, ref.Value) {
		return
	}
	s := merged(ref.Value)
	within = append(within, ref.Value)
	if (s.Type.Includes("array") || s.Items != nil) && s.MaxItems == nil {
		c.breaches = append(c.breaches, part+" is an array without maxItems")
	}
	if s.Properties["next_cursor"] != nil {
		for _, lack := range c.lacks(part, s) {
			c.breaches = append(c.breaches, part+" has next_cursor but "+lack)
		}
	}
	for name, property := range s.Properties {
		c.check(part+"."+name, property, within)
	}
	for _, choice := range slices.Concat(s.OneOf, s.AnyOf) {
		c.check(part, choice, within)
	}
	c.check(part+"[]", s.Items, within)
	c.check(part+".*", s.AdditionalProperties.Schema, within)
}

// merged returns s with its allOf folded in, so that a page may be composed of
// a shared envelope and its own items.
func merged(s *openapi3.Schema) openapi3.Schema {
	m := *s
	m.Properties = openapi3.Schemas{}
	for _, ref := range s.AllOf {
		other := merged(ref.Value)
		maps.Copy(m.Properties, other.Properties)
		m.Required = slices.Concat(m.Required, other.Required)
		m.OneOf = slices.Concat(m.OneOf, other.OneOf, other.AnyOf)
		m.Type, m.Items, m.MaxItems = cmp.Or(m.Type, other.Type), cmp.Or(m.Items, other.Items), cmp.Or(m.MaxItems, other.MaxItems)
		m.AdditionalProperties.Schema = cmp.Or(m.AdditionalProperties.Schema, other.AdditionalProperties.Schema)
	}
	maps.Copy(m.Properties, s.Properties)
	return m
}

// lacks says what keeps a schema with a cursor from being the one envelope.
func (c *contract) lacks(part string, page openapi3.Schema) (lacks []string) {
	if part != "body" {
		lacks = append(lacks, "is not the whole body")
	}
	envelope := map[string]string{"items": "array", "next_cursor": "string", "total_in_scope": "integer", "as_of": "integer", "fingerprint": "string"}
	for name, kind := range envelope {
		property := page.Properties[name]
		switch {
		case property == nil || !property.Value.Type.Includes(kind):
			lacks = append(lacks, fmt.Sprintf("no %s of type %s", name, kind))
		case name != "total_in_scope" && !slices.Contains(page.Required, name): // include_total=false leaves it out
			lacks = append(lacks, name+" is optional")
		case name == "next_cursor" && !property.Value.PermitsNull():
			lacks = append(lacks, "it cannot be null")
		case name == "items" && !equals(property.Value.MaxItems, keyset.MaxLimit):
			lacks = append(lacks, fmt.Sprintf("the maxItems of items is not %d", keyset.MaxLimit))
		}
	}
	for _, name := range []string{"limit", "cursor"} {
		i := slices.IndexFunc(c.parameters, func(p *openapi3.ParameterRef) bool { return p.Ref == "#/components/parameters/"+name })
		if i < 0 {
			lacks = append(lacks, "the operation does not take the shared "+name)
		} else if s := c.parameters[i].Value.Schema.Value; name == "limit" &&
			(!equals(s.Min, 0) || !equals(s.Max, keyset.MaxLimit) || s.Default != float64(keyset.DefaultLimit)) {
			lacks = append(lacks, fmt.Sprintf("the shared limit is not 0 to %d with a default of %d", keyset.MaxLimit, keyset.DefaultLimit))
		}
	}
	return lacks
}

func equals[T comparable](p *T, want T) bool { return p != nil && *p == want }
