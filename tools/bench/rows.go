package main

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// A row is a line of a peer's answer: an event, a subject of a summary, or a total alone.
type row struct {
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Subject   string    `json:"subject"`
	At        time.Time `json:"at"`
	N         int64     `json:"n,string"`
	Measure   int64     `json:"measure,string"`
	Total     int64     `json:"total,string"`
}

func (a *answer) add(r row) {
	a.Total = max(a.Total, r.Total)
	it := item{ID: cmp.Or(r.ID, r.Subject), Timestamp: cmp.Or(r.Timestamp, r.At), Count: r.N, Measure: r.Measure}
	if it.ID != "" || it.Count > 0 {
		a.Items = append(a.Items, it)
	}
}

// decodeLines reads the answer of ClickHouse or of VictoriaLogs, which has a row a line.
func decodeLines(_ http.Header, body []byte) (answer, error) {
	got := answer{OwnTieOrder: true}
	for line := range bytes.Lines(body) {
		var r row
		if err := json.Unmarshal(line, &r); err != nil {
			return got, err
		}
		got.add(r)
	}
	return got, nil
}
