package sqlpage

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A query is the tokens of some SQL in lower case, less its comments, with
// every string emptied. The check needs no grammar, only keywords that are
// really keywords, and the parentheses that say which clause goes with which.
type query []string

// hole stands for text that is not known.
const hole = "\x00"

var tokens = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/` + // comments
	`|[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|\$(?:[A-Za-z_]\w*)?\$.*?\$(?:[A-Za-z_]\w*)?\$` + // strings
	`|"[^"]*"|` + "`[^`]*`" + `|[$@:?]?[\pL\w]+` + // names, numbers and parameters
	`|::|->>?|[<>=@#~!&|]+|\S`)

func lex(sql string) (q query) {
	for _, token := range tokens.FindAllString(sql, -1) {
		switch {
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case strings.HasSuffix(token, "'"), len(token) > 1 && strings.HasSuffix(token, "$"):
			q = append(q, "''")
		default:
			q = append(q, strings.ToLower(token))
		}
	}
	return q
}

func (q query) readsRows() bool { return slices.Contains(q, "select") || q.changesRows() }

func (q query) changesRows() bool { return slices.Contains(q, "set") || slices.Contains(q, "delete") }

// at returns token i, or "" beyond either end.
func (q query) at(i int) string {
	if i < 0 || i >= len(q) {
		return ""
	}
	return q[i]
}

// keyword returns token i, unless it is a column that follows its table's name.
func (q query) keyword(i int) string {
	if q.at(i-1) == "." {
		return ""
	}
	return q[i]
}

// fault says what is wrong with the way that q pages, or returns "". The first
// page of a walk by key has no key to start from, so it is excused by another
// query in siblings that has the same order and does compare the key.
func (q query) fault(siblings []query) string {
	for i := range q {
		if (q.keyword(i) == "offset" || q.keyword(i) == "limit" && q.at(i+2) == ",") && q.isAbove(i+1, 0) {
			return "pages by OFFSET, which skips and repeats rows when the table changes"
		}
	}
	for i := range q {
		count := i + 1
		if q.keyword(i) == "fetch" && (q.at(count) == "first" || q.at(count) == "next") {
			count++
		} else if q.keyword(i) != "limit" {
			continue
		}
		if !q.isAbove(count, 1) || slices.Contains(q, hole) || slices.Contains(q.around(i), "locked") {
			continue
		}
		keys := q.orderBy(i)
		continues := func(next query) bool {
			return len(keys) > 0 && !slices.Equal(next, q) && slices.Equal(next.orderBy(len(next)-1), keys) && next.compares(keys)
		}
		// Rows in no order have no key to go on from, unless the statement takes
		// them out of its own condition, as a purge does.
		ordered := slices.Contains(q.around(i), "order") || q.changesRows()
		if keyed := ordered && q.around(i).compares(keys); !keyed && !slices.ContainsFunc(siblings, continues) {
			return "has a LIMIT but no key to go on from, which leaves out every row beyond it"
		}
	}
	return ""
}

// isAbove reports whether token i begins a count that may be greater than n.
func (q query) isAbove(i, n int) bool {
	token := q.at(i)
	if token == "(" {
		return q.at(i+2) != ")" || q.isAbove(i+1, n)
	}
	if number, err := strconv.Atoi(strings.ReplaceAll(token, "_", "")); err == nil {
		return number > n
	}
	return token == "sqlc" || strings.IndexAny(token, "$@:?"+hole) == 0 && token != "::"
}

// around returns the tokens of the innermost statement or parentheses that
// hold token i.
func (q query) around(i int) query {
	return q[q.edge(i, -1)+1 : q.edge(i, +1)]
}

// edge goes from token i in a direction, and returns the index of the first
// semicolon or unmatched parenthesis, or one beyond the end.
func (q query) edge(i, step int) int {
	for depth := 0; ; {
		switch i += step; q.at(i) {
		case "", ";":
			return i
		case "(":
			depth += step
		case ")":
			depth -= step
		}
		if depth < 0 {
			return i
		}
	}
}

// orderBy returns the columns of the ORDER BY that goes with token i.
func (q query) orderBy(i int) (columns []string) {
	clause := q[q.edge(i, -1)+1 : i+1]
	for j := len(clause) - 2; j >= 0; j-- {
		if clause[j] == "order" && clause[j+1] == "by" {
			clause = clause[j+2:]
			if end := slices.IndexFunc(clause, oneOf("limit", "fetch")); end >= 0 {
				clause = clause[:end]
			}
			return q.unalias(clause.names())
		}
	}
	return nil
}

// unalias adds to names the columns that q renames to one of them.
func (q query) unalias(names []string) []string {
	for i := 1; i+1 < len(q); i++ {
		if q[i] == "as" && slices.Contains(names, strings.Trim(q[i+1], quotes)) {
			names = append(names, q[i-1:i].names()...)
		}
	}
	return names
}

// compares reports whether q has an inequality on one of keys, or on anything
// if there are no keys.
func (q query) compares(keys []string) bool {
	isBoundary := oneOf("where", "and", "or", "on", "having", "order", "limit")
	for i, token := range q {
		if token != "<" && token != ">" && token != "<=" && token != ">=" {
			continue
		}
		from, to := i, i
		for from > 0 && !isBoundary(q[from-1]) {
			from--
		}
		for to < len(q) && !isBoundary(q[to]) {
			to++
		}
		if len(keys) == 0 || slices.ContainsFunc(q[from:to].names(), func(name string) bool { return slices.Contains(keys, name) }) {
			return true
		}
	}
	return false
}

func oneOf(keywords ...string) func(string) bool {
	return func(token string) bool { return slices.Contains(keywords, token) }
}

const quotes = "\"`"

var identifier = regexp.MustCompile(`^[\pL_` + quotes + `]`)

// names returns the identifiers of q without their quotes and table names.
func (q query) names() (names []string) {
	for i, token := range q {
		if identifier.MatchString(token) && q.at(i+1) != "." {
			names = append(names, strings.Trim(token, quotes))
		}
	}
	return names
}
