package terms

import (
	"slices"
	"strconv"
	"strings"
	"text/scanner"
)

type tokenKind int

const (
	symbolToken tokenKind = iota // an operator, a bracket or a keyword
	nameToken
	numberToken
	endToken // of a statement
)

type token struct {
	Position
	kind tokenKind
	text string
	// comment, of an endToken, is the text after # on the statement's last line.
	comment string
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end of the line"
	}
	return strconv.Quote(t.text)
}

var (
	clauseKeywords = []string{"loss", "weight", "where"}
	keywords       = append([]string{"parameter", "input", "residual", "precondition", "discontinuity", "in", "and", "or", "not"}, clauseKeywords...)
	// Other languages' spellings of operators.
	synonyms = map[string]string{"**": "^", "&&": "and", "||": "or", "!": "not"}
)

// tokenise splits a text whose lines end in LF. The last token is an endToken. A statement continues
// on the next line inside brackets, after an operator, and before a clause of a residual.
func tokenise(text string) (tokens []token) {
	var s scanner.Scanner
	s.Init(strings.NewReader(text))
	s.Mode, s.Whitespace = scanner.ScanIdents|scanner.ScanFloats, 1<<' '|1<<'\t'
	s.IsIdentRune = func(r rune, index int) bool {
		return r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || index > 0 && '0' <= r && r <= '9'
	}
	s.Error = func(s *scanner.Scanner, message string) { Position{s.Pos().Line, s.Pos().Column}.fail("%s", message) }
	var openBrackets []token
	for comment := ""; ; {
		r := s.Scan()
		t := token{Position: Position{max(s.Line, 1), max(s.Column, 1)}, text: s.TokenText()}
		switch {
		case r == '#':
			start := s.Pos().Offset
			for s.Peek() != '\n' && s.Peek() != scanner.EOF {
				s.Next()
			}
			comment = strings.TrimSpace(text[start:s.Pos().Offset])
			continue
		case r == '\u00a0': // a no-break space, as web pages have
			continue
		case r == scanner.EOF && len(openBrackets) > 0:
			open := openBrackets[len(openBrackets)-1]
			open.fail("%s is never closed", open)
		case r == scanner.EOF:
			return append(tokens, token{t.Position, endToken, "", comment})
		case r == '\n':
			if len(openBrackets) == 0 && len(tokens) > 0 && canEndStatement(tokens[len(tokens)-1]) {
				tokens = append(tokens, token{t.Position, endToken, "", comment})
			}
			comment = ""
			continue
		case r == scanner.Ident && !slices.Contains(keywords, t.text):
			t.kind = nameToken
		case r == scanner.Ident:
			if last := len(tokens) - 1; last >= 0 && tokens[last].kind == endToken && slices.Contains(clauseKeywords, t.text) {
				tokens = tokens[:last]
			}
		case r == scanner.Int || r == scanner.Float:
			t.kind = numberToken
		case r == '(' || r == '[':
			openBrackets = append(openBrackets, t)
		case r == ')' || r == ']':
			openBrackets = openBrackets[:max(len(openBrackets)-1, 0)]
		case slices.Contains([]string{"<=", ">=", "==", "!=", "**", "&&", "||"}, t.text+string(s.Peek())):
			t.text += string(s.Next())
		case !strings.ContainsRune("+-*/^<>=,.!", r):
			t.fail("unexpected character %q", r)
		}
		if synonym, ok := synonyms[t.text]; ok {
			t.text = synonym
		}
		tokens = append(tokens, t)
	}
}

func canEndStatement(t token) bool {
	return t.kind == nameToken || t.kind == numberToken || t.text == ")" || t.text == "]"
}
