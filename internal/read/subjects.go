package read

import (
	"context"
	"slices"
	"strconv"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// Subjects returns a page of entities or flows. It may use buf for the items.
//
//completeness:page
func (r Reader) Subjects(ctx context.Context, p *auth.Principal, req *scope.Request, buf []byte) (Page, error) {
	grant, err := Admit(p, req)
	if err != nil {
		return Page{}, err
	}
	resource := "entities"
	if req.Class == insight.Flows {
		resource = "flows"
	}
	asked := req.Subjects
	if grant.SeesWhole(insight.Flows, "") != nil {
		// The key gets no status. To say which final steps are unmatched would tell it of events outside its pin.
		asked.FlowFilter.FinalSteps = nil
	}
	return r.walk(ctx, p, req, resource, buf, func(q *store.PageQuery, d *delivery) (store.Page, error) {
		page, listed, err := r.log(p, grant).Subjects(ctx, q, asked)
		if err != nil {
			return page, err
		}
		for i := range listed {
			if slices.Contains(req.Figures, "failed_steps") && len(listed[i].Figures.FailedSteps()) > insight.MaxFailedSteps {
				return page, problem.New(problem.TooLarge, "flow %.80q has more than %d failed steps; leave failed_steps out of fields",
					listed[i].ID, insight.MaxFailedSteps)
			}
			if !d.addItem(listed[i].Key, func(dst []byte) []byte { return appendListed(dst, &listed[i], &asked) }) {
				page.More = true
				break
			}
			if d.figure = listed[i].Figure; req.Drifted {
				d.compared = append(d.compared, listed[i].Drift.Previous, listed[i].Drift.Event)
			}
		}
		return page, nil
	})
}

// Admit checks that p may make a request for any kind of list. It replaces the restricted values in the request's
// filters by keyed hashes, so req cannot be admitted or read again.
func Admit(p *auth.Principal, req *scope.Request) (auth.Grant, error) {
	grant, err := admit(p, req)
	switch {
	case err != nil:
	case req.Drifted:
		err = grant.SeesWhole(insight.Entities, "drifted")
	case req.Unrecovered:
		err = grant.SeesWhole(insight.Entities, "unrecovered")
	case req.Class == insight.Flows && (len(req.Figures) > 0 && req.Limit > 0 || req.Narrows()):
		err = grant.SeesWhole(insight.Flows, "any figure of a flow, which only fields=correlation_id leaves out,")
	}
	return grant, err
}

func appendListed(dst []byte, item *query.Listed, asked *scope.Subjects) []byte {
	if asked.Class == insight.Flows {
		dst = appendText(append(dst, `{"correlation_id":`...), item.ID)
	} else {
		dst = appendEntity(dst, item.Subject)
	}
	dst = appendKey(append(dst, `,"sort_key":`...), item.Key)
	if item.Drift != nil {
		dst = appendDrift(dst, item.Drift)
	}
	return append(appendFigures(dst, &item.Figures, asked.Figures, asked.FlowFilter.FinalSteps), '}')
}

// appendEntity opens an object with an entity's type and id.
func appendEntity(dst []byte, entity insight.Subject) []byte {
	return appendText(append(appendText(append(dst, `{"type":`...), entity.Type), `,"id":`...), entity.ID)
}

func appendKey(dst []byte, key keyset.Key) []byte {
	e := event.Event{ID: key.ID, Timestamp: key.Timestamp, Seq: key.Seq}
	return e.AppendJSON(dst, event.Projection{Fields: event.Keys})
}

// appendFigures appends a member for each of the named figures. An entity has those of its Activity.
func appendFigures(dst []byte, f *insight.Flow, names []string, finalSteps *insight.FinalSteps) []byte {
	for _, name := range names {
		if name == "type" && f.Type == "" {
			continue
		}
		dst = append(append(append(dst, `,"`...), name...), `":`...)
		switch name {
		case "first_timestamp", "start":
			dst = appendTime(dst, f.First.Timestamp)
		case "last_timestamp":
			dst = appendTime(dst, f.Last.Timestamp)
		case "event_count":
			dst = strconv.AppendInt(dst, f.Events, 10)
		case "failure_count":
			dst = strconv.AppendInt(dst, f.Failures, 10)
		case "last_event_id":
			dst = event.AppendID(dst, f.Last.ID)
		case "type":
			dst = appendText(dst, f.Type)
		case "duration_us":
			dst = strconv.AppendInt(dst, f.Duration(), 10)
		case "last_step":
			dst = appendText(dst, f.LastStep())
		case "failed_steps":
			dst = appendArray(dst, f.FailedSteps(), appendText)
		case "failed_children":
			dst = strconv.AppendInt(dst, f.FailedChildren, 10)
		case "outcome":
			dst = appendText(dst, insight.Text(event.Outcomes[f.Outcome()]))
		case "status":
			dst = appendText(dst, f.Status(finalSteps))
		}
	}
	return dst
}

func appendText(dst []byte, text insight.Text) []byte {
	return append(append(append(dst, '"'), text...), '"')
}

func appendTime(dst []byte, t event.Micros) []byte { return append(t.Append(append(dst, '"')), '"') }

func appendArray[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}
