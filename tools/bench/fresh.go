package main

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/event"
)

// freshEvents returns up to n events that no contender holds: the file's first ones, happening again to the same
// entities and actors, in new flows, and at the file's pace. They come after the later events that the
// contender already holds beyond the time that reads cover. They are not seeded, because they must be new to
// data that earlier runs have added to.
func freshEvents(file eventFile, p *profile, n int, later int64) ([][]byte, error) {
	const maxBytes = 512 << 20
	renew := digitShuffle()
	step := p.end.Sub(p.first) / time.Duration(max(p.stored, 1))
	start := p.end.Add(time.Millisecond + 2*step*time.Duration(later))
	var events [][]byte
	var size int
	lines, failed := file.lines()
	for line := range lines {
		r, err := parseEvent(line)
		if err != nil {
			return nil, err
		}
		var entropy [10]byte
		binary.LittleEndian.PutUint64(entropy[:], rand.Uint64())
		binary.LittleEndian.PutUint64(entropy[2:], rand.Uint64())
		r.Timestamp = start.Add(step * time.Duration(len(events))).Truncate(time.Millisecond).UTC()
		r.ID = event.MakeID(r.Timestamp, entropy)
		r.ParentFlow.CorrelationID, r.TargetFlow.CorrelationID = renew(r.ParentFlow.CorrelationID), renew(r.TargetFlow.CorrelationID)
		if value, ok := r.Metadata[p.rareKey]; ok {
			r.Metadata[p.rareKey] = renew(value)
		}
		if line, err = json.Marshal(r, lenient, json.Deterministic(true)); err != nil {
			return nil, err
		}
		events, size = append(events, line), size+len(line)
		if len(events) == n || size > maxBytes {
			break
		}
	}
	return events, failed()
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
