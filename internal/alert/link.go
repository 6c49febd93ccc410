package alert

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/window"
)

// count makes the query of a change's window, and counts what that very query lists. If no query can select the
// group, as when its value is too long for a filter, the query has every group, and the count still only this one.
func (r *round) count(ctx context.Context, m *member, c window.Change, f *Firing) error {
	f.From, f.To, f.AsOf = c.Window.From.Time(), c.Window.To.Time(), r.to.asOf
	params := url.Values{"from": {c.Window.From.String()}, "to": {c.Window.To.String()}}
	if maps.Copy(params, m.Scope); m.Log != scope.EventsLog {
		params.Set("log", m.Log)
	}
	req, err := scope.ParseList(params.Encode(), f.To)
	if err != nil {
		return err
	}
	selected := !m.rule.Grouped
	if m.rule.Grouped {
		f.Group = new(fmt.Sprintf("%.*s", event.MaxFilterable, textOf(c.Group)))
		narrower := m.narrow(params, c.Group)
		if ofGroup, err := scope.ParseList(narrower.Encode(), f.To); err == nil {
			params, req, selected = narrower, ofGroup, true
		}
	}
	req.RetainedOnly = true
	page, err := r.log.Ask(ctx, &req.Scope, store.Snapshot{AsOf: f.AsOf}, func(log *query.Log, sel query.Selection) (err error) {
		if selected {
			f.Count, err = log.Count(ctx, sel)
			return err
		}
		timelines, err := log.Timelines(ctx, sel, m.own.grouping, window.Whole, func(group []byte) bool { return string(group) == c.Group })
		f.Count = timelines[c.Group].Total()
		return err
	})
	if page.Purged {
		params.Set("retained_only", "true")
	}
	params.Set("as_of", fmt.Sprint(f.AsOf))
	params.Set("fingerprint", page.Fingerprint.String())
	f.Query = params.Encode()
	return err
}

// narrow returns the parameters of a list with only one group's events.
func (c *condition) narrow(params url.Values, group string) url.Values {
	params = maps.Clone(params)
	fields, term := c.own.grouping.Fields, "NOT "+c.GroupBy+":*"
	switch value := `"` + strings.ReplaceAll(group, "*", `\*`) + `"`; {
	case group != "" && fields.Len() == 1:
		params.Set(c.GroupBy, textOf(group))
		return params
	case group != "": // the first field with a value names the group
		paths := fields.Paths()
		term = fmt.Sprintf("(%s = %s OR (NOT %[1]s:* AND %[3]s = %[2]s))", paths[0], value, paths[1])
	}
	if given := params.Get("filter"); given != "" {
		term = "(" + given + ") AND " + term
	}
	params.Set("filter", term)
	return params
}

// textOf decodes the name of a group, which is escaped as in a JSON string.
func textOf(group string) string { return gjson.Parse(`"` + group + `"`).Str }
