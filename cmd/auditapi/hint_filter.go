package main

import (
	"regexp"
	"strings"

	"github.com/auditapi/auditapi/client"
)

// The ways in which other tools spell a comparison, a wildcard and a choice.
const spellings = `!=|<>|!~|>=|<=|>|<|=~|~=|~|==|=`

var (
	operatorFirst = regexp.MustCompile(`(?s)^(` + spellings + `|!|NOT |not )\s*(.+)$`)
	comparison    = regexp.MustCompile(`(?s)^(.+?)\s*(` + spellings + `)\s*(.*)$`)
	wildcard      = regexp.MustCompile(`\.?\*+|^%|%$`)
	alternatives  = regexp.MustCompile(`\s*[,|]\s*| OR `)

	number    = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	plainKey  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainWord = regexp.MustCompile(`^[\w.,=/:@-]+$`)
)

// meantForMetadata is meant for a KEY=VALUE, in which the operator may have run into the equals sign.
func meantForMetadata(pair string) string {
	match := comparison.FindStringSubmatch(pair)
	if match == nil {
		return ""
	}
	key, operator, value := match[1], match[2], match[3]
	if !plainKey.MatchString(key) {
		key = client.Where("?", key).String()
	}
	if operator != "=" {
		value = operator + value
	}
	return meant([]string{"metadata." + key}, value)
}

// meant returns the filter that a value seems to spell for any of some paths, or "" if it seems to be only a value.
func meant(paths []string, value string) string {
	var operator string
	if match := operatorFirst.FindStringSubmatch(value); match != nil {
		operator, value = match[1], match[2]
	} else if !wildcard.MatchString(value) && !alternatives.MatchString(value) {
		return ""
	}
	var terms []string
	for _, path := range paths {
		for _, operand := range alternatives.Split(value, -1) {
			terms = append(terms, termFor(path, operator, operand))
		}
	}
	switch either := strings.Join(terms, " OR "); {
	case !strings.HasPrefix(operator, "!") && operator != "<>" && !strings.EqualFold(operator, "not "):
		return either
	case len(terms) > 1:
		return "NOT (" + either + ")"
	case strings.HasPrefix(either, paths[0]+" = "):
		return paths[0] + " !" + either[len(paths[0])+1:]
	default:
		return "NOT " + either
	}
}

// termFor returns the comparison of a path with an operand, leaving out any negation.
func termFor(path, operator, operand string) string {
	pieces := wildcard.Split(operand, -1)
	for i, piece := range pieces {
		pieces[i] = strings.TrimSuffix(strings.TrimPrefix(client.Where("?", piece).String(), `"`), `"`)
	}
	pattern := strings.Join(pieces, "*")
	switch inner := strings.Trim(pattern, "*"); {
	case inner == "" && pattern != "":
		return path + ":*"
	case strings.Contains(operator, "~"):
		return path + `:"` + inner + `"`
	case strings.ContainsAny(operator, "<>") && operator != "<>":
		if !number.MatchString(operand) {
			operand = `"` + inner + `"`
		}
		return path + " " + operator + " " + operand
	case strings.Contains(inner, "*"): // A filter has wildcards only at the ends of a string.
		var all []string
		for i, piece := range pieces {
			if piece != "" {
				all = append(all, path+` = "`+strings.Repeat("*", min(i, 1))+piece+strings.Repeat("*", min(len(pieces)-1-i, 1))+`"`)
			}
		}
		return "(" + strings.Join(all, " AND ") + ")"
	}
	return path + ` = "` + pattern + `"`
}

// shellWord quotes text so that a POSIX shell takes it for one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
