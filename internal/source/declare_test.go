package source

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsMappingFile(t *testing.T) {
	page, err := os.ReadFile("../../docs/import.md")
	if err != nil {
		t.Fatal(err)
	}
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(string(page))[1]
	}
	m, err := NewMapper(Options{Mapping: []byte(block("yaml"))})
	if err != nil {
		t.Fatal(err)
	}
	const want = `"activity_type":"door.open","outcome":"failure","error_code":"expired_badge","entity":{"type":"door","id":"hq/4"},` +
		`"actor":{"id":"b-17","name":"A. Holder"},"context":{"zones":["lobby","lab"]},"metadata":{"site":"hq"}`
	e := mustMap(t, m, block("json"))
	if fields(e) != want || e.Get("timestamp").Str != noon {
		t.Errorf("got %s", e.Raw)
	}
	if again := mustMap(t, m, strings.Replace(block("json"), "13:00:09", "13:30:00", 1)); again.Get("id").Str != e.Get("id").Str {
		t.Error("a second delivery has another id")
	}
	if got := mustMap(t, m, trailCall).Get("activity_type").Str; got != "Decrypt" {
		t.Errorf("beside the file, a CloudTrail record became %q", got)
	}
}

func TestAMappingFileTakesNoEventFromAListOfMany(t *testing.T) {
	m, err := NewMapper(Options{Mapping: []byte("fields: {activity_type: rows.0.do, timestamp: at}")})
	if err != nil {
		t.Fatal(err)
	}
	if got := mapAll(m, `{"at":1772625600,"rows":[{"do":"a"},{"do":"b"}]}`); len(got) != 1 || !strings.Contains(got[0], "one event from a list of 2") {
		t.Errorf("got %s", got)
	}
}

func TestABadMappingFileSaysWhereItIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "declares no format",
		"feilds: {}":                "feilds",
		"fields: [a]":               "line 1: fields must be a map",
		"fields: {actor.id: a}":     "where activity_type is",
		"fields:\n  actor.mail: a":  `line 2: "actor.mail" is not a field`,
		"fields:\n  actor: {if: a}": "line 2: write a path",
		"match: a > 1":              `line 1: "a > 1" is no condition`,
		"match: a or b":             "is no condition",
		"match: a >= x":             "needs a number",
		"timezone: Mars":            "IANA",
		"skip: all":                 "skip needs a match",
	} {
		if _, err := NewMapper(Options{Mapping: []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// Whatever a mapping file says, it is refused or its events are ones that a server takes.
func FuzzMappingFile(f *testing.F) {
	for _, name := range []string{"cloudtrail", "gcp", "vault"} {
		text, _ := declarations.ReadFile("formats/" + name + ".yaml")
		f.Add(text)
	}
	f.Add([]byte("delivery: [eventID]\nfields: {activity_type: eventName, timestamp: eventTime, context: resources, context.a: resources.*.ARN, metadata: userIdentity}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := NewMapper(Options{Mapping: text})
		if err != nil {
			return
		}
		if e, err := m.MapAt([]byte(trailCall), Place{}); err == nil && validate(e.JSON) != nil {
			t.Errorf("%s: %v", e.JSON, validate(e.JSON))
		}
	})
}
