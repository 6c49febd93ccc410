package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/site"
)

// A tenantSite is a remote site as `status` shows it.
type tenantSite struct {
	Tenant string `json:"tenant"`
	api.Site
}

func allSites(ctx context.Context, s *site.Service) (all []tenantSite, err error) {
	operators, err := s.Auth.Operators(ctx)
	if err != nil {
		return nil, err
	}
	for _, operator := range operators {
		sites, err := s.Of(ctx, operator)
		if err != nil {
			return nil, err
		}
		for _, one := range sites {
			all = append(all, tenantSite{operator.Tenant, one})
		}
	}
	return all, nil
}

func printSites(cmd *cobra.Command, sites []tenantSite) error {
	return printSection(cmd, "TENANT\tSITE\tBACKLOG\tOLDEST\tREFUSED\tLOST\tLAST CONTACT", len(sites), func(i int) string {
		s, oldest := sites[i], "-"
		if s.OldestWaitingAt != nil {
			oldest = timeOrDash(*s.OldestWaitingAt)
		}
		return fmt.Sprintf("%s\t%s\t%d\t%s\t%d\t%d\t%s", s.Tenant, s.Name, s.Backlog, oldest, s.Refused, s.Lost, timeOrDash(s.LastContactAt))
	})
}
