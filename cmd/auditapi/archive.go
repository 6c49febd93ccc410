package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/server"
)

func archiveFlags(cmd *cobra.Command, config *archive.Config) {
	once(cmd.Flags(), "archive", "write events to Parquet files in `DIR`, or s3://BUCKET/PREFIX, before they are purged", setArchive(config))
	cmd.Flags().BoolVar(&config.Forgo, "no-archive", false, "purge without a copy even the tenants that have been archived")
	cmd.MarkFlagsMutuallyExclusive("archive", "no-archive")
}

func setArchive(config *archive.Config) func(string) error {
	return func(location string) (err error) {
		config.Folder, err = blob.At(location)
		return err
	}
}

func archiveCommand() *cobra.Command {
	return parentCommand("archive", "Look after the files of purged events", rewriteArchiveCommand(), writeOffCommand())
}

// archiveArgument takes the archive from a command's first argument.
func archiveArgument(cmd *cobra.Command, settings *serviceSettings) {
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if args[0] == "" {
			return errors.New("give the archive's folder, or s3://BUCKET/PREFIX")
		}
		return setArchive(&settings.archive)(args[0])
	}
}

func rewriteArchiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rewrite DIR",
		Short: "Rewrite the files that have an old layout or erased values",
		Long: "Finish the erasures that wait for the archive in DIR. Then rewrite each file that an earlier release wrote, or that\n" +
			"has values which an erasure has taken. It is safe to interrupt, to repeat, and to run beside a server.",
		Args: cobra.ExactArgs(1),
	}
	var settings serviceSettings
	archiveArgument(cmd, &settings)
	forTenants(cmd, &settings, func(ctx context.Context, s server.Services, operators []*auth.Principal) (err error) {
		var total int
		for _, p := range operators {
			rewritten, files, failure := s.Erasures.RewriteArchive(ctx, p)
			if total, err = total+files, errors.Join(err, failure); files > 0 {
				cmd.Printf("%s: rewrote %d of %s.\n", p.Tenant, rewritten, plural(int64(files), "file"))
			}
		}
		if err == nil && total == 0 {
			return errors.New("this database has no record of an archive file")
		}
		return err
	})
	return cmd
}

func writeOffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "write-off DIR {FILE... | --all-missing} --tenant TENANT --reason TEXT",
		Short: "Give up files that are lost for good, so that erasures and purges go on",
		Long: "Put on record that files of the archive in DIR are lost for good. Erasures and purges no longer wait for them, and an\n" +
			"export that would need one still fails. Should one turn up, put it back and run `auditapi archive rewrite`.",
		Args: cobra.MinimumNArgs(1),
	}
	var settings serviceSettings
	var reason string
	once(cmd.Flags(), "reason", "what happened, as `TEXT` for the system log", setText(&reason))
	all := cmd.Flags().Bool("all-missing", false, "write off every file of the tenant that DIR lacks")
	archiveArgument(cmd, &settings)
	forTenants(cmd, &settings, func(ctx context.Context, s server.Services, operators []*auth.Principal) error {
		var names []string
		for _, path := range cmd.Flags().Args()[1:] {
			names = append(names, filepath.Base(path))
		}
		if *all == (len(names) > 0) {
			return errors.New("either name the files, or pass --all-missing")
		}
		losses, err := s.Archive.WriteOff(ctx, operators[0], names, strings.ToValidUTF8(reason, "?"))
		if err != nil {
			return err
		} else if len(losses) == 0 {
			cmd.Println("No file is missing.")
		}
		for _, loss := range losses {
			cmd.Printf("Wrote off %s, and with it %s.\n", loss.Name, plural(loss.Events, "event"))
		}
		return nil
	})
	_, _ = cmd.MarkFlagRequired("tenant"), cmd.MarkFlagRequired("reason")
	return cmd
}

// exportSourceFlags returns a function that gives the server's exporter or, with --archive, the archive's.
func exportSourceFlags(cmd *cobra.Command) func() (exporter, error) {
	var settings serviceSettings
	var tenant string
	once(cmd.Flags(), "archive", "read the purged events in `DIR` or s3://BUCKET/PREFIX, with the database and the secret, in place of the log", setArchive(&settings.archive))
	once(cmd.Flags(), "tenant", "with --archive, the `NAME` of the tenant (default: that of AUDITAPI_KEY, or the only one with files)", setText(&tenant))

	fromArchive := func(_ context.Context, e client.Extract, w io.Writer, _ func(done, total int64)) (m client.Manifest, err error) {
		err = withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			services := newServices(db, keys, &settings)
			p, err := archiveReader(ctx, services.Archive, tenant)
			if err == nil {
				m, err = exportArchive(ctx, services, p, e, w)
			}
			return err
		})
		return m, err
	}
	return func() (exporter, error) {
		if settings.archive.Folder != nil {
			return fromArchive, nil
		} else if tenant != "" {
			return nil, errors.New("--tenant is only for --archive; otherwise the key names the tenant")
		}
		c, err := connect()
		return c.Export, err
	}
}

// archiveReader returns on whose behalf the archive is read.
func archiveReader(ctx context.Context, s *archive.Service, tenant string) (*auth.Principal, error) {
	if tenant != "" {
		return s.Auth.Operator(ctx, tenant)
	} else if key := envKey(); key != "" {
		return s.Auth.Authenticate(ctx, key)
	}
	archived, err := s.Archived(ctx)
	if err != nil {
		return nil, err
	} else if len(archived) != 1 {
		return nil, fmt.Errorf("%s in this database have archived events; say which to read with --tenant", plural(int64(len(archived)), "tenant"))
	}
	return archived[0], nil
}

// exportArchive returns as much of the manifest as the command uses.
func exportArchive(ctx context.Context, s server.Services, p *auth.Principal, e client.Extract, w io.Writer) (client.Manifest, error) {
	query, err := e.Parameters()
	if err != nil {
		return client.Manifest{}, err
	}
	erased, err := s.Erasures.Mask(ctx, p)
	if err != nil {
		return client.Manifest{}, err
	}
	m, err := s.Archive.Export(ctx, p, archive.Export{Query: query, Format: export.Format(e.Format), Erased: erased}, w)
	if err != nil {
		return client.Manifest{}, err
	}
	signed, err := m.Sign(s.Ledger.Signer(p))
	return client.Manifest{Receipt: client.Receipt{Count: m.Count, AsOf: m.AsOf, Fingerprint: m.Fingerprint, Purged: m.Purged, Unjudged: m.Unjudged}, Signed: signed}, err
}
