package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// postgrest is the plain table behind a server that speaks PostgREST's protocol.
type postgrest struct {
	plain
	wire *wire
}

func (postgrest) name() string   { return namePostgREST }
func (postgrest) batchSize() int { return 20 }

func (p postgrest) empty(ctx context.Context) (contender, func(), error) {
	_, dispose, err := p.plain.empty(ctx)
	p.table = emptyTable
	return p, dispose, err
}

func (p postgrest) read(q query) (call, error) {
	params, err := postgrestParams(q)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if q.Total {
		header.Set("Prefer", "count=exact")
	}
	return p.wire.prepare("/"+p.table+"?"+params.Encode(), header, nil, func(header http.Header, body []byte) (answer, error) {
		return decodeRows(q, header, body)
	})
}

func postgrestParams(q query) (url.Values, error) {
	filters, err := matches(q)
	if err != nil || q.Conditions != nil {
		return nil, errNotOffered
	}
	params := url.Values{"select": {selected(q)}}
	if q.IDs != nil {
		params.Set("id", "in.("+strings.Join(q.IDs, ",")+")")
		return params, nil
	}
	if q.Limit == 0 {
		params.Set("select", "id")
	} else {
		params.Set("order", "timestamp.desc,id.desc")
	}
	if !q.Few || q.Limit == 0 { // With a limit, the count takes a second pass.
		params.Set("limit", strconv.Itoa(q.Limit))
	}
	if !q.From.IsZero() {
		params.Add("timestamp", "gte."+postgrestText(stamp(q.From)))
	}
	if q.After != nil {
		at := postgrestText(stamp(q.After.Last.Timestamp))
		params.Add("timestamp", "lte."+at)
		params.Add("or", "(timestamp.lt."+at+",id.lt."+q.After.Last.ID+")")
	} else if !q.To.IsZero() {
		params.Add("timestamp", "lt."+postgrestText(stamp(q.To)))
	}
	for _, m := range filters {
		values := each(m.values, postgrestText)
		test := "in.(" + strings.Join(values, ",") + ")"
		if len(values) == 1 {
			test = "eq." + values[0]
		}
		switch len(m.columns) {
		case 0:
			params.Add("metadata->>"+postgrestText(m.key), test)
		case 1:
			params.Add(m.columns[0], test)
		default:
			params.Add("or", "("+strings.Join(m.columns, "."+test+",")+"."+test+")")
		}
	}
	return params, nil
}

var postgrestEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`)

func postgrestText(value string) string { return `"` + postgrestEscapes.Replace(value) + `"` }

// A plainRow has every standard field, so that a walk decodes as much here as through auditapi's client.
type plainRow struct {
	ID          string            `json:"id"`
	Timestamp   time.Time         `json:"timestamp"`
	Activity    string            `json:"activity_id"`
	Type        string            `json:"activity_type"`
	Group       string            `json:"activity_group"`
	Status      string            `json:"activity_status"`
	Sequence    int64             `json:"activity_sequence"`
	ParentType  string            `json:"parent_flow_type"`
	ParentGroup string            `json:"parent_flow_group"`
	ParentID    string            `json:"parent_flow_correlation_id"`
	TargetType  string            `json:"target_flow_type"`
	TargetGroup string            `json:"target_flow_group"`
	TargetID    string            `json:"target_flow_correlation_id"`
	EntityType  string            `json:"entity_type"`
	EntityID    string            `json:"entity_id"`
	ActorID     string            `json:"actor_id"`
	ActorIDType string            `json:"actor_id_type"`
	ActorType   string            `json:"actor_type"`
	ActorRole   string            `json:"actor_role"`
	Context     jsontext.Value    `json:"context"`
	Metadata    map[string]string `json:"metadata"`
}

func decodeRows(q query, header http.Header, body []byte) (got answer, err error) {
	var rows []plainRow
	if err := json.Unmarshal(body, &rows); err != nil {
		return got, err
	}
	if q.Few {
		rows = rows[:min(len(rows), q.Limit)]
	}
	for _, row := range rows {
		if row.ID != "" { // SmoothDB gives an empty page with a count as one row of nulls.
			got.Items = append(got.Items, item{ID: row.ID, Timestamp: row.Timestamp})
		}
	}
	if q.Total {
		_, total, _ := strings.Cut(header.Get("Content-Range"), "/")
		if got.Total, err = strconv.ParseInt(total, 10, 64); err != nil {
			return got, fmt.Errorf("no total in Content-Range: %w", err)
		}
	}
	return got, nil
}

func (p postgrest) write(events [][]byte) (call, error) {
	body := []byte{'['}
	for _, line := range events {
		row, err := flatRow(line, false)
		if err != nil {
			return nil, err
		}
		body = append(append(body, row...), ',')
	}
	body[len(body)-1] = ']'
	return p.wire.prepare("/"+p.table, http.Header{"Content-Type": {"application/json"}}, body, nil)
}
