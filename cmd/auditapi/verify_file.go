package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/manifest"
)

// verifyFile checks a file against the manifest beside it, with a public key or, given none, the server's.
func verifyFile(cmd *cobra.Command, path, publicKey string, asJSON bool) error {
	path, manifestPath := fileAndManifest(path)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	signed, err := os.ReadFile(manifestPath)
	if err != nil {
		return fmt.Errorf("%s cannot be checked without its manifest: %w", path, err)
	}
	if publicKey == "" {
		c, err := connect()
		if err == nil {
			publicKey, err = c.PublicKey(cmd.Context())
		}
		if err != nil {
			return fmt.Errorf("the server's key is needed, unless --public-key gives it: %w", err)
		}
	}
	m, err := client.VerifyFile(file, signed, publicKey)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if asJSON {
		_, err = cmd.OutOrStdout().Write(m.Signed)
		return err
	}
	scope := "none, so it is of the whole log"
	if len(m.Scope) > 0 {
		scope = m.Scope.Encode()
	}
	verdict := "is whole and unchanged"
	if m.Purged {
		verdict = "is unchanged, but has only what was retained after a purge"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s of the %s of tenant %s, as of seq %d.\nScope: %s\n",
		path, verdict, plural(m.Count, "row"), m.Resource, m.Tenant, m.AsOf, scope)
	noteGaps(cmd, false, m.Unjudged)
	return err
}

// fileAndManifest returns the paths of both, given either.
func fileAndManifest(path string) (file, manifestPath string) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	file = strings.TrimSuffix(path, manifest.Suffix)
	dir, name := filepath.Split(file)
	if aside := dir + manifest.Aside + name + manifest.Suffix; file == path && !exists(file+manifest.Suffix) && exists(aside) {
		return file, aside
	} else if file != path && !exists(file) {
		return dir + strings.TrimPrefix(name, manifest.Aside), path
	}
	return file, file + manifest.Suffix
}
