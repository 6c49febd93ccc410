package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// A place is a field, or one key of the metadata or of a JSON object.
type place struct {
	Field event.Field
	Key   string
}

// column returns the name of the field in the peers' flat row.
func (p place) column() string { return strings.ReplaceAll(p.Field.String(), ".", "_") }

// String spells the place as auditapi takes it.
func (p place) String() string {
	if p.Key == "" {
		return p.Field.String()
	}
	return p.Field.String() + "." + client.Where("?", p.Key).String()
}

// A test is what a condition asks of a value.
type test int

const (
	equals test = iota
	startsWith
	endsWith
	contains      // in any letter case
	containsWords // the same, for text that occurs only as whole words, which VictoriaLogs finds faster
	notBelow      // of whole numbers
	below
	anywhere // some standard field contains the text; the place is unused
)

// A condition is one term of auditapi's parameter filter, which each peer translates.
type condition struct {
	place
	Test  test
	Value string
	Not   bool
}

func (q query) when(conditions ...condition) query {
	q.Conditions = conditions
	return q
}

func (c condition) sign() string {
	if c.Not {
		return "NOT "
	}
	return ""
}

// filterText returns the filter that has all of some conditions.
func filterText(conditions []condition) string {
	terms := make([]string, len(conditions))
	for i, c := range conditions {
		quoted := client.Where("?", c.Value).String()
		switch subject := fmt.Sprint(c.place); c.Test {
		case equals:
			terms[i] = subject + " = " + quoted
		case startsWith:
			terms[i] = subject + " = " + client.Where(`"?*"`, c.Value).String()
		case endsWith:
			terms[i] = subject + " = " + client.Where(`"*?"`, c.Value).String()
		case contains, containsWords:
			terms[i] = subject + ":" + quoted
		case notBelow:
			terms[i] = subject + " >= " + c.Value
		case below:
			terms[i] = subject + " < " + c.Value
		case anywhere:
			terms[i] = quoted
		}
		terms[i] = c.sign() + terms[i]
	}
	return strings.Join(terms, " AND ")
}

// sql returns the condition for PostgreSQL or ClickHouse. Its negation holds for an event with no value too.
func (c condition) sql(d dialect) string {
	var term string
	switch c.Test {
	case equals:
		term = textAt(d, c.place) + " = " + d.text(c.Value)
	case startsWith:
		term = textAt(d, c.place) + " LIKE " + d.text(likeEscapes.Replace(c.Value)+"%")
	case endsWith:
		term = textAt(d, c.place) + " LIKE " + d.text("%"+likeEscapes.Replace(c.Value))
	case contains, containsWords:
		term = d.contains(textAt(d, c.place), c.Value)
	case notBelow:
		term = d.number(c.place) + " >= " + c.Value
	case below:
		term = d.number(c.place) + " < " + c.Value
	case anywhere:
		term = searchTerm(d, c.Value)
	}
	if c.Not {
		return "NOT coalesce(" + term + ", false)"
	}
	return "(" + term + ")"
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func textAt(d dialect, p place) string {
	switch {
	case p.Key == "":
		return p.column()
	case p.Field == event.Metadata:
		return d.metadata(p.Key)
	}
	return d.member(p)
}

// searchTerm looks in the columns that auditapi does, for text that is in no key of an object and is no number. Like
// auditapi, it passes over the ids if none could have the text.
func searchTerm(d dialect, text string) string {
	terms := []string{d.metadataContains(text), d.contains("context::text", text)}
	for _, c := range columns {
		if isText := strings.HasPrefix(c.postgres, "text"); isText && !restrictedColumns[c.name] {
			terms = append(terms, d.contains(c.name, text))
		}
	}
	if strings.Trim(strings.ToLower(text), "0123456789abcdef-") == "" {
		terms = append(terms, d.contains("id::text", text))
	}
	return strings.Join(terms, " OR ")
}

func (p *parameters) member(at place) string { return at.column() + "->>" + p.add(at.Key) + "::text" }
func (p *parameters) number(at place) string { return "(" + p.member(at) + ")::bigint" }
func (c clickhouse) member(at place) string  { return c.extract("String", at) }
func (c clickhouse) number(at place) string  { return c.extract("Int", at) }

// extract finds a key without parsing the JSON, which is several times faster.
func (c clickhouse) extract(kind string, at place) string {
	return fmt.Sprintf("simpleJSONExtract%s(%s, %s)", kind, at.column(), c.text(at.Key))
}

func (p *parameters) contains(operand, text string) string {
	return operand + " ILIKE " + p.add("%"+likeEscapes.Replace(text)+"%")
}

func (c clickhouse) contains(operand, text string) string {
	return "positionCaseInsensitive(" + operand + ", " + c.text(text) + ") > 0"
}

func (p *parameters) metadataContains(text string) string { return p.contains("metadata::text", text) }

func (c clickhouse) metadataContains(text string) string {
	return "arrayExists(value -> " + c.contains("value", text) + ", metadata.values)"
}

// logsQL returns the condition for VictoriaLogs, which has no search of every field.
func (c condition) logsQL() (string, error) {
	test, ok := map[test]string{
		equals:        "=" + strconv.Quote(c.Value),
		startsWith:    "=" + strconv.Quote(c.Value) + "*",
		endsWith:      "~" + strconv.Quote(regexp.QuoteMeta(c.Value)+"$"),
		contains:      "~" + strconv.Quote("(?i)"+regexp.QuoteMeta(c.Value)),
		containsWords: "i(" + strconv.Quote(c.Value) + ")",
		notBelow:      ">=" + c.Value,
		below:         "<" + c.Value,
	}[c.Test]
	if !ok {
		return "", errNotOffered
	}
	return c.sign() + c.logsField() + ":" + test, nil
}

func (p place) logsField() string {
	if p.Key == "" {
		return logsField(p.column())
	}
	return strconv.Quote(p.Field.String() + "." + p.Key)
}
