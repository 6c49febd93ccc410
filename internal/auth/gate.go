package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A Permission is something that a key may do.
type Permission string

// The permissions.
const (
	Write      Permission = "write"
	Read       Permission = "read"
	Restricted Permission = "restricted"
	Export     Permission = "export"
	Admin      Permission = "admin"
)

var permissions = []Permission{Write, Read, Restricted, Export, Admin}

// An Access is what a request wants to do.
type Access struct {
	Write  bool
	Log    string
	Fields event.Set // that it reads
}

// A Grant is the gate's leave to use a log, within the key's pin.
type Grant struct {
	Log store.LogID
	// Pin is for reads of single events, to which an event outside it is missing. A list or a write is
	// never narrowed: it must pass [Grant.Covers] or [Grant.Admits].
	Pin scope.Filters
}

// Gate decides an access. It is the only way from a key to the events of its tenant.
func (p *Principal) Gate(a Access) (Grant, error) {
	need, reason := Read, "reading events"
	if a.Write {
		need, reason = Write, "storing events"
	} else if a.Log == scope.SystemLog {
		need, reason = Admin, "reading the system log"
	}
	if restricted := a.Fields & event.Restricted; restricted != 0 && slices.Contains(p.can, need) {
		need, reason = Restricted, "reading "+strings.Join(restricted.Paths(), ", ")
	}
	if !slices.Contains(p.can, need) {
		return Grant{}, problem.New(problem.Forbidden, "%s needs a key with the %s permission", reason, need)
	}
	return Grant{Log: store.LogOf(p.tenant, a.Log), Pin: p.pin}, nil
}

// Covers fails unless a list with these filters stays inside the pin.
func (g Grant) Covers(filters scope.Filters) error {
	if pin := g.Pin.Unimplied(filters); pin != nil {
		return problem.New(problem.OutsidePin, "the key is pinned to %v; give that filter, with no other value", pin)
	}
	return nil
}

// Admits fails unless every event is inside the pin.
func (g Grant) Admits(events []event.Event) error {
	var outside []problem.Item
	for i := range events {
		if pin := g.Pin.Unmatched(&events[i]); pin != nil {
			outside = append(outside, problem.Item{Index: i, Field: pin.Name, Detail: fmt.Sprintf("is outside the key's pin, %.200s", pin)})
		}
	}
	return problem.OfItems(problem.OutsidePin, outside)
}

// SystemLog returns the log in which the server records what p does.
func (p *Principal) SystemLog() store.LogID { return store.LogOf(p.tenant, scope.SystemLog) }
