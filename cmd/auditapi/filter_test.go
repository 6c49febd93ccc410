package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const calls = `timestamp,activity_type,outcome,metadata.namespace,metadata.k8s.n,target_flow.correlation_id,actor.id,actor.name
2026-03-04T09:00:01Z,CreateBucket,success,default,5,,ann,Ann
2026-03-04T09:00:02Z,CreateUser,failure,system,40,f-1,bob,Bob
2026-03-04T09:00:03Z,DeleteUser,success,,,,*,
2026-03-04T09:00:04Z,"it's ""a""",success,system,,,"a,b",
`

func seqsOf(t *testing.T, flags ...string) string {
	t.Helper()
	return gjson.Get(expect(t, 0, "", append([]string{"events", "--sort", "seq"}, flags...)).Stdout, "..#.seq").Raw
}

func TestAValueThatLooksLikeAnOperatorGetsAFilterThatWorks(t *testing.T) {
	serveAcme(t)
	expect(t, 0, calls, []string{"import"}, "4 stored")
	for _, c := range []struct{ flag, value, want string }{
		{"--activity-type", "Create*", "[1,2]"},
		{"--activity-type", "%User", "[2,3]"},
		{"--activity-type", "Delete.*", "[3]"},
		{"--activity-type", "C*U*r", "[2]"},
		{"--activity-type", "!Create*", "[3,4]"},
		{"--activity-type", "~bucket", "[1]"},
		{"--activity-type", "!~user", "[1,4]"},
		{"--activity-type", "CreateUser|DeleteUser", "[2,3]"},
		{"--activity-type", "NOT CreateUser, DeleteUser", "[1,4]"},
		{"--activity-type", `it's "*`, "[4]"},
		{"--outcome", "!success", "[2]"},
		{"--correlation-id", "*", "[2]"},
		{"--correlation-id", "!=f-1", "[1,3,4]"},
		{"--metadata", "namespace!=default", "[2,3,4]"},
		{"--metadata", "namespace==system", "[2,4]"},
		{"--metadata", "namespace=sys*", "[2,4]"},
		{"--metadata", "namespace<>system", "[1,3]"},
		{"--metadata", "k8s.n>=10", "[2]"},
		{"--metadata", "k8s.n<10", "[1]"},
	} {
		r := try(t, "", "count", c.flag, c.value)
		_, hint, _ := strings.Cut(r.Stderr, "--filter ")
		hint, _, _ = strings.Cut(hint, "\n")
		filter, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+hint).Output()
		if err != nil || hint == "" || r.Stdout != "0\n" && r.ExitCode == 0 {
			t.Errorf("%s %s: %+v, %v", c.flag, c.value, r, err)
		} else if got := seqsOf(t, "--filter", string(filter)); got != c.want {
			t.Errorf("%s %s: the hint %s finds %s, want %s", c.flag, c.value, hint, got, c.want)
		}
	}

	for _, line := range []string{"count --actor-id *", "count --actor-id a,b", "count --actor-id nobody", "count --metadata namespace=none"} {
		if r := expect(t, 0, "", strings.Fields(line)); r.Stderr != "" {
			t.Errorf("%s: %s", line, r.Stderr)
		}
	}
	for _, command := range []string{"count", "events", "entities", "flows", "stats", "stats flows", "export"} {
		r := expect(t, 0, "", strings.Fields(command+" --actor-id * --activity-type DeleteUser --activity-type Create*"), `'activity_type = "Create*"'`)
		if strings.Count(r.Stderr, "--filter") != 1 || strings.Contains(r.Stdout, "--filter") {
			t.Errorf("%s: %+v", command, r)
		}
	}
}

func TestHoldsAndTheFiguresOfFlowsGetHintsToo(t *testing.T) {
	site, _ := serveAcme(t)
	expect(t, 0, orders, []string{"import"}, "5 stored")
	expect(t, 0, "", strings.Fields("flows --type ORD* --last-step SHIP* --actor-id a*"),
		`--filter 'parent_flow.type = "ORD*"'`, `--last-step 'SHIP*' is an exact match`, "Repeat the flag", `--filter 'actor.id = "a*"'`)
	if r := expect(t, 0, "", strings.Fields("flows --type RETURN --last-step PAID")); r.Stderr != "" {
		t.Errorf("plain values get %s", r.Stderr)
	}
	r := site.Try(strings.Fields("retention hold --tenant acme --reason Case --actor-id ann --activity-type Create* --metadata namespace!=default")...)
	if r.ExitCode != 0 || strings.Count(r.Stderr, "the hold keeps only") != 2 ||
		!strings.Contains(r.Stderr, `'activity_type = "Create*"'`) || !strings.Contains(r.Stderr, `'metadata.namespace != "default"'`) {
		t.Errorf("a hold gives %+v", r)
	}
}

func TestEveryCommandWithAScopeTakesAFilter(t *testing.T) {
	site, _ := serveAcme(t)
	expect(t, 0, calls, []string{"import"}, "4 stored")
	if got := seqsOf(t, "--filter", "seq = 1 OR seq = 2", "--filter", "seq > 1"); got != "[2]" {
		t.Errorf("two filters find %s", got)
	}
	expect(t, 1, "", []string{"count", "--filter", ""}, "empty")
	expect(t, 1, "", []string{"count", "--filter", `"é" AND actor.mail = 1`}, "\n  \"é\" AND actor.mail = 1\n          ^\n")
	for _, cmd := range commands() {
		for _, cmd := range append(cmd.Commands(), cmd) {
			if cmd.Flag("actor-role") != nil && cmd.Flag("filter") == nil {
				t.Errorf("%s has no --filter", cmd.CommandPath())
			}
		}
	}

	site.Run("retention", "hold", "--tenant", "acme", "--filter", `activity_type = "*Bucket"`, "--reason", "Case 17")
	t.Setenv("AUDITAPI_KEY", site.Key("acme", "read,restricted,admin"))
	expect(t, 0, "", strings.Fields("erase --actor-id ann"), `"held":1`)
	expect(t, 0, "", strings.Fields("erase --actor-id bob"), `"erased":1`)
	for _, command := range []string{"count", "events", "events --limit 1", "events --limit 1 --format table", "flows --format table", "stats --format table", "export"} {
		expect(t, 0, "", append(strings.Fields(command), "--filter", `actor.name != "Ann"`), "in doubt for 1 event,")
	}
}
