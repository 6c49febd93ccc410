package source

import (
	"github.com/auditapi/auditapi/internal/event"
)

// A format is one system's way to write a record.
type format struct {
	name    string
	matches func(*record) bool
	fill    func(*draft) error
	unique  bool // each record tells itself from all others, so an identical one was delivered twice
}

var formats = []*format{&ownFormat, &cloudTrailFormat, &kubernetesFormat, &cloudEventsFormat, &debeziumFormat, &mappedFormat}

// Formats returns the names of the formats of records.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// mappedFormat is any other JSON. But for the time, it maps only what the user's rules say.
var mappedFormat = format{
	name:    "json",
	matches: func(*record) bool { return false },
	fill: func(d *draft) error {
		d.takeSynonyms(timeSynonyms, 0)
		return nil
	},
}

var cloudEventsFormat = format{
	name:    "cloudevents",
	unique:  true,
	matches: func(r *record) bool { return r.has("specversion") },
	fill: func(d *draft) error {
		d.take(event.Timestamp, "time")
		d.take(event.ActivityID, "id")
		d.take(event.ActivityType, "type")
		d.take(event.ActorID, "source")
		d.take(event.EntityID, "subject")
		return nil
	},
}
