package source

import (
	"encoding/csv"
	"errors"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// addAuditEntry reads the entry that pgaudit writes, as a row of CSV, into the message of a line of PostgreSQL's
// log. Of the other lines only errors are events, since pgaudit does not log a statement that is refused.
func addAuditEntry(d *draft) error {
	entry, isEntry := strings.CutPrefix(d.record.find("message").text(), "AUDIT: ")
	if d.outcome == failure {
		return nil
	} else if !isEntry {
		return Skip("PostgreSQL log line")
	}
	const auditType, statement, class, command, objectType, objectName = 0, 1, 3, 4, 5, 6
	reader := csv.NewReader(strings.NewReader(entry))
	reader.LazyQuotes = true
	cells, _ := reader.Read()
	if len(cells) <= objectName {
		return errors.New("the message begins as an entry of pgaudit, and has too few of its columns")
	}
	for f, i := range map[event.Field]int{event.ActivityType: command, event.ActivitySequence: statement, event.EntityType: objectType, event.EntityID: objectName} {
		if cells[i] != "" {
			d.set(f, textValue(cells[i]))
		}
	}
	d.label("audit_type", textValue(cells[auditType]))
	d.label("class", textValue(cells[class]))
	return nil
}
