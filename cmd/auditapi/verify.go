package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/ledger"
)

// A verification is the flags of verify.
type verification struct {
	tenant, save, publicKey string
	checkpoints             []string
	asJSON                  bool
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check that no log has been tampered with, or that an exported file has not",
		Long: "Read every log in the database, and name what has been altered, removed or inserted. Only a checkpoint that " +
			"was saved earlier shows a log that was rolled back, or rewritten by someone who has the secret.\n\n" +
			"With FILE, check an export against the manifest beside it instead.",
		Example: "  auditapi verify --save /safe/checkpoints\n  auditapi verify --checkpoint last-quarter.txt\n  auditapi verify events.csv",
		Args:    cobra.MaximumNArgs(1),
	}
	var v verification
	cmd.Flags().BoolVar(&v.asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringVar(&v.tenant, "tenant", "", "verify only this tenant")
	cmd.Flags().StringArrayVar(&v.checkpoints, "checkpoint", nil, "a `FILE` of checkpoints that the logs must still begin with")
	cmd.Flags().StringVar(&v.save, "save", "", "check against this `FILE` if it exists, and if all is well put new checkpoints in it")
	cmd.Flags().StringVar(&v.publicKey, "public-key", "", "check FILE offline with this `KEY`, and not with the server's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range [...]string{"tenant", "checkpoint", "save", "public-key"} {
			switch flag := cmd.Flag(name); {
			case flag.Changed && flag.Value.String() == "":
				return fmt.Errorf("--%s is empty; give it a value or leave it out", name)
			case flag.Changed && (name == "public-key") != (len(args) == 1):
				return errors.New("--public-key is for a FILE, and --tenant, --checkpoint and --save are for the database")
			}
		}
		if len(args) == 1 {
			return verifyFile(cmd, args[0], v.publicKey, v.asJSON)
		}
		return v.run(cmd)
	}
	return cmd
}

func readCheckpoints(path string) (ledger.Saved, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	saved, err := ledger.ParseSaved(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved, nil
}

// read returns all the checkpoints to verify against, and those of them that are to be renewed.
func (v verification) read() (all, renewed ledger.Saved, err error) {
	renewed = ledger.Saved{}
	if v.save != "" {
		if saved, err := readCheckpoints(v.save); err == nil {
			renewed = saved
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	all = maps.Clone(renewed)
	for _, path := range v.checkpoints {
		saved, err := readCheckpoints(path)
		if err != nil {
			return nil, nil, err
		}
		if v.tenant != "" && saved[v.tenant] == nil {
			return nil, nil, fmt.Errorf("%s has no checkpoint of tenant %q", path, v.tenant)
		}
		for tenant, notes := range saved {
			all[tenant] = slices.Concat(all[tenant], notes)
		}
	}
	return all, renewed, nil
}

func (v verification) run(cmd *cobra.Command) error {
	all, renewed, err := v.read()
	if err != nil {
		return err
	}
	return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
		services, out := newServices(db, keys, &serviceSettings{}), &verdict{cmd: cmd, asJSON: v.asJSON}
		logs, err := services.Ledger.Verify(ctx, v.tenant, all, out.add)
		if err == nil && out.findings == 0 { // so the system log can be believed
			err = services.Revoker.Revived(ctx, v.tenant, out.addRevived)
		}
		if err == nil && out.findings > 0 {
			err = fmt.Errorf("the database has been changed: %s", plural(out.findings, "finding"))
		} else if err == nil && len(logs) == 0 {
			err = errors.New("the database has no tenant, so nothing was verified; is it the right one?")
		}
		if err == nil && v.save != "" {
			if err = services.Ledger.Renew(ctx, renewed, v.tenant); err == nil && len(renewed) > 0 {
				err = export.File(v.save, false, func(w io.Writer) error {
					_, err := w.Write(renewed.Bytes())
					return err
				})
			}
		}
		return cmp.Or(err, out.end(logs, err == nil))
	})
}

// A verdict prints each finding as it comes, so that any number of them takes no memory.
type verdict struct {
	cmd      *cobra.Command
	asJSON   bool
	findings int64
}

func (v *verdict) add(f ledger.Finding) {
	out := v.cmd.OutOrStdout()
	if v.findings++; v.asJSON {
		before := ","
		if v.findings == 1 {
			before = `{"findings":[`
		}
		fmt.Fprint(out, before)
		_ = json.MarshalWrite(out, f, jsontext.AllowInvalidUTF8(true)) // end reports a broken output
		return
	}
	where := strings.TrimSuffix(f.Tenant+"/"+f.Log, "/")
	if f.First != nil {
		if where += fmt.Sprint(" seq ", *f.First); *f.Last != *f.First {
			where += fmt.Sprint("-", *f.Last)
		}
	}
	fmt.Fprintf(out, "%s: %s: %s\n", where, f.Fault, f.Detail)
}

func (v *verdict) addRevived(tenant, id string) {
	f := ledger.Finding{Tenant: tenant}
	f.Fault, f.Detail = "state", "a key that was revoked has been put back; run `auditapi keys revoke "+id+" --heirs`"
	v.add(f)
}

func (v *verdict) end(logs []ledger.Summary, ok bool) error {
	if v.asJSON {
		list, err := json.Marshal(logs)
		if v.findings == 0 {
			fmt.Fprint(v.cmd.OutOrStdout(), `{"findings":[`)
		}
		_, failure := fmt.Fprintf(v.cmd.OutOrStdout(), `],"logs":%s,"ok":%t}`+"\n", list, ok)
		return cmp.Or(err, failure)
	}
	if len(logs) == 0 {
		return nil
	}
	if v.findings > 0 {
		v.cmd.Println()
	}
	table := newTable(v.cmd, "TENANT\tLOG\tUP TO SEQ\tINTACT\tERASED\tCHECKPOINTS\tFINDINGS")
	for _, l := range logs {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\n", l.Tenant, l.Log, l.Size, l.Events, l.Erased, l.Checkpoints, l.Findings)
	}
	return table.Flush()
}
