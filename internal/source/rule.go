package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// A rule is a user's FIELD=PATH.
type rule struct {
	target
	text, path string
	used       bool
}

type rules []rule

func parseRule(text string) (rule, error) {
	name, path, _ := strings.Cut(text, "=")
	if path == "" {
		return rule{}, errors.New("write it as FIELD=PATH, such as actor.id=user.login")
	}
	t, err := parseTarget(name)
	return rule{target: t, text: text, path: dotted(path)}, err
}

func parseTarget(name string) (target, error) {
	for _, f := range []event.Field{event.Metadata, event.Context, event.ActorContext} {
		if n := len(f.String()) + 1; len(name) > n && strings.EqualFold(name[:n], f.String()+".") {
			return target{f, name[n:]}, nil
		}
	}
	const mappable = event.Sent &^ (1 << event.Raw)
	f, known := ownNames[fold(name)]
	if !known || !mappable.Has(f) {
		return target{}, fmt.Errorf("%q is not a field; use metadata.KEY, context.KEY or any of %s", name, strings.Join(mappable.Paths(), ", "))
	}
	return target{field: f}, nil
}

func (rs rules) set(f event.Field) bool {
	return slices.ContainsFunc(rs, func(r rule) bool { return r.field == f })
}

// findActivity reports whether the rules take the activity from an object, which makes that a record.
func (rs rules) findActivity(object view) bool {
	return slices.ContainsFunc(rs, func(r rule) bool {
		if r.field != event.ActivityType {
			return false
		}
		list, _ := object.listOnPath(r.path)
		return list.exists() || object.names.find(object.value, r.path).present()
	})
}

// findTime reports whether an object has a time, under one of the usual names or by a rule.
func (rs rules) findTime(object view) bool {
	return object.names.synonym(object.value, event.Timestamp).present() || slices.ContainsFunc(rs, func(r rule) bool {
		return r.field == event.Timestamp && object.names.find(object.value, r.path).present()
	})
}

// apply sets the field of each rule that finds a value in the record or, failing that, in the object around it.
func (rs rules) apply(d *draft, around value) error {
	for i := range rs {
		r := &rs[i]
		if err := checkOneRecord(d.record.value, r.field, r.path); err != nil {
			return err
		}
		v := r.find(d, around)
		if !v.present() {
			continue
		}
		r.used, d.keepRaw = true, true
		switch {
		case r.field == event.Outcome:
			d.outcome, d.strictOutcome = "", false
		case r.field == event.ErrorCode && !rs.set(event.Outcome) && isError(v.text()):
			d.outcome = failure
		}
		d.put(r.target, r.path, v)
	}
	return nil
}

func (r *rule) find(d *draft, around value) value {
	find := func(path string) (v value) {
		if d.lookup != nil {
			v = d.lookup(path)
		} else {
			v = d.record.names.find(d.record.value, path)
		}
		if !v.exists() {
			if v = d.record.names.find(around, path); v.present() && !d.unique {
				d.whole = around // It is no mere envelope.
			}
		}
		return v
	}
	v := find(r.path)
	if date, clock, joined := r.halves(); joined && !v.exists() {
		if date, clock := find(date), find(clock); date.present() && clock.present() {
			return textValue(joinTime(date.text(), clock.text()))
		}
	}
	return v
}

// halves returns the paths in timestamp=DATE+TIME.
func (r *rule) halves() (date, clock string, ok bool) {
	date, clock, ok = strings.Cut(r.path, "+")
	return date, clock, ok && r.field == event.Timestamp
}

// checkOneRecord refuses a path that would make one event of a list of records, and so lose the others.
func checkOneRecord(record value, f event.Field, path string) error {
	if f != event.ActivityType && f != event.Timestamp {
		return nil
	}
	list, inner := record.listOnPath(path)
	if !list.exists() {
		return nil
	}
	if index, rest, _ := strings.Cut(inner, "."); isDigits(index) {
		if inner = rest; list.len() == 1 {
			return nil
		}
	}
	return fmt.Errorf("%s=%s would take one event from a list of %d: give every path as it is within one record, as in %[1]s=%[4]s",
		f, path, list.len(), inner)
}
