package client_test

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

func TestValuesInAFilterStayValues(t *testing.T) {
	const odd = `*" OR a:* \`
	a, b := client.RawFilter(`a = ")" OR b:*`), client.Where("c > ?", -1.5)
	for want, filter := range map[string]client.Filter{
		`actor.id = "\*\" OR a:\* \\"`:            client.Where("actor.id = ?", odd),
		`actor.id = "*\*\" OR a:\* \\*"`:          client.Where(`actor.id = "*?*"`, odd),
		`metadata."a.b" = "v-7 ?" AND x = "\"7"`:  client.Where(`metadata.? = "v-? ?" AND x = "\"?"`, "a.b", 7, "?", 7),
		`a != ("x" OR "y") b = (1 OR true)`:       client.Where("a != ? b = ?", []string{"x", "y"}, []any{1, true}),
		`a = 18446744073709551615`:                client.Where("a = ?", uint64(math.MaxUint64)),
		`a > "2026-03-04T09:15:00Z"`:              client.Where("a > ?", time.Date(2026, 3, 4, 9, 15, 0, 0, time.UTC)),
		`id = "` + uuid.Max.String() + `"`:        client.Where("id = ?", uuid.Max),
		`NOT (a = ")" OR b:*)`:                    client.Where("NOT ?", a),
		`((a = ")" OR b:*) OR (c > -1.5))`:        client.Where("?", []client.Filter{a, b}),
		`(a = ")" OR b:*) AND (c > -1.5)`:         client.And(a, client.Filter{}, b),
		`c > -1.5`:                                client.And(client.Filter{}, b),
		`a = "line\nbreak\u0000" AND b = "é😀<&>"`: client.Where("a = ? AND b = ?", "line\nbreak\x00", "é😀<&>"),
	} {
		var back client.Scope
		saved, err := json.Marshal(client.Scope{Filter: filter})
		if err = errors.Join(err, json.Unmarshal(saved, &back)); err != nil || filter.String() != want || back.Filter != filter {
			t.Errorf("got %s, saved as %s, want %s: %v", filter, back.Filter, want, err)
		}
	}
}

func TestAFilterThatCannotBeMadeNeverWidensARead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	defer server.Close()
	c, err := client.New(server.URL, "key")
	if err != nil {
		t.Fatal(err)
	}
	sound := client.Where("a = 1")
	for cause, filters := range map[string][]client.Filter{
		"empty":            {client.RawFilter(""), client.RawFilter(" "), client.Where("a = ?", []string(nil)), client.Where("NOT ?", client.Filter{})},
		"? for":            {client.Where("a = ?"), client.Where("a = 1", 2), client.Where(`a = "why?" AND b = ?`, 2)},
		"is not text":      {client.Where("a = ?", nil), client.Where("a = ?", map[string]int{}), client.Where("a = ?", []byte("x"))},
		"a single value":   {client.Where(`a = "?"`, []string{"x"}), client.Where(`a = "?"`, sound), client.Where(`a = '?'`, "x")},
		"value 1":          {client.Where("a = ?", math.NaN()), client.Where("a = ?", "\xff")},
		"without its pair": {client.And(sound, client.RawFilter("b) OR (c")), client.Where("? AND b = 2", client.RawFilter(`c = "\"`))},
	} {
		for i, filter := range filters {
			for _, filter := range []client.Filter{filter, client.And(sound, filter), client.Where("NOT ?", filter)} {
				if _, err := c.Events(client.Scope{Filter: filter}).Count(t.Context()); !errors.Is(err, client.ErrInvalid) || !strings.Contains(err.Error(), cause) {
					t.Errorf("filter %d: got %v, want %q", i, err, cause)
				}
			}
		}
	}
}
