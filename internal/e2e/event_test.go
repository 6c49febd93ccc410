package e2e

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An event maps the path of each field that is present, such as "actor.id" or "metadata.region", to its
// value: the JSON text for the verbatim fields, and the string itself for all others.
type event map[string]string

var (
	objects    = []string{"parent_flow", "target_flow", "entity", "actor", "metadata", "writer"}
	restricted = []string{"entity.before_value", "entity.after_value", "actor.name", "actor.context", "raw"}
	freeJSON   = []string{"entity.before_value", "entity.after_value", "actor.context", "raw", "context"}
	verbatim   = slices.Concat(freeJSON, []string{"seq", "activity_sequence"})
)

// sameTokens keeps the library from rewriting or refusing free JSON.
var sameTokens = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true), json.Deterministic(true))

// with returns a copy of the event with the given fields replaced.
func (e event) with(changes event) event {
	e = maps.Clone(e)
	maps.Copy(e, changes)
	return e
}

func (e event) MarshalJSONTo(enc *jsontext.Encoder) error {
	top := map[string]any{}
	for path, text := range e {
		var value any = text
		if slices.Contains(verbatim, path) {
			value = jsontext.Value(text)
		}
		object, name, nested := strings.Cut(path, ".")
		if !nested {
			top[path] = value
			continue
		}
		if top[object] == nil {
			top[object] = map[string]any{}
		}
		top[object].(map[string]any)[name] = value
	}
	return json.MarshalEncode(enc, top)
}

func (e *event) UnmarshalJSON(data []byte) error {
	*e = event{}
	return e.flatten("", data)
}

// flatten adds an object's members under a prefix. A null or an empty object becomes a field like any other,
// so that it cannot pass for an absent one.
func (e event) flatten(prefix string, object []byte) error {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(object, &members, sameTokens); err != nil {
		return err
	}
	for name, value := range members {
		path, text := prefix+name, string(value)
		if slices.Contains(objects, path) && value.Kind() == '{' && text != "{}" {
			if err := e.flatten(path+".", value); err != nil {
				return err
			}
			continue
		}
		if value.Kind() == '"' && !slices.Contains(verbatim, path) {
			if err := json.Unmarshal(value, &text); err != nil {
				return err
			}
		}
		e[path] = text
	}
	return nil
}

// encode returns the JSON of a value that the test itself has built.
func encode(value any) []byte {
	data, err := json.Marshal(value, sameTokens)
	if err != nil {
		panic(err)
	}
	return data
}

func ndjson(events ...event) []byte {
	var lines bytes.Buffer
	for _, e := range events {
		lines.Write(encode(e))
		lines.WriteByte('\n')
	}
	return lines.Bytes()
}

func idsOf(events []event) []string {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e["id"]
	}
	return ids
}

// stampLayout is how the server prints a time. Such texts sort as their times do.
const stampLayout = "2006-01-02T15:04:05.000000Z"

func stamp(t time.Time) string { return t.UTC().Format(stampLayout) }

// instant parses an RFC 3339 time that the test itself has written.
func instant(text string) time.Time {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		panic(err)
	}
	return t
}
