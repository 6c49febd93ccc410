// Check exits with 0 if the tests will find PostgreSQL, its client programs and PgBouncer.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/auditapi/auditapi/internal/localpg"
	"github.com/auditapi/auditapi/internal/pgtest"
)

func main() {
	if err := check(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check() error {
	bin, err := localpg.Installed(context.Background())
	if err != nil {
		return err
	}
	for _, tool := range []string{"psql", "pg_dump", "pg_restore", "pg_basebackup"} {
		if _, err := exec.LookPath(filepath.Join(bin, tool)); err != nil {
			return err
		}
	}
	_, err = pgtest.PgBouncer()
	return err
}
