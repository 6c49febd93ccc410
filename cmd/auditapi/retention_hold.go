package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/retention"
)

func holdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold --tenant T --reason TEXT",
		Short: "Place a legal hold on a scope, and print its id",
		Long: "Place a legal hold on a scope, and print its id. Until it is released, no event in the scope is purged or erased,\n" +
			"whenever it arrives. With no filter it holds the whole log. Repeat a filter for \"any of\".",
		Example: "  auditapi retention hold --tenant acme --entity-id V-1042 --from 2026-01-01 --reason \"Case 17\"",
		Args:    cobra.NoArgs,
	}
	params, flags := url.Values{}, cmd.Flags()
	param := func(name, usage string) {
		flags.Func(flagOf(name), usage, func(value string) error {
			params.Add(name, value)
			return nil
		})
	}
	param("from", "the earliest `TIME`, inclusive, as in a read")
	param("to", "the `TIME` to stop before")
	param("timezone", "the IANA `ZONE` of dates (default UTC)")
	var expression client.Filter
	filterFlag(flags, &expression)
	for _, name := range filter.ParamNames() {
		if event.Where(func(f event.Field) bool { return f.Filter() == name })&event.Restricted == 0 {
			param(name, "only the events that a read with this `VALUE` finds")
		}
	}
	metadataFlag(flags, func(key, value string) { params.Add(filter.LabelPrefix+key, value) })
	var reason string
	once(flags, "reason", "the `TEXT` that says why, for the system log", setText(&reason))
	_ = cmd.MarkFlagRequired("reason")
	forTenant(cmd, func(ctx context.Context, s *retention.Service, p *auth.Principal) error {
		if !expression.IsZero() {
			params.Set("filter", expression.String())
		}
		hold, err := s.Place(ctx, p, params, reason)
		if err != nil {
			return err
		}
		for _, x := range suspectsIn(exactMatchesOf(params)) {
			x.advise(cmd, "so the hold keeps only events with that very value")
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), hold.ID)
		return err
	})
	return cmd
}

func exactMatchesOf(params url.Values) client.Scope {
	s := client.Scope{Metadata: map[string][]string{}}
	for _, name := range filter.ParamNames() {
		*valuesIn(&s, name) = params[name]
	}
	for name, values := range params {
		if key, ok := strings.CutPrefix(name, filter.LabelPrefix); ok {
			s.Metadata[key] = values
		}
	}
	return s
}

func releaseCommand() *cobra.Command {
	var id uuid.UUID
	cmd := &cobra.Command{
		Use:   "release --tenant T ID",
		Short: "Release a legal hold; the next purge takes what only it kept",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
			if id, err = event.ParseID([]byte(args[0])); err != nil {
				return fmt.Errorf("the id %w; `auditapi retention show` lists the holds", err)
			}
			return nil
		}),
	}
	forTenant(cmd, func(ctx context.Context, s *retention.Service, p *auth.Principal) error {
		_, err := s.Release(ctx, p, id)
		return err
	})
	return cmd
}
