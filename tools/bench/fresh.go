package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// A replay makes events that no contender holds: the file's first ones, happening again, in new flows, to the same
// actors and entity ids. The entities get another type, so that no later success changes the answer to a read.
type replay struct {
	count     int // at most
	start     time.Time
	step      time.Duration // between events; one that is late in the file stays as late
	randomIDs bool          // UUIDv4s, in place of UUIDv7s of their times
}

// after returns a replay at the file's pace. It begins beyond the time that reads cover, and beyond the later
// events, of which a contender holds so many.
func (p *profile) after(later int64, count int) replay {
	step := p.end.Sub(p.first) / time.Duration(max(p.stored, 1))
	return replay{count: count, start: p.end.Add(time.Millisecond + 2*step*time.Duration(later)), step: step}
}

// events is not seeded, because the events must be new to data that earlier runs have added to.
func (r replay) events(file eventFile, p *profile) ([][]byte, error) {
	const maxBytes = 1 << 30
	renew := digitShuffle()
	identifiers := []string{"parent_flow.correlation_id", "target_flow.correlation_id", "metadata." + gjson.Escape(p.rareKey)}
	var events [][]byte
	var size int
	var newest time.Time
	lines, failed := file.lines()
	for line := range lines {
		text := string(line)
		was := gjson.Get(text, "timestamp")
		at, err := time.Parse(time.RFC3339, was.Str)
		if err != nil {
			return nil, fmt.Errorf("an event's timestamp: %w", err)
		}
		if at.After(newest) {
			newest = at
		}
		at = r.start.Add(max(0, r.step*time.Duration(len(events))-newest.Sub(at))).Truncate(time.Millisecond).UTC()
		entityType := gjson.Get(text, "entity.type")
		edits := []edit{
			{was, at.Format(`"2006-01-02T15:04:05.000Z"`)},
			{gjson.Get(text, "id"), `"` + r.id(at).String() + `"`},
			{entityType, strings.TrimSuffix(entityType.Raw, `"`) + `2"`},
		}
		for _, path := range identifiers {
			if value := gjson.Get(text, path); !strings.Contains(value.Raw, `\`) {
				edits = append(edits, edit{value, renew(value.Raw)})
			}
		}
		line = rewrite(line[:0], text, edits)
		if events, size = append(events, line), size+len(line); len(events) == r.count || size > maxBytes {
			break
		}
	}
	return events, failed()
}

func (r replay) id(at time.Time) uuid.UUID {
	if r.randomIDs {
		return uuid.New()
	}
	var entropy [10]byte
	binary.LittleEndian.PutUint64(entropy[:], rand.Uint64())
	binary.LittleEndian.PutUint64(entropy[2:], rand.Uint64())
	return event.MakeID(at, entropy)
}

// An edit puts JSON in the place of a value, if that is a string.
type edit struct {
	old gjson.Result
	new string
}

// rewrite appends text with its edits, for a fraction of what decoding and encoding it would cost.
func rewrite(out []byte, text string, edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return a.old.Index - b.old.Index })
	var done int
	for _, e := range edits {
		if e.old.Type == gjson.String {
			out, done = append(append(out, text[done:e.old.Index]...), e.new...), e.old.Index+len(e.old.Raw)
		}
	}
	return append(out, text[done:]...)
}

// digitShuffle returns a function that turns an identifier into another of the same form.
func digitShuffle() func(string) string {
	decimal, letter := rand.Perm(10), rand.Perm(6)
	return func(id string) string {
		return strings.Map(func(r rune) rune {
			switch {
			case '0' <= r && r <= '9':
				return '0' + rune(decimal[r-'0'])
			case 'a' <= r && r <= 'f':
				return 'a' + rune(letter[r-'a'])
			}
			return r
		}, id)
	}
}
