package store

import (
	"github.com/auditapi/auditapi/internal/event"
)

// answerFactor is how many times its size an event takes in an answer: its restricted values are unpacked,
// and the buffer is copied as it grows.
const answerFactor = 3

// sizeOf returns about as many bytes as e takes as JSON.
func sizeOf(e *event.Event) int {
	return 128 + e.Size() + len(e.Labels)*len(`"":"",`)
}

// bulky reports whether a few events are too large for one statement, which holds several copies of them.
func bulky(events []newEvent) bool {
	size := 0
	for _, e := range events {
		size += sizeOf(e.Event)
	}
	return size > 256<<10
}

// maxConflictBytes bounds the stored events that a writer reads under the log's lock only to find that they
// differ from those that it was sent. A small request could name gigabytes of them.
const maxConflictBytes = 8 << 20
