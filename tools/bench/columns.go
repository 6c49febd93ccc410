package main

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/client"
)

// A columnType is a column's definition in the plain table and in ClickHouse.
type columnType struct{ postgres, clickhouse string }

var (
	fewValues  = columnType{"text", "LowCardinality(String)"}
	manyValues = columnType{"text", "String CODEC(ZSTD)"}
	document   = columnType{"jsonb", "String CODEC(ZSTD)"}
)

type column struct {
	name string
	columnType
	value func(*client.Event) any // nil for NULL
}

// columns is the flat row of every peer. It has no place for raw.
var columns = []column{
	{"id", columnType{"uuid PRIMARY KEY", "UUID"}, func(r *client.Event) any { return r.ID }},
	{"timestamp", columnType{"timestamptz NOT NULL", "DateTime64(6, 'UTC') CODEC(Delta, ZSTD)"}, func(r *client.Event) any { return r.Timestamp }},
	{"activity_id", fewValues, func(r *client.Event) any { return orNull(r.ActivityID) }},
	{"activity_type", columnType{"text NOT NULL", fewValues.clickhouse}, func(r *client.Event) any { return r.ActivityType }},
	{"activity_group", fewValues, func(r *client.Event) any { return orNull(r.ActivityGroup) }},
	{"activity_status", fewValues, func(r *client.Event) any { return orNull(r.ActivityStatus) }},
	{"activity_sequence", columnType{"int", "UInt16"}, peerSequence},
	{"parent_flow_type", fewValues, func(r *client.Event) any { return orNull(r.ParentFlow.Type) }},
	{"parent_flow_group", fewValues, func(r *client.Event) any { return orNull(r.ParentFlow.Group) }},
	{"parent_flow_correlation_id", manyValues, func(r *client.Event) any { return orNull(r.ParentFlow.CorrelationID) }},
	{"target_flow_type", fewValues, func(r *client.Event) any { return orNull(r.TargetFlow.Type) }},
	{"target_flow_group", fewValues, func(r *client.Event) any { return orNull(r.TargetFlow.Group) }},
	{"target_flow_correlation_id", manyValues, func(r *client.Event) any { return orNull(r.TargetFlow.CorrelationID) }},
	{"entity_type", fewValues, func(r *client.Event) any { return orNull(r.Entity.Type) }},
	{"entity_id", manyValues, func(r *client.Event) any { return orNull(r.Entity.ID) }},
	{"entity_before_value", document, func(r *client.Event) any { return orNull(jsontext.Value(r.Entity.BeforeValue)) }},
	{"entity_after_value", document, func(r *client.Event) any { return orNull(jsontext.Value(r.Entity.AfterValue)) }},
	{"actor_id", manyValues, func(r *client.Event) any { return orNull(r.Actor.ID) }},
	{"actor_id_type", fewValues, func(r *client.Event) any { return orNull(r.Actor.IDType) }},
	{"actor_type", fewValues, func(r *client.Event) any { return orNull(r.Actor.ActorType) }},
	{"actor_role", fewValues, func(r *client.Event) any { return orNull(r.Actor.Role) }},
	{"actor_name", manyValues, func(r *client.Event) any { return orNull(r.Actor.Name) }},
	{"actor_context", document, func(r *client.Event) any { return orNull(jsontext.Value(r.Actor.Context)) }},
	{"context", document, func(r *client.Event) any { return orNull(jsontext.Value(r.Context)) }},
	{"metadata", columnType{"jsonb", "Map(LowCardinality(String), String) CODEC(ZSTD)"}, peerMetadata},
}

var restrictedColumns = map[string]bool{
	"entity_before_value": true, "entity_after_value": true, "actor_name": true, "actor_context": true,
}

// errorCodeKey is the metadata key under which the peers, which have no such column, keep error_code.
const errorCodeKey = "_error_code"

func orNull[T string | jsontext.Value](v T) any {
	if len(v) == 0 {
		return nil
	}
	return v
}

func peerSequence(r *client.Event) any {
	if r.ActivitySequence == nil {
		return nil
	}
	return *r.ActivitySequence
}

func peerMetadata(r *client.Event) any {
	switch {
	case r.ErrorCode != "":
		all := map[string]string{errorCodeKey: r.ErrorCode}
		for key, value := range r.Metadata {
			all[key] = value
		}
		return all
	case r.Metadata == nil:
		return nil
	}
	return r.Metadata
}

// definitions lists the columns for CREATE TABLE.
func definitions(dialect func(columnType) string) string {
	var list []string
	for _, c := range columns {
		list = append(list, fmt.Sprintf("%q %s", c.name, dialect(c.columnType)))
	}
	return strings.Join(list, ", ")
}

// selected lists the columns that q asks for.
func selected(q query) string {
	var names []string
	for _, c := range columns {
		if q.Restricted || !restrictedColumns[c.name] {
			names = append(names, c.name)
		}
	}
	return strings.Join(names, ",")
}

// flatRow returns an event as a JSON object with a member for each column. With quoted, documents are strings.
func flatRow(line []byte, quoted bool) ([]byte, error) {
	r, err := parseEvent(line)
	if err != nil {
		return nil, err
	}
	row := append(make([]byte, 0, 2*len(line)), '{')
	for _, c := range columns {
		row = append(append(append(row, '"'), c.name...), `":`...)
		if row, err = appendJSON(row, c.value(r), quoted); err != nil {
			return nil, err
		}
		row = append(row, ',')
	}
	row[len(row)-1] = '}'
	return row, nil
}

func appendJSON(row []byte, value any, quoted bool) ([]byte, error) {
	switch v := value.(type) {
	case string:
		return jsontext.AppendQuote(row, v)
	case jsontext.Value:
		if quoted {
			return jsontext.AppendQuote(row, v)
		}
		return append(row, v...), nil
	}
	text, err := json.Marshal(value)
	return append(row, text...), err
}

// A match is a filter in the peers' terms: one of the columns, or else the metadata key, has one of the values.
type match struct {
	columns []string
	key     string
	values  []string
}

// matches translates q's filters, or returns errNotOffered if q needs what the peers do not store.
func matches(q query) ([]match, error) {
	if q.AsOf != 0 || q.AfterSeq != 0 || q.Insight != "" {
		return nil, errNotOffered
	}
	all := make([]match, len(q.Filters))
	for i, f := range q.Filters {
		m := match{values: f.Values}
		key, isMetadata := strings.CutPrefix(f.Field, "metadata.")
		switch {
		case isMetadata:
			m.key = key
		case f.Field == "error_code":
			m.key = errorCodeKey
		case f.Field == "correlation_id":
			m.columns = []string{"parent_flow_correlation_id", "target_flow_correlation_id"}
		case f.Field == "outcome" && len(q.StatusesOf[f.Values[0]]) == 0:
			return nil, errNotOffered
		case f.Field == "outcome":
			m.columns, m.values = []string{"activity_status"}, q.StatusesOf[f.Values[0]]
		default:
			m.columns = []string{f.Field}
		}
		all[i] = m
	}
	return all, nil
}

// each applies spell to every value.
func each(values []string, spell func(string) string) []string {
	spelled := make([]string, len(values))
	for i, v := range values {
		spelled[i] = spell(v)
	}
	return spelled
}
