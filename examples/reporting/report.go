package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

// A report counts a month's failures by their cause.
type report struct {
	Month string `json:"month"`
	// Receipt names the snapshot, so that an auditor can read the same events
	// again with Scope.At.
	Receipt client.Receipt `json:"receipt"`
	Causes  []*cause       `json:"causes"` // the most frequent first
}

type cause struct {
	ActivityType string `json:"activity_type"`
	ErrorCode    string `json:"error_code"`
	Count        int64  `json:"count"`
	// Latest has only its id until the read is whole.
	Latest client.Event `json:"latest"`
}

// progress is a tally, and the position that it is the tally up to. They are
// saved together or not at all.
type progress struct {
	Position client.Position   `json:"position"`
	Causes   map[string]*cause `json:"causes"`
}

// A job files the report of one month.
type job struct {
	client *client.Client
	dir    string
	month  time.Time
}

func (j job) path(suffix string) string {
	return filepath.Join(j.dir, "failures-"+j.month.Format(monthLayout)+suffix)
}

// file makes the report appear whole, or returns an error and leaves none.
func (j job) file(ctx context.Context) error {
	path, progressPath := j.path(".json"), j.path(".progress")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r, err := j.compile(ctx, progressPath)
	if errors.Is(err, client.ErrIncomplete) || errors.Is(err, client.ErrGone) || errors.Is(err, client.ErrPosition) {
		// This read can never be finished, so the next run begins another.
		_ = os.Remove(progressPath)
	}
	if err != nil {
		return fmt.Errorf("no report for %s: %w", j.month.Format(monthLayout), err)
	}
	if err := save(path, r); err != nil {
		return err
	}
	log.Printf("filed %s: %d failures", path, r.Receipt.Count)
	return os.RemoveAll(progressPath) // an empty month may have saved none
}

func (j job) compile(ctx context.Context, progressPath string) (report, error) {
	p, err := load(progressPath)
	if err != nil {
		return report{}, err
	}
	read := j.client.Events(
		client.Scope{From: j.month, To: j.month.AddDate(0, 1, 0), Outcome: []string{"failure"}},
		client.WithFields("activity_type", "error_code"),
		client.WithSort(client.Oldest),
	)
	receipt, err := read.Batches(ctx, p.Position, func(events []client.Event, next client.Position) error {
		for _, e := range events {
			p.count(e)
		}
		p.Position = next
		return save(progressPath, p)
	})
	if err != nil {
		return report{}, err
	}

	// Only now is the tally more than provisional.
	causes := slices.AppendSeq([]*cause{}, maps.Values(p.Causes))
	slices.SortFunc(causes, func(a, b *cause) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.ActivityType, b.ActivityType), cmp.Compare(a.ErrorCode, b.ErrorCode))
	})
	if err := j.addDetails(ctx, causes); err != nil {
		return report{}, err
	}
	return report{j.month.Format(monthLayout), receipt, causes}, nil
}

func (p *progress) count(e client.Event) {
	key := fmt.Sprintf("%q %q", e.ActivityType, e.ErrorCode)
	if p.Causes[key] == nil {
		p.Causes[key] = &cause{ActivityType: e.ActivityType, ErrorCode: e.ErrorCode}
	}
	p.Causes[key].Count++
	p.Causes[key].Latest = client.Event{ID: e.ID}
}

// addDetails fetches what the walk left out, for the few events that need it.
func (j job) addDetails(ctx context.Context, causes []*cause) error {
	ids := make([]uuid.UUID, len(causes))
	for i, c := range causes {
		ids[i] = c.Latest.ID
	}
	batch, err := j.client.BatchGet(ctx, ids, client.WithFields("entity", "actor", "context"))
	if err != nil {
		return err
	}
	if len(batch.Missing) > 0 {
		return fmt.Errorf("%w: event %s was counted but is no longer stored", client.ErrIncomplete, batch.Missing[0])
	}
	for i, e := range batch.Items { // in the order of ids
		causes[i].Latest = e
	}
	return nil
}

// load returns the progress at path, or the start if there is none.
func load(path string) (progress, error) {
	p := progress{Causes: map[string]*cause{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return progress{}, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return progress{}, fmt.Errorf("%w: %s: %w", client.ErrPosition, path, err)
	}
	var counted int64
	for _, c := range p.Causes {
		counted += c.Count
	}
	if counted != p.Position.Delivered() {
		return progress{}, fmt.Errorf("%w: %s counts %d events, and its position %d", client.ErrPosition, path, counted, p.Position.Delivered())
	}
	return p, nil
}

// save replaces the file at path in one step.
func save(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o640)
}
