package alert

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/window"
)

// A Definition says what an alert watches for. It never changes.
type Definition struct {
	Name    string     `json:"name"`
	Log     string     `json:"log"`
	Scope   url.Values `json:"scope"`
	Window  string     `json:"window"`
	Above   *int64     `json:"above,omitzero"`
	Below   *int64     `json:"below,omitzero"`
	GroupBy string     `json:"group_by,omitempty"`
}

// A condition is a parsed Definition.
type condition struct {
	Definition
	rule   window.Rule
	own    tallying   // of this alert alone
	shared []tallying // from each of which its count can be added up
}

func (d Definition) parse() (*condition, error) {
	c := &condition{Definition: d}
	length, ok := scope.ParseDuration(d.Window)
	c.rule = window.Rule{Length: event.Micros(length.Microseconds()), Below: d.Below != nil, Grouped: d.GroupBy != ""}
	switch {
	case strings.TrimSpace(d.Name) == "" || len(d.Name) > maxName:
		return nil, fmt.Errorf("name must have 1 to %d bytes; notices show it", maxName)
	case d.Log != scope.EventsLog && d.Log != scope.SystemLog:
		return nil, errors.New("log must be events or system")
	case !ok || length < time.Second || length > maxWindow:
		return nil, fmt.Errorf("window must be from 1s to %dd, such as 30s, 10m or 1h", maxWindow/(24*time.Hour))
	case (d.Above == nil) == (d.Below == nil):
		return nil, errors.New("give either above or below")
	case d.Above != nil && *d.Above < 0:
		return nil, errors.New("above must be at least 0, which fires on any event")
	case d.Below != nil && *d.Below < 1:
		return nil, errors.New("below must be at least 1, which fires when there is no event")
	case d.Above != nil:
		c.rule.Threshold = *d.Above
	default:
		c.rule.Threshold = *d.Below
	}
	for _, name := range [...]string{"from", "to", "timezone", "as_of", "after_seq", "fingerprint"} {
		if d.Scope.Has(name) {
			return nil, fmt.Errorf("scope cannot have %s: the window says which times count", name)
		}
	}
	var err error
	c.own, c.shared, err = tallyingsOf(d.Scope, d.GroupBy)
	return c, err
}

// memory estimates the bytes that c takes.
func (c *condition) memory() int { return (2 + len(c.shared)) * (512 + 3*len(c.own.key)) }

// threshold says in words when the alert fires.
func (c *condition) threshold() string {
	if c.rule.Below {
		return fmt.Sprintf("fewer than %d in %s", c.rule.Threshold, c.Window)
	}
	return fmt.Sprintf("more than %d in %s", c.rule.Threshold, c.Window)
}
