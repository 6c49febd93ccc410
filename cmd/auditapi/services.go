package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/alert"
	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/erasure"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/revoke"
	"github.com/auditapi/auditapi/internal/schedule"
	"github.com/auditapi/auditapi/internal/server"
	"github.com/auditapi/auditapi/internal/site"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// serviceSettings are what flags say of the services. The zero value is the defaults.
type serviceSettings struct {
	reports   report.Config
	archive   archive.Config
	retention retention.Config
	webhooks  outbox.Config
	oidc      auth.OIDC
}

func serviceFlags(cmd *cobra.Command) *serviceSettings {
	s := &serviceSettings{}
	reportFlags(cmd, &s.reports)
	archiveFlags(cmd, &s.archive)
	retentionFlags(cmd, &s.retention)
	webhookFlags(cmd, &s.webhooks)
	oidcFlags(cmd, &s.oidc)
	noticeFlags(cmd, &s.webhooks)
	return s
}

func newServices(db *database, keys *auth.Service, settings *serviceSettings) server.Services {
	keys.Trust(settings.oidc)
	var s server.Services
	s.Ledger = &ledger.Service{Store: db.store, Auth: keys}
	s.Reports = &report.Service{Store: db.store, Auth: keys, Ledger: s.Ledger, Log: db.log, Config: settings.reports}
	s.Archive = &archive.Service{Store: db.store, Auth: keys, Ledger: s.Ledger, Config: settings.archive}
	s.Retention = &retention.Service{Store: db.store, Auth: keys, Archive: s.Archive, Reports: s.Reports, Log: db.log, Config: settings.retention}
	s.Erasures = &erasure.Service{Store: db.store, Auth: keys, Archive: s.Archive, Retention: s.Retention, Reports: s.Reports}
	s.Outbox = &outbox.Service{Store: db.store, Auth: keys, Log: db.log, Config: settings.webhooks}
	s.Alerts = &alert.Service{Store: db.store, Auth: keys, Outbox: s.Outbox}
	s.Schedules = &schedule.Service{Store: db.store, Auth: keys, Reports: s.Reports, Outbox: s.Outbox}
	s.Revoker = &revoke.Service{Store: db.store, Auth: keys, Outbox: s.Outbox, Reports: s.Reports, Alerts: s.Alerts, Schedules: s.Schedules}
	s.Sites = &site.Service{Store: db.store, Auth: keys}
	s.Health = &health.Service{Store: db.store, Destinations: outbox.Standings, Queues: []health.Queue{
		{Name: store.MergeJob, Backlogs: store.Backlogs},
		{Name: "report_runs", Backlogs: report.Backlogs},
		{Name: "deliveries", Backlogs: outbox.Backlogs},
		{Name: "erasures", Backlogs: erasure.Backlogs},
		{Name: "sites", Backlogs: site.Backlogs},
	}}
	return s
}

func jobsOf(db *database, s server.Services) []work.Job {
	return slices.Concat(db.store.Jobs(s.Ledger.Auth.KeyOf), s.Reports.Jobs(), s.Archive.Jobs(), s.Retention.Jobs(), s.Erasures.Jobs(), s.Outbox.Jobs(),
		s.Health.Jobs(), s.Alerts.Jobs(), s.Schedules.Jobs())
}
