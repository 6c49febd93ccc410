package filter

import (
	"errors"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/jsonval"
)

// A compiler turns the syntax of an expression into conditions.
type compiler struct {
	*expression
	terms int
}

// A subject is the path and the operator that the values in a comparison share.
type subject struct {
	Path
	operator string
}

// parse returns the condition that a text stands for, and notes where that has restricted values.
func (x *expression) parse(text string) (*Expr, error) {
	x.text = text
	terms, err := parseSyntax(text)
	if err != nil {
		return nil, err
	} else if len(terms) == 0 {
		return nil, errorAt(text, 0, "it is empty; give it a term or leave it out")
	}
	return (&compiler{expression: x}).sequence(terms, nil)
}

func (c *compiler) fail(offset int, format string, args ...any) (*Expr, error) {
	return nil, errorAt(c.text, offset, format, args...)
}

// sequence compiles terms or, given a subject, the values that it is compared with.
func (c *compiler) sequence(terms []*termSyntax, s *subject) (*Expr, error) {
	op, operands := And, make([]*Expr, len(terms))
	for i, t := range terms {
		var err error
		if operands[i], err = c.term(t, s); err != nil {
			return nil, err
		}
		at := t.Left.Pos.Offset
		if t.Joiner.Value != "" {
			at = t.Joiner.Pos.Offset
		}
		switch isOr := t.Joiner.Value == "OR"; {
		case i == 0 && t.Joiner.Value != "":
			return c.fail(at, "%s needs a term before it", t.Joiner.Value)
		case i > 1 && isOr != (op == Or):
			return c.fail(at, "AND and OR are mixed, and a space between terms is an AND; write (a AND b) OR c, or a AND (b OR c)")
		case isOr:
			op = Or
		}
	}
	return join(op, operands...), nil
}

func (c *compiler) term(t *termSyntax, s *subject) (x *Expr, err error) {
	negated := len(t.Nots)%2 == 1
	switch {
	case t.Left == nil && t.Operator.Value != "":
		return c.fail(t.Operator.Pos.Offset, `this needs a field before it. Put a value that has any of = ! < > : ~ in quotes, and write NOT for "not"`)
	case t.Left == nil:
		return c.fail(t.EndPos.Offset, `a term is missing; write one such as outcome = failure`)
	case t.Operator.Value != "" && s != nil:
		return c.fail(t.Operator.Pos.Offset, "only values can stand in these parentheses; put one that has any of = ! < > : ~ in quotes")
	case t.Operator.Value != "":
		x, err = c.comparison(t)
	default:
		x, err = c.operand(t.Left, s)
	}
	if err == nil && negated != (t.Left.Minus && (s == nil || t.Left.Word.Value == "")) {
		x = not(x)
	}
	return x, err
}

var operators = []string{"=", "!=", "<", "<=", ">", ">=", ":"}

func (c *compiler) comparison(t *termSyntax) (*Expr, error) {
	switch operator := t.Operator; {
	case !slices.Contains(operators, operator.Value):
		return c.fail(operator.Pos.Offset, "%.8s is no operator; write one of %s", operator.Value, strings.Join(operators, " "))
	case t.Left.Word.Value == "":
		return c.fail(operator.Pos.Offset, "this needs one field before it")
	case t.Right == nil:
		return c.fail(t.EndPos.Offset, `a value is missing; write one such as "text", in quotes if it has any of = ! < > : ~, or * after : for any`)
	case t.Right.Minus && t.Right.Word.Value == "":
		return c.fail(t.Right.Pos.Offset, "a minus cannot stand here; put it in quotes, or write NOT before the field")
	}
	if err := c.checkMinus(t.Left); err != nil {
		return nil, err
	}
	path, err := parsePath(t.Left.Word.Value)
	if err != nil {
		return c.fail(t.Left.Word.Pos.Offset, "%v. To search for text, put all of it in quotes", err)
	}
	s := &subject{path, strings.TrimPrefix(t.Operator.Value, "!")}
	x, err := c.operand(t.Right, s)
	if err == nil && s.operator != t.Operator.Value {
		x = not(x)
	}
	return x, err
}

