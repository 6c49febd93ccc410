package main

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/batchget"
)

// The insights that only auditapi and plain SQL are asked for.
const (
	flowTree = "flows:tree"        // the events of a flow, and of all that it started
	states   = "entities:batchGet" // the time of each entity's latest event
	session  = "events"            // the first page of a session, with its total
)

func subjectReads(p *profile) []read {
	parents, sessions := p.rank(func(e *client.Event) string { return e.ParentFlow.CorrelationID }).all(), p.rank(sessionOf).all()
	withEntity := slices.DeleteFunc(slices.Clone(p.events), func(e *client.Event) bool { return e.Entity.ID == "" })
	return []read{
		{name: "subjects/tree", concurrent: true, query: given(parents, func(d draw) query {
			return query{Insight: flowTree}.where("correlation_id", d.pick(parents))
		})},
		{name: "subjects/states", concurrent: true, query: given(p.entities.all(), func(d draw) query {
			q := query{Insight: states, To: d.allTime().To}
			for range pageSize {
				e := withEntity[d.IntN(len(withEntity))].Entity
				q.Entities = append(q.Entities, client.EntityKey{Type: e.Type, ID: e.ID})
			}
			q.Entities = batchget.Distinct(q.Entities)
			return q
		})},
		{name: "subjects/session", query: given(sessions, func(d draw) query {
			return d.allTime().where("session_id", d.pick(sessions)).about(session)
		})},
	}
}

func (a *auditapi) readSubjects(q query, params url.Values) (call, error) {
	if q.Insight != session {
		params.Del("limit")
	}
	path := "/v1/" + q.Insight + "?" + params.Encode()
	switch q.Insight {
	case session:
		return a.wire.prepare(path, a.header(""), nil, decodeEnvelope)
	case flowTree:
		return a.wire.prepare(path, a.header(""), nil, decodeAs(func(tree client.FlowTree) (got answer) {
			for _, flow := range tree.Flows {
				for _, e := range flow.Events {
					got.Items = append(got.Items, item{ID: e.ID.String(), Timestamp: e.Timestamp})
				}
			}
			return got
		}))
	}
	body, err := json.Marshal(map[string]any{"ids": q.Entities, "to": stamp(q.To)})
	if err != nil {
		return nil, err
	}
	return a.wire.prepare("/v1/"+states, a.header("application/json"), body, decodeAs(func(found client.EntityStates) (got answer) {
		for _, state := range found.Items {
			got.Items = append(got.Items, item{ID: state.Type + " " + state.ID, Timestamp: state.Event.Timestamp})
		}
		return got
	}))
}

func decodeAs[T any](convert func(T) answer) decoder {
	return func(_ http.Header, body []byte) (answer, error) {
		var decoded T
		err := json.Unmarshal(body, &decoded, lenient)
		return convert(decoded), err
	}
}

// subjectStatement is [statement] for these insights. It does less than auditapi: it gives no figures of a flow,
// and keeps no record of who asked for a session, for which it has no index.
func subjectStatement(args *parameters, table string, q query) (string, error) {
	switch q.Insight {
	case flowTree:
		return fmt.Sprintf(`
			WITH RECURSIVE tree (flow) AS (
				SELECT %s::text UNION SELECT target_flow_correlation_id FROM tree JOIN %s ON parent_flow_correlation_id = flow
			)
			SELECT %s FROM %[2]s WHERE parent_flow_correlation_id = ANY (ARRAY(TABLE tree))`, args.add(q.Filters[0].Values[0]), table, selected(q)), nil
	case states:
		var types, ids []string
		for _, e := range q.Entities {
			types, ids = append(types, e.Type), append(ids, e.ID)
		}
		// Of two columns called id, the answer has the last.
		return fmt.Sprintf(`
			SELECT latest.*, kind || ' ' || name AS id FROM unnest(%s::text[], %s::text[]) AS asked (kind, name), LATERAL (
				SELECT %s FROM %s WHERE entity_id = name AND coalesce(entity_type, '') = kind AND timestamp < %s
				ORDER BY timestamp DESC LIMIT 1
			) AS latest`, args.add(types), args.add(ids), selected(q), table, args.add(q.To)), nil
	case session:
		return fmt.Sprintf(`
			SELECT %s, count(*) OVER () AS total FROM %s WHERE actor_context->>'session_id' = %s AND timestamp < %s
			ORDER BY timestamp DESC, id DESC LIMIT %d`, selected(q), table, args.add(q.Filters[0].Values[0]), args.add(q.To), q.Limit), nil
	}
	return "", errNotOffered
}
