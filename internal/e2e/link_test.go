package e2e

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var linkPattern = regexp.MustCompile(`(http://[^/\s]+)/#/\?(\S+)`)

// linkOnTerminal runs a command on a terminal until it has printed a link, and returns that link's query.
func linkOnTerminal(t *testing.T, site *harness.Site, args ...string) string {
	t.Helper()
	cmd := site.Command(args...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait(), terminal.Close() }()
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		if match := linkPattern.FindStringSubmatch(lines.Text()); match != nil {
			return match[2]
		}
	}
	t.Fatalf("auditapi %q printed no link", args)
	return ""
}

func TestLinksSignInOnlyOnATerminalOrWhenAskedFor(t *testing.T) {
	t.Parallel()
	site, g := harness.Private(t), seeded(t.Name())
	ofServe := linkOnTerminal(t, site, serve...)
	server := site.Serve()
	file := saveAs(t, "events.ndjson", string(ndjson(times(3000, func(i int) event { // enough for the import to stop checking each
		return g.plain(event{"timestamp": stamp(instant("2026-03-04T09:00:00.5Z").Add(time.Duration((i+1)%3000) * time.Second))})
	})...)))
	holder := func(link string) caller { return as(t, server, over(link).query.Get("key")) }

	ofImport := linkOnTerminal(t, site, "import", file)
	link := over(ofImport).query
	if link.Del("key"); link.Encode() != over("from=2026-03-04T09:00:00Z&to=2026-03-04T09:50:00Z").query.Encode() || holder(ofImport).count(link.Encode()) != 3000 {
		t.Errorf("import links to %v", link)
	}
	for what, printed := range map[string]string{"serve": server.Output(), "import": site.Try("import", file).Stderr} {
		if strings.Contains(printed, "key=") || !strings.Contains(printed, "auditapi link") {
			t.Errorf("into a pipe, %s printed %q", what, printed)
		}
	}
	withKey := site.With("AUDITAPI_KEY=" + site.Key("other", "read,write"))
	if link := linkOnTerminal(t, withKey, "import", saveAs(t, "one.ndjson", string(ndjson(g.full())))); strings.Contains(link, "key=") {
		t.Errorf("with a key from the environment, import links to %s", link)
	}

	asked := func(site *harness.Site, flags ...string) string {
		return linkPattern.FindStringSubmatch(site.Run(append([]string{"link"}, flags...)...))[2]
	}
	for link, want := range map[string]int{ofServe: 3000, asked(site): 3000, asked(site, "--tenant", "other"): 1} {
		if got := holder(link).count("fields=restricted"); got != want {
			t.Errorf("a link reads %d events, want %d", got, want)
		}
		holder(link).refused(appending(g.plain(nil)), "forbidden", "write")
	}
	ofKey := holder(asked(withKey))
	if ofKey.refused(get("/v1/events?fields=restricted"), "forbidden", "restricted"); ofKey.count("") != 1 {
		t.Error("the link of a key does not read that key's tenant")
	}
	holder(ofImport).refused(appending(g.plain(nil)), "forbidden", "write")
	fails(t, site, "no tenant", "link", "--tenant", "nobody")
}
