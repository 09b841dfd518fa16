package terms

import (
	"slices"
	"strconv"
)

type nodeKind int

const (
	numberNode nodeKind = iota
	nameNode
	callNode      // of a function or an operator
	componentNode // operands[0].name
	indexNode     // operands[0][index] or operands[0][dx, dy]
)

// node is an expression's syntax tree.
type node struct {
	Position
	kind     nodeKind
	name     string
	number   float64
	operands []*node
}

type parser struct {
	tokens  []token
	nesting int
}

func (p *parser) peek() token { return p.tokens[0] }

// next consumes a token, unless it is the last.
func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept consumes the next token if it is one of the symbols.
func (p *parser) accept(symbols ...string) (token, bool) {
	if t := p.peek(); t.kind != symbolToken || !slices.Contains(symbols, t.text) {
		return t, false
	}
	return p.next(), true
}

func (p *parser) expect(symbol, context string) {
	if t, ok := p.accept(symbol); !ok {
		t.fail("expected %q %s, but found %s", symbol, context, t)
	}
}

func (p *parser) expectName(role string) token {
	t := p.next()
	switch {
	case t.kind == symbolToken && slices.Contains(keywords, t.text):
		t.fail("%s is a keyword, and cannot be the name of %s", t, role)
	case t.kind != nameToken:
		t.fail("expected the name of %s, but found %s", role, t)
	}
	return t
}

// expectNumber parses a literal with an optional sign.
func (p *parser) expectNumber(role string) float64 {
	sign, hasSign := p.accept("-", "+")
	t := p.next()
	if t.kind != numberToken {
		t.fail("expected a number as %s, but found %s", role, t)
	}
	v, err := strconv.ParseFloat(t.text, 64)
	if err != nil || v > 1e38 {
		t.fail("%s is not a decimal number of at most 1e38", t.text)
	}
	if hasSign && sign.text == "-" {
		return -v
	}
	return v
}

// binaryOperators lists the operators from the lowest precedence up. All associate to the left.
var binaryOperators = [][]string{{"or"}, {"and"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/"}}

const comparisonLevel = 2

func (p *parser) parseExpression() *node { return p.parseBinary(0) }

func (p *parser) parseBinary(level int) *node {
	if level == len(binaryOperators) {
		return p.parseUnary()
	}
	left := p.parseBinary(level + 1)
	for count := 0; ; count++ {
		t, ok := p.accept(binaryOperators[level]...)
		if !ok {
			return left
		}
		if level == comparisonLevel && count > 0 {
			t.fail("comparisons do not chain: write a < b and b < c")
		}
		left = &node{Position: t.Position, kind: callNode, name: t.text, operands: []*node{left, p.parseBinary(level + 1)}}
	}
}

// parseUnary parses a sign, a negation or a power, so that -a^2 is -(a^2) and a^b^c is a^(b^c).
func (p *parser) parseUnary() *node {
	if p.nesting++; p.nesting > MaxNesting {
		p.peek().fail("the expression is nested more than %d levels deep", MaxNesting)
	}
	defer func() { p.nesting-- }()
	switch t, _ := p.accept("-", "+", "not"); {
	case t.kind != symbolToken:
	case t.text == "+":
		return p.parseUnary()
	case t.text == "-":
		return &node{Position: t.Position, kind: callNode, name: "unary -", operands: []*node{p.parseUnary()}}
	case t.text == "not":
		return &node{Position: t.Position, kind: callNode, name: "not", operands: []*node{p.parseBinary(comparisonLevel)}}
	}
	base := p.parsePostfix()
	if t, ok := p.accept("^"); ok {
		return &node{Position: t.Position, kind: callNode, name: "pow", operands: []*node{base, p.parseUnary()}}
	}
	return base
}

func (p *parser) parsePostfix() *node {
	n := p.parsePrimary()
	for {
		t, ok := p.accept(".", "[")
		switch {
		case !ok:
			return n
		case t.text == ".":
			component := p.expectName("a component")
			n = &node{Position: component.Position, kind: componentNode, name: component.text, operands: []*node{n}}
		default:
			n = &node{Position: t.Position, kind: indexNode, operands: append([]*node{n}, p.parseList("]")...)}
		}
	}
}

func (p *parser) parsePrimary() *node {
	t := p.peek()
	switch {
	case t.kind == numberToken:
		return &node{Position: t.Position, kind: numberNode, number: p.expectNumber("a value")}
	case t.kind == nameToken:
		p.next()
		if _, ok := p.accept("("); ok {
			return &node{Position: t.Position, kind: callNode, name: t.text, operands: p.parseList(")")}
		}
		return &node{Position: t.Position, kind: nameNode, name: t.text}
	case t.text != "(":
		t.fail("expected a value, but found %s", t)
	}
	p.next()
	n := p.parseExpression()
	p.expect(")", "to close the bracket")
	return n
}

func (p *parser) parseList(closer string) (list []*node) {
	for {
		list = append(list, p.parseExpression())
		if _, ok := p.accept(","); !ok {
			p.expect(closer, "or a comma")
			return list
		}
	}
}