func (c *compiler) checkMinus(o *operandSyntax) error {
	if next := max(o.Word.Pos.Offset, o.Open.Pos.Offset); o.Minus && next != o.Pos.Offset+1 {
		return errorAt(c.text, o.Pos.Offset, "a minus must touch the term that it leaves out; put text that starts with one in quotes")
	}
	return nil
}

func (c *compiler) operand(o *operandSyntax, s *subject) (*Expr, error) {
	if err := c.checkMinus(o); err != nil {
		return nil, err
	}
	switch {
	case o.Open.Value == "(" && len(o.Terms) == 0:
		return c.fail(o.Open.Pos.Offset, "these parentheses are empty; put a term in them")
	case o.Open.Value == "(":
		return c.sequence(o.Terms, s)
	}
	if c.terms++; c.terms > MaxTerms {
		return c.fail(o.Pos.Offset, "there are more than %d terms; split the read", MaxTerms)
	}
	switch {
	case o.Open.Value != "":
		return c.call(o, s)
	case s == nil:
		return c.search(o)
	}
	from, to := o.Pos.Offset, o.Word.Pos.Offset+len(o.Word.Value)
	value, err := parseLiteral(c.text[from:to])
	if err != nil {
		return c.fail(from, "%v", err)
	}
	x, err := s.compare(value)
	if err != nil {
		return c.fail(from, "%v", err)
	}
	if s.Fields()&event.Restricted != 0 {
		if c.restricted = append(c.restricted, s.Text); c.text[from:to] != "*" {
			c.secrets = append(c.secrets, secret{from, to, value.text})
		}
	}
	return x, nil
}

// search compiles text that stands by itself.
func (c *compiler) search(o *operandSyntax) (*Expr, error) {
	word, at := o.Word.Value, o.Word.Pos.Offset
	if upper := strings.ToUpper(word); upper == "AND" || upper == "OR" || upper == "NOT" {
		return c.fail(at, "write %s in capitals, or in quotes to search for the word", upper)
	} else if _, err := parsePath(word); err == nil && !isQuote(word[0]) {
		return c.fail(at, "%.80s is a field; follow it with one of %s, or put it in quotes to search for the word", word, strings.Join(operators, " "))
	}
	value, err := parseLiteral(word)
	if err != nil {
		return c.fail(at, "%v", err)
	}
	x, err := (&subject{everyStandardField, ":"}).compare(value)
	if err != nil {
		return c.fail(at, "%v", err)
	}
	return x, nil
}

// call compiles changed(path).
func (c *compiler) call(o *operandSyntax, s *subject) (*Expr, error) {
	if o.Open.Value != "changed(" || s != nil {
		return c.fail(o.Open.Pos.Offset, `the only function is changed("path"); write AND, OR and NOT in capitals, and put a value that has a parenthesis in quotes`)
	}
	steps, err := changedPath(o.Terms)
	if err != nil {
		return c.fail(o.Open.Pos.Offset+len(o.Open.Value), "%v", err)
	}
	c.restricted = append(c.restricted, "changed("+PathText(steps)+")")
	return &Expr{Op: Row, Source: Source{Fields: event.EntityBefore.Set() | event.EntityAfter.Set()}, matches: func(e *event.Event) bool {
		return jsonval.DifferAt(jsonval.Of(e.Values[event.EntityBefore]), jsonval.Of(e.Values[event.EntityAfter]), steps)
	}}, nil
}

func changedPath(arguments []*termSyntax) ([]string, error) {
	if len(arguments) == 0 {
		return nil, nil
	}
	a := arguments[0]
	if len(arguments) > 1 || a.Left == nil || a.Left.Word.Value == "" || a.Left.Minus || a.Joiner.Value+a.Operator.Value != "" || a.Nots != nil {
		return nil, errors.New(`changed takes one path, as in changed("price"), or none for any change`)
	}
	text := a.Left.Word.Value
	if value, err := parseLiteral(text); err == nil {
		text = value.text
	}
	return splitPath(text)
}
