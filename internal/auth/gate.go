package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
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

// ParsePermissions reads the names of one or more permissions, and returns each once, sorted.
func ParsePermissions[S ~string](names []S) ([]Permission, error) {
	var can []Permission
	for _, name := range names {
		p := Permission(strings.TrimSpace(string(name)))
		if !slices.Contains(permissions, p) {
			return nil, problem.New(problem.InvalidBody, "%.80q is not a permission; choose from %v", p, permissions)
		}
		can = append(can, p)
	}
	if can == nil {
		return nil, problem.New(problem.InvalidBody, "can needs at least one of the permissions %v", permissions)
	}
	slices.Sort(can)
	return slices.Compact(can), nil
}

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
	Pin filter.Params
}

// Gate decides an access. It is the only way from a key to the events of its tenant.
func (p *Principal) Gate(a Access) (Grant, error) {
	need, reason := Read, "reading events"
	if a.Write {
		need, reason = Write, "storing events"
	} else if a.Log == scope.SystemLog {
		need, reason = Admin, "reading the system log"
	}
	if restricted := a.Fields & event.Restricted &^ p.shown; restricted != 0 && slices.Contains(p.can, need) {
		need, reason = Restricted, "reading "+strings.Join(restricted.Paths(), ", ")
	}
	if err := p.Require(need, reason); err != nil {
		return Grant{}, err
	}
	return Grant{Log: store.LogOf(p.tenant, a.Log), Pin: p.pin}, nil
}

// Require fails unless p has a permission. doing names what needs it.
func (p *Principal) Require(need Permission, doing string) error {
	switch {
	case slices.Contains(p.can, need):
		return nil
	case p.Party.Type == personType:
		return problem.New(problem.Forbidden, "%s needs the %s permission, which no role in the token grants", doing, need)
	default:
		return problem.New(problem.Forbidden, "%s needs a key with the %s permission", doing, need)
	}
}

// Administer fails unless p may do something that bears on its whole tenant, which no pinned key may.
func (p *Principal) Administer(doing string) error {
	if err := p.Require(Admin, doing); err != nil || len(p.pin) == 0 {
		return err
	}
	return problem.New(problem.OutsidePin, "%s reaches outside the key's pin, %v; use a key without it", doing, &p.pin[0])
}

// Covers fails unless a list with this filter stays inside the pin, by its plain parameters alone.
func (g Grant) Covers(f filter.Filter) error {
	if pin := g.Pin.Unimplied(f.Params()); pin != nil {
		return problem.New(problem.OutsidePin, "the key is pinned to %v; give that filter, with no other value", pin)
	}
	return nil
}

// SeesWhole fails unless the pin takes in every event of any subject of which it takes in one. what names
// the figure that needs them.
func (g Grant) SeesWhole(c insight.Class, what string) error {
	for i := range g.Pin {
		if pin := &g.Pin[i]; pin.Fields&^c.Fields() != 0 {
			return problem.New(problem.OutsidePin, "%s needs events that may lie outside the key's pin, %v; use a key without it", what, pin)
		}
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

// EventsLog returns the log of p's tenant. It also keys the tenant's rows in other tables.
func (p *Principal) EventsLog() store.LogID { return store.LogOf(p.tenant, scope.EventsLog) }

// Sign authenticates a cursor of p's tenant.
func (p *Principal) Sign(message []byte) [16]byte { return p.TenantKey.Sign(message) }
