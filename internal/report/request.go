package report

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// The resources.
const (
	Events   = "events"
	Entities = "entities"
	Flows    = "flows"
	Stats    = "stats"
	Changes  = "changes"
)

// maxQueryBytes keeps a request, however it is spelled, within a record of the system log.
const maxQueryBytes = 256 << 10

// A Request says what an extract is of.
type Request struct {
	Resource string        `json:"resource"`
	Scope    url.Values    `json:"scope"` // the parameters of the resource's read
	Fields   []string      `json:"fields,omitempty"`
	Format   export.Format `json:"format"`
}

// AtOnce reports whether the rows come in one answer, so that a run of them has succeeded when it is made.
func (r Request) AtOnce() bool { return r.Resource == Stats || r.Resource == Changes }

// A query is a parsed Request. A read changes it, so each read needs a new one.
type query struct {
	*scope.Request
	breakdown scope.Breakdown
}

// parse checks r, and resolves its relative times as of now.
func (r Request) parse(now time.Time) (q query, err error) {
	params := url.Values{}
	maps.Copy(params, r.Scope)
	for name, values := range params {
		if slices.Contains([]string{"limit", "cursor", "include_total", "fields"}, name) {
			return q, invalid("scope cannot have %s: an extract is never a page, and its fields go beside the scope", name)
		} else if len(values) == 0 {
			return q, invalid("scope: %.80q has no value; give it one or leave it out", name)
		}
	}
	if slices.ContainsFunc(r.Fields, func(path string) bool { return strings.Contains(path, ",") }) {
		return q, invalid("fields: a path cannot have a comma; give each on its own")
	} else if len(r.Fields) > 0 {
		params.Set("fields", strings.Join(r.Fields, ","))
	}
	switch text := params.Encode(); {
	case r.Format.MediaType() == "":
		return q, invalid("format must be csv, ndjson or parquet")
	case len(text) > maxQueryBytes:
		return q, invalid("scope and fields are longer than %d KiB as a query; split the extract", maxQueryBytes>>10)
	case r.Resource == Events:
		q.Request, err = scope.ParseList(text, now)
	case r.Resource == Entities:
		q.Request, err = scope.ParseEntities(text, now)
	case r.Resource == Flows:
		q.Request, err = scope.ParseFlows(text, now)
	case r.Resource == Stats:
		q.Request, q.breakdown, err = scope.ParseEventStats(text, now)
	case r.Resource == Changes:
		q.Request, err = scope.ParseChangeStats(text, now)
	default:
		return q, invalid("resource must be events, entities, flows, stats or changes")
	}
	if err != nil {
		return q, scope.Problem(problem.InvalidBody, err)
	}
	return q, nil
}

func invalid(format string, args ...any) error {
	return problem.New(problem.InvalidBody, format, args...)
}

// restricted returns the restricted fields that q reads or filters on.
func (q query) restricted() event.Set {
	return q.Projection.Fields&event.Restricted | q.Restricted()
}

// needs returns the permissions that making or fetching a run of q takes.
func (q query) needs() []auth.Permission {
	needs := []auth.Permission{auth.Export, auth.Read}
	if q.Log == scope.SystemLog {
		needs[1] = auth.Admin
	}
	if q.restricted() != 0 {
		needs = append(needs, auth.Restricted)
	}
	return needs
}
