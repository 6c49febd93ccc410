package source

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// get returns the value at a path: keys and indexes joined by dots. A key may have dots of its own, and a
// path goes on into a string that holds JSON.
func (v value) get(path string) (found value) {
	if v.isString() {
		v = v.open()
	}
	switch v.kind() {
	case '[':
		step, rest, nested := strings.Cut(path, ".")
		if element := v.element(step); nested {
			found = element.get(rest)
		} else {
			found = element
		}
	case '{':
		found = v.member(path)
		for end := 0; !found.exists(); end++ {
			dot := strings.IndexByte(path[end:], '.')
			if dot < 0 {
				break
			}
			end += dot
			found = v.member(path[:end]).get(path[end+1:])
		}
	}
	return found
}

// getAny returns the value at the first of the paths that has one.
func (v value) getAny(paths ...string) value {
	for _, path := range paths {
		if found := v.get(path); found.present() {
			return found
		}
	}
	return value{}
}

func (v value) element(index string) value {
	n, err := strconv.Atoi(index)
	for element := range v.children() {
		if n--; n == -1 && err == nil {
			return element
		}
	}
	return value{}
}

// find is get for a path that a person wrote, whose first key or column may be spelled in any way.
func (n names) find(v value, path string) value {
	if found := v.get(path); found.exists() || !v.isObject() {
		return found
	}
	for member, rest := range n.starts(v, path) {
		if rest == "" {
			return member
		} else if found := member.get(rest); found.exists() {
			return found
		}
	}
	return value{}
}

// starts yields each member of an object with which a path may begin, and the rest of the path.
func (n names) starts(object value, path string) func(yield func(value, string) bool) {
	return func(yield func(value, string) bool) {
		for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
			folded := n.of(path[:end]).folded
			for member := range object.children() {
				if folded != "" && n.ofMember(member).folded == folded && !yield(member, path[min(end+1, len(path)):]) {
					return
				}
			}
		}
	}
}

// listOnPath returns the first list of objects that a path goes into, and what is left of the path there.
func (v value) listOnPath(path string) (list value, rest string) {
	for i := range len(path) {
		if path[i] != '.' {
			continue
		}
		if list = v.get(path[:i]).open(); list.isArray() && list.first().open().isObject() {
			return list, path[i+1:]
		}
	}
	return value{}, ""
}

var bracketedIndex = regexp.MustCompile(`\[(\d+)\](\.|$)`)

// dotted respells target[0].id as target.0.id.
func dotted(path string) string { return bracketedIndex.ReplaceAllString(path, ".$1$2") }

// lastKey returns what follows a path's last dot.
func lastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// fold returns what is left of a name when case, spaces and punctuation are set aside.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
