package filter

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The limits on an expression.
const (
	MaxBytes  = 16 << 10
	MaxTerms  = 200
	MaxLevels = 32
)

// The grammar is that of Google's AIP-160, with nearly every part optional. That lets [compiler] say what is missing.

type termSyntax struct {
	Joiner   lexer.Token    `parser:"( @('AND' | 'OR')?"`
	Nots     []string       `parser:"  @'NOT'*"`
	Left     *operandSyntax `parser:"  @@?"`
	Operator lexer.Token    `parser:"  ( @Operator"`
	Right    *operandSyntax `parser:"    @@? )? )!"`
	EndPos   lexer.Position
}

type operandSyntax struct {
	Pos   lexer.Position
	Minus bool          `parser:"( @'-'?"`
	Word  lexer.Token   `parser:"  ( (?! 'AND' | 'OR' | 'NOT') @Word"`
	Open  lexer.Token   `parser:"  | @(Call | '(')"`
	Terms []*termSyntax `parser:"    @@* ')' )? )!"`
}

type expressionSyntax struct {
	Terms []*termSyntax `parser:"@@*"`
}

// strays are the characters that mean nothing outside quotes, with what to write instead.
var strays = map[string]string{
	`"`: "this quote is not closed", `'`: "this quote is not closed; put text that has one in double quotes",
	",": `write a list as path = ("a" OR "b")`, "&": "write AND", "|": "write OR", `\`: "put text with a backslash in quotes, and double it",
	"“": `write a straight quote, "`, "”": `write a straight quote, "`, "„": `write a straight quote, "`, "‘": `write a straight quote, "`,
}

const (
	quotedPattern = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	barePattern   = `[^\s\pZ()=!<>:~"',&|\\“”„‘]`
)

var parser = sync.OnceValue(func() *participle.Parser[expressionSyntax] {
	return participle.MustBuild[expressionSyntax](participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `[\s\pZ]+`},
		{Name: "Sign", Pattern: `[-()]`},
		{Name: "Operator", Pattern: `[=!<>:~]+`},
		{Name: "Call", Pattern: `[a-z_]+\(`},
		{Name: "Word", Pattern: `(?s:` + barePattern + `|` + quotedPattern + `)+`},
		{Name: "Stray", Pattern: `(?s:.)`},
	})))
})

// An Error is a fault at some place in an expression. It never quotes a value, which may be restricted.
type Error struct {
	Position int // of a character, from 1
	Detail   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s, at character %d: %s", Parameter, e.Position, e.Detail)
}

func errorAt(text string, offset int, format string, args ...any) error {
	return &Error{1 + utf8.RuneCountInString(text[:offset]), fmt.Sprintf(format, args...)}
}

// parseSyntax returns the terms of an expression.
func parseSyntax(text string) ([]*termSyntax, error) {
	if len(text) > MaxBytes {
		return nil, errorAt(text, MaxBytes, "it is longer than %d KiB; split the read", MaxBytes>>10)
	}
	lex, err := parser().Lexer().Lex("", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	tokens, err := lexer.Upgrade(lex)
	if err != nil {
		return nil, err
	}
	start := tokens.MakeCheckpoint()
	if err := checkTokens(text, tokens); err != nil {
		return nil, err
	}
	tokens.LoadCheckpoint(start)
	syntax, err := parser().ParseFromLexer(tokens)
	if err != nil {
		return nil, errorAt(text, tokens.Peek().Pos.Offset, "this cannot stand here; write terms such as path = \"value\"")
	}
	return syntax.Terms, nil
}

// checkTokens refuses what no grammar could take, and bounds the parser's depth.
func checkTokens(text string, tokens *lexer.PeekingLexer) error {
	var open []int
	for t := tokens.Next(); !t.EOF(); t = tokens.Next() {
		switch at := t.Pos.Offset; {
		case strays[t.Value] != "":
			return errorAt(text, at, "%s", strays[t.Value])
		case t.Value == ")" && len(open) == 0:
			return errorAt(text, at, "this parenthesis closes none; remove it")
		case t.Value == ")":
			open = open[:len(open)-1]
		case strings.HasSuffix(t.Value, "("):
			if open = append(open, at+len(t.Value)-1); len(open) > MaxLevels {
				return errorAt(text, at, "parentheses are more than %d deep; write it flatter", MaxLevels)
			}
		}
	}
	if len(open) > 0 {
		return errorAt(text, open[len(open)-1], "this parenthesis is not closed; add a )")
	}
	return nil
}
