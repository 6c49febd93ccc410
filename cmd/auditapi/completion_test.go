package main

import (
	"slices"
	"strings"
	"testing"
)

func TestShellsCompleteTheValuesOfFlags(t *testing.T) {
	const files, words, starts = ":0", ":4", ":6" // what cobra tells the shell to do next
	for line, want := range map[string][]string{
		"count --outcome ":                 {"success", "failure", "pending", "unknown", words},
		"count --log ":                     {"events", "system", words},
		"count --from y":                   {"yesterday", words},
		"count --entity-id ":               {words},
		"export --sort ":                   {"-timestamp", "timestamp", "seq", "-timestamp,-seq", "timestamp,seq", words},
		"export --format ":                 {"csv", "ndjson", "parquet", words},
		"export --fields id,actor.n":       {"id,actor.name", words},
		"import --format cloud":            {"cloudtrail", "cloudevents", words},
		"import --map entity.i":            {"entity.id=", starts},
		"keys create --can write,re":       {"write,read", "write,restricted", words},
		"keys create --pin outc":           {"outcome=", starts},
		"consume kafka --sasl scram-sha-5": {"scram-sha-512", words},
		"serve --tls-cert ":                {files},
	} {
		got := strings.Fields(try(t, "", append([]string{"__complete"}, strings.Split(line, " ")...)...).Stdout)
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%q is completed with %q, want %q", line, got, want)
		}
	}
}
