package source

import (
	"bytes"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// TrustAfter is how many records in a row must be valid events before the next are sent without being checked.
// Checking costs a source more than all else, and the server does it anyway; what it refuses is mapped after all.
const TrustAfter = 1000

// MayBeVerbatim reports, at next to no cost, whether text would be sent unchanged provided that it is a valid
// event. Such a record has a UUID, so it maps the same at any place in a stream.
func (m *Mapper) MayBeVerbatim(text []byte) bool {
	if len(m.rules) > 0 || m.formats[0] != ownFormat || len(text) == 0 || text[0] != '{' {
		return false
	}
	spelled, first := bytes.CutPrefix(text, []byte(`{"id":"`))
	if !first && m.last != nil && m.last != ownFormat {
		return false // Looking further would cost every record of another system a scan.
	} else if !first {
		spelled = []byte(gjson.GetBytes(text, "id").Str)
	}
	spelled, _, _ = bytes.Cut(spelled, []byte(`"`))
	id, _ := event.ParseID(spelled)
	return id != uuid.Nil && bytes.IndexByte(text, '\n') < 0
}

// asEvent returns text if it is a valid event with an id, or the event in it if it is a line of an export.
func (m *Mapper) asEvent(text []byte) []byte {
	if !m.MayBeVerbatim(text) {
		return nil
	}
	if validate(text) == nil {
		return text
	}
	if sent, ok := event.Unread(text); ok && validate(sent) == nil {
		return sent
	}
	return nil
}

// IsJSON reports whether text is one well-formed value, which cannot run into the next in a batch.
func (m *Mapper) IsJSON(text []byte) bool {
	_, err := m.document.parse(string(text))
	return err == nil
}
