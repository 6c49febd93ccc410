package client

import (
	"net/url"
	"strings"
)

// Parameters returns the query of the read that e is an extract of.
func (e Extract) Parameters() (url.Values, error) {
	body, err := e.body()
	if err != nil {
		return nil, err
	}
	setText(body.Scope, "fields", strings.Join(body.Fields, ","))
	return body.Scope, nil
}
