package server

import (
	"net/url"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/problem"
)

// A scopeBody is a scope as a body has it: each parameter a value or an array of values.
type scopeBody map[string]jsontext.Value

func (b scopeBody) params() (url.Values, error) {
	params := url.Values{}
	for name, text := range b {
		params[name] = []string{}
		for _, value := range gjson.ParseBytes(text).Array() { // of one, if it is no array
			switch value.Type {
			case gjson.String:
				params.Add(name, value.Str)
			case gjson.Number, gjson.True, gjson.False:
				params.Add(name, value.Raw)
			default:
				return nil, problem.New(problem.InvalidBody, `scope: %.80q must be a value or an array of values; a filter on metadata is named "metadata.KEY"`, name)
			}
		}
	}
	return params, nil
}
