package main

import (
	"errors"
	"maps"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/scope"
)

// scopeFlags gives cmd a flag for each list parameter that chooses events, and returns the scope that they fill.
func scopeFlags(cmd *cobra.Command) *client.Scope {
	s, flags := &client.Scope{}, cmd.Flags()
	flags.SortFlags = false
	once(flags, "from", "the earliest `TIME`, inclusive: RFC 3339, a date, today, yesterday, or such as -30d", setText(&s.FromText))
	once(flags, "to", "the `TIME` to stop before, in the forms of --from", setText(&s.ToText))
	once(flags, "timezone", "the IANA `ZONE` of dates (default UTC)", setText(&s.Timezone))
	filterFlag(flags, &s.Filter)
	for _, name := range filter.ParamNames() {
		values := valuesIn(s, name)
		flags.Func(flagOf(name), "only events whose "+strings.Join(pathsOf(name), " or ")+" is `VALUE`", func(value string) error {
			*values = append(*values, value)
			return nil
		})
	}
	s.Metadata = map[string][]string{}
	metadataFlag(flags, func(key, value string) { s.Metadata[key] = append(s.Metadata[key], value) })
	once(flags, "after-seq", "only events whose seq is above `N`", setSeq(func(n int64) { s.AfterSeq = n }))
	once(flags, "fingerprint", "fail unless the log still has the `FINGERPRINT` that came with the seq", setText(&s.Fingerprint))
	once(flags, "log", "the `LOG`: events (the default) or system", setText(&s.Log))
	retainedOnlyFlag(cmd, s)
	cmd.Long += "\n\n" + scopeHelp
	cmd.PreRun = func(cmd *cobra.Command, _ []string) { hintAtFilters(cmd, *s) }
	return s
}

const scopeHelp = `Flags such as --actor-id match exactly. Repeat one for "any of"; a comma is part of the value.
--filter asks anything else:
  activity_type = "Delete*"      a wildcard at either end     error_code:*    has a value
  context.duration_ms > 500      also != < <= >=              "timed out"     any standard field has the text
  context.error:"timed out"      contains, in any case        AND OR NOT ( )  join them`

func flagOf(parameter string) string { return strings.ReplaceAll(parameter, "_", "-") }

// valuesIn returns the member of s for a list parameter.
func valuesIn(s *client.Scope, parameter string) *[]string {
	member := reflect.ValueOf(s).Elem().FieldByNameFunc(func(field string) bool {
		return strings.EqualFold(field, strings.ReplaceAll(parameter, "_", ""))
	})
	values, _ := member.Addr().Interface().(*[]string)
	return values
}

// pathsOf returns what a list parameter matches.
func pathsOf(parameter string) (paths []string) {
	for f := range event.Where(func(f event.Field) bool { return f.Filter() == parameter }).Fields() {
		paths = append(paths, filteredPath(f))
	}
	return paths
}

func metadataFlag(flags *pflag.FlagSet, add func(key, value string)) {
	flags.Func("metadata", "only events whose metadata has `KEY=VALUE`", func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if filter := meantForMetadata(pair); !ok && filter != "" {
			return errors.New("write it as KEY=VALUE, or compare with --filter " + shellWord(filter))
		} else if !ok {
			return errors.New("write it as KEY=VALUE")
		}
		add(key, value)
		return nil
	})
}

// filteredPath returns what a field's filter matches: the field or, in free JSON, the member of that name.
func filteredPath(f event.Field) string {
	if f.Type() == event.JSON {
		return f.String() + "." + f.Filter()
	}
	return f.String()
}

func retainedOnlyFlag(cmd *cobra.Command, s *client.Scope) {
	cmd.Flags().BoolVar(&s.RetainedOnly, "retained-only", false, "accept a scope from which a purge has removed events")
}

func asOfFlag(cmd *cobra.Command, s *client.Scope) {
	once(cmd.Flags(), "as-of", "read the log as it was when its last seq was `N`", setSeq(func(n int64) { s.AsOf = &n }))
}

// fixTimes resolves such bounds as -1h and today, which would otherwise move with each read of the scope.
func fixTimes(s *client.Scope, now time.Time) error {
	query := url.Values{"from": {s.FromText}, "to": {s.ToText}, "timezone": {s.Timezone}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	r, err := scope.ParseList(query.Encode(), now)
	if err != nil {
		return err
	}
	if query.Has("from") {
		s.FromText = r.From.String()
	}
	if query.Has("to") {
		s.ToText = r.To.String()
	}
	return nil
}

// fieldsFlag returns the names that --fields will hold.
func fieldsFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("fields", []string{"standard"},
		"comma-separated `PATHS`, or standard and restricted; standard leaves out "+strings.Join(event.Restricted.Paths(), ", "))
}
