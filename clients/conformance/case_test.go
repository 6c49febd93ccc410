package conformance

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/oasdiff/yaml"
	"github.com/tidwall/gjson"
)

// A testCase is one entry of a file in cases/.
type testCase struct {
	Name string `json:"name"`
	// The method "walk", which is the default, stands for each way to read a whole list.
	call
	// Retries lets the client try again. Without it, the first fault must be the outcome.
	Retries bool `json:"retries"`
	// Answers say where a fake server departs from the truth.
	Answers []answer `json:"answers"`
	// TLS gives the client an https URL of a fake whose certificate is "untrusted", or whose TLS is "absent".
	TLS string `json:"tls"`
	// Pinned makes the call with a token for the partner p-1 of the real server.
	Pinned bool `json:"pinned"`

	// Want has paths into the result, in the syntax of package gjson, and the JSON that must be at each.
	Want map[string]jsontext.Value `json:"want"`
	// Error is the code of the error that must come instead, and Cause a part of its message.
	Error string `json:"error"`
	Cause string `json:"cause"`
}

func readCases(t *testing.T, name string) (cases []testCase) {
	text, err := os.ReadFile("cases/" + name + ".yaml")
	if err == nil {
		text, err = yaml.YAMLToJSON(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &cases, json.RejectUnknownMembers(true))
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases in %s: %v", len(cases), name, err)
	}
	return cases
}

// check makes a case's call in each way that there is, on the server that connect names each time.
func (c testCase) check(t *testing.T, drive driver, connect func(*testing.T) (url, key string)) {
	const patienceMS = 60_000 // It bounds a hang. No case passes by being quick.
	asked := c.call
	asked.Resource, asked.Format = cmp.Or(asked.Resource, "events"), cmp.Or(asked.Format, "ndjson")
	asked.TimeoutMS = cmp.Or(asked.TimeoutMS, patienceMS)
	if c.Retries {
		asked.RetryBudgetMS = patienceMS
	}
	ways := []string{asked.Method}
	switch asked.Method {
	case "", "walk":
		ways = []string{"all", "each", "batches, resumed"}
	case "follow":
		ways = []string{"follow", "follow, resumed"}
	}
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			var resumed bool
			asked.Method, resumed = strings.CutSuffix(way, ", resumed")
			asked.URL, asked.Key = connect(t)
			if asked.Method == "batches" || asked.Method == "follow" {
				c.judge(t, inBatches(t, drive, asked, resumed), asked.Key)
			} else {
				c.judge(t, drive(t, asked), asked.Key)
			}
		})
	}
}

// inBatches gathers the items of c.Batches batches, or of all. If resumed, it acts as a job that crashes after each.
func inBatches(t *testing.T, drive driver, c call, resumed bool) outcome {
	wanted := cmp.Or(c.Batches, 100)
	if c.Batches = wanted; resumed {
		c.Batches = 1
	}
	items := []jsontext.Value{}
	for range wanted / c.Batches {
		got := drive(t, c)
		if got.Error != "" {
			return got
		}
		batches := gjson.ParseBytes(got.Result).Array()
		if len(batches) == 0 {
			break
		}
		for _, batch := range batches {
			c.Position = batch.Get("position").Str
			for _, item := range batch.Get("items").Array() {
				items = append(items, jsontext.Value(item.Raw))
			}
		}
	}
	return outcome{Result: encode(map[string]any{"items": items})}
}

func (c testCase) judge(t *testing.T, got outcome, key string) {
	if c.Error == "" && len(c.Want) == 0 {
		t.Fatal("the case expects nothing")
	}
	if got.Error != c.Error || !strings.Contains(got.Message, c.Cause) {
		t.Fatalf("got %q %s %.300s\nwant %q, because %q", got.Error, got.Message, got.Result, c.Error, c.Cause)
	}
	if strings.Contains(got.Message, key) {
		t.Errorf("the key is in the error: %s", got.Message)
	}
	for path, want := range c.Want {
		// Formatting keeps the digits of a number, and spells each string in one way.
		found := jsontext.Value(gjson.GetBytes(got.Result, path).Raw)
		if err := found.Format(); err != nil || string(found) != string(encode(want)) {
			t.Errorf("%s is %.300s, want %s", path, found, want)
		}
	}
}
