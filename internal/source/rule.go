package source

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// A rule is a user's FIELD=PATH.
type rule struct {
	text  string
	field event.Field
	key   string // of one metadata entry
	path  string
	used  bool
}

var bracketedIndex = regexp.MustCompile(`\[(\d+)\](\.|$)`)

func parseRule(text string) (rule, error) {
	name, path, _ := strings.Cut(text, "=")
	if path == "" {
		return rule{}, errors.New("write it as FIELD=PATH, such as actor.id=user.login")
	}
	r := rule{text: text, path: bracketedIndex.ReplaceAllString(path, ".$1$2")}
	if key, ok := labelKey(name); ok {
		r.field, r.key = event.Metadata, key
		return r, nil
	}
	const mappable = event.Sent &^ (1 << event.Raw)
	var known bool
	if r.field, known = ownNames[fold(name)]; !known || !mappable.Has(r.field) {
		return r, fmt.Errorf("%q is not a field; use metadata.KEY or any of %s", name, strings.Join(mappable.Paths(), ", "))
	}
	return r, nil
}

// apply sets the rule's field if the record has a value at its path.
func (r *rule) apply(d *draft) {
	find := d.lookup
	if find == nil {
		find = d.record.find
	}
	value := find(r.path)
	if !present(value) {
		return
	}
	r.used, d.keepRaw = true, true
	switch {
	case r.key != "":
		d.label(r.key, value)
	case r.field == event.Outcome:
		d.setOutcome(value)
	default:
		d.unique = d.unique || r.field == event.ID
		d.set(r.field, value)
	}
}

// labelKey returns the KEY of metadata.KEY.
func labelKey(name string) (string, bool) {
	prefix, key, _ := strings.Cut(name, ".")
	return key, key != "" && strings.EqualFold(prefix, event.Metadata.String())
}
