package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	minMajor = 15
	anyMajor = 0 // any from minMajor on
)

// installDirs are where packages put PostgreSQL's programs without adding them to PATH.
var installDirs = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Red Hat and its kin
	"/usr/lib/postgresql[0-9]*/bin",                      // SUSE
	"/usr/libexec/postgresql*",                           // Alpine
	"/usr/local/pgsql/bin",                               // built from source
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/opt/local/lib/postgresql*/bin",                     // MacPorts
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	"/Library/PostgreSQL/*/bin",                          // EDB on macOS
	`C:\Program Files\PostgreSQL\*\bin`,                  // EDB on Windows
}

// Installed returns the programs' folder of the installed PostgreSQL that a new
// cluster would use.
func Installed(ctx context.Context) (string, error) {
	a, err := chooseAccount()
	if err != nil {
		return "", err
	}
	bin, err := a.installed(ctx, anyMajor)
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, installAdvice(anyMajor))
	}
	return bin, nil
}

func (c *cluster) findPrograms(ctx context.Context, major int, offline bool) (string, error) {
	bin, notInstalled := c.account.installed(ctx, major)
	if notInstalled == nil {
		return bin, nil
	}
	bin, err := c.download(ctx, major, offline)
	switch {
	case err == nil:
		return bin, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case major != anyMajor:
		notInstalled = fmt.Errorf("the data in %s needs its own major version, and %w", c.data(), notInstalled)
	}
	return "", fmt.Errorf("%w\ndownloading it failed: %w\n%s", notInstalled, err, installAdvice(major))
}

// installed returns the first PostgreSQL on PATH that fits, or else the newest elsewhere.
func (a account) installed(ctx context.Context, want int) (string, error) {
	onPath := filepath.SplitList(os.Getenv("PATH"))
	dirs := slices.Clone(onPath)
	for _, pattern := range installDirs {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		dirs = append(dirs, matches...)
	}
	best, bestMajor, seen := "", 0, map[string]bool{}
	problems := []error{fmt.Errorf("PostgreSQL %s is not installed", describe(want))}
	for i, dir := range dirs {
		program, err := exec.LookPath(filepath.Join(dir, "postgres"))
		if err == nil {
			program, err = filepath.EvalSymlinks(program)
		}
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		bin := filepath.Dir(program)
		if seen[bin] {
			continue
		}
		seen[bin] = true
		major, err := a.probe(ctx, bin, want)
		switch {
		case err != nil:
			problems = append(problems, err)
		case i < len(onPath):
			return bin, nil
		case major > bestMajor:
			best, bestMajor = bin, major
		}
	}
	if best == "" {
		return "", errors.Join(problems...)
	}
	return best, nil
}

// probe returns the major version in bin, if it is wanted and the account can run it.
func (a account) probe(ctx context.Context, bin string, want int) (int, error) {
	if _, err := exec.LookPath(filepath.Join(bin, "initdb")); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "postgres"), "--version")
	a.apply(cmd)
	out, err := cmd.CombinedOutput()
	var major int
	if err == nil {
		_, version, _ := strings.Cut(string(out), "(PostgreSQL)")
		_, err = fmt.Sscanf(version, "%d", &major)
	}
	if err != nil {
		return 0, fmt.Errorf("the one in %s does not run without privileges: %w %s", bin, err, strings.TrimSpace(string(out)))
	}
	if major < minMajor || major != cmp.Or(want, major) {
		return 0, fmt.Errorf("the one in %s is version %d", bin, major)
	}
	return major, nil
}

func describe(major int) string {
	if major == anyMajor {
		return fmt.Sprintf("%d or newer", minMajor)
	}
	return strconv.Itoa(major)
}

func installAdvice(major int) string {
	version, suffix := strconv.Itoa(cmp.Or(major, newestDownload)), ""
	if major != anyMajor {
		suffix = version
	}
	has := func(program string) bool { _, err := exec.LookPath(program); return err == nil }
	command := strings.TrimSuffix("sudo apt-get install postgresql-"+suffix, "-")
	switch {
	case runtime.GOOS == "darwin":
		command = "brew install postgresql@" + version
	case runtime.GOOS == "windows":
		command = "winget install PostgreSQL.PostgreSQL." + version
	case has("dnf"):
		command = "sudo dnf install postgresql" + suffix + "-server"
	case has("zypper"):
		command = "sudo zypper install postgresql" + suffix + "-server"
	case has("apk"):
		command = "sudo apk add postgresql" + suffix
	case has("pacman"):
		command = "sudo pacman -S postgresql"
	}
	return fmt.Sprintf("install it with `%s` (see https://www.postgresql.org/download/), or set DATABASE_URL", command)
}
