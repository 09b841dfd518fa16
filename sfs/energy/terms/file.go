package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/energy"
)

// File is a parsed terms file. It is immutable, and safe for concurrent use.
type File struct {
	text       string
	parameters []energy.Parameter
	inputs     []energy.Input
	terms      []energy.Term
	statements []statement
	// Where each name is declared. Terms have their own namespace.
	namePositions, termPositions map[string]Position

	discontinuity   float64 // in footprints
	preconditionTap float64 // or -1 to keep the energy's preconditioner

	mutex      sync.Mutex
	extensions map[*energy.Definition]*Extension
}

// statement is an assignment, or a residual block.
type statement struct {
	name       token
	value      *node
	isResidual bool
	clauses    map[string]*node // by keyword
}

// Parse parses a terms file. The error is an [*Error]. Names are resolved by [Extension.Compile].
func Parse(text string) (f *File, err error) {
	defer recoverError(&err)
	if len(text) > MaxBytes {
		Position{1, 1}.fail("the file has %d bytes; the limit is %d", len(text), MaxBytes)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	file := &File{
		text: text, discontinuity: camera.StepSlope, preconditionTap: -1,
		namePositions: map[string]Position{}, termPositions: map[string]Position{}, extensions: map[*energy.Definition]*Extension{},
	}
	for p := (&parser{tokens: tokenise(text)}); len(p.tokens) > 1; {
		file.parseStatement(p)
	}
	return file, nil
}

// Text returns the file's text with LF line endings, or "" for a nil file.
func (f *File) Text() string {
	if f == nil {
		return ""
	}
	return f.text
}

// LocateParameter returns the position at which a parameter is declared.
func (f *File) LocateParameter(name string) Position { return f.namePositions[name] }

// LocateTerm returns the position of a term's first residual.
func (f *File) LocateTerm(name string) Position { return f.termPositions[name] }

func (f *File) parseStatement(p *parser) {
	first, _ := p.accept("parameter", "input", "residual", "precondition", "discontinuity")
	switch first.text {
	case "parameter":
		f.parseParameter(p)
	case "input":
		f.parseInput(p)
	case "residual":
		f.parseResidual(p)
	case "precondition":
		if f.preconditionTap = p.expectNumber("the blur's tap"); !(f.preconditionTap >= 0 && f.preconditionTap < 0.5) {
			first.fail("precondition is %g, but must be at least 0 and below 0.5", f.preconditionTap)
		}
	case "discontinuity":
		if p.peek().text == "off" {
			p.next()
			f.discontinuity = 1e30
		} else if f.discontinuity = p.expectNumber("the threshold in footprints, or off"); f.discontinuity <= 0 {
			first.fail("discontinuity is %g, but must be positive, or off", f.discontinuity)
		}
	default:
		name := f.declareName(p, "a value")
		if p.peek().kind == nameToken {
			name.fail("%s is not a statement; expected parameter, input, residual or NAME = VALUE", name)
		}
		p.expect("=", "after the name")
		f.statements = append(f.statements, statement{name: name, value: p.parseExpression()})
	}
	if t := p.next(); t.kind != endToken {
		t.fail("expected an operator or the end of the line, but found %s", t)
	}
}

func (f *File) declareName(p *parser, role string) token {
	name := p.expectName(role)
	if previous, ok := f.namePositions[name.text]; ok {
		name.fail("%s is already defined in line %d", name.text, previous.Line)
	}
	f.namePositions[name.text] = name.Position
	return name
}

// parseParameter parses NAME = DEFAULT, with an optional "in [MIN, MAX]".
func (f *File) parseParameter(p *parser) {
	name := f.declareName(p, "a parameter")
	p.expect("=", "and a default after the parameter's name")
	value := p.expectNumber("the default")
	limit := cmp.Or(10*math.Abs(value), 1)
	low, high := 0.0, limit
	if value < 0 {
		low = -limit
	}
	if _, ok := p.accept("in"); ok {
		p.expect("[", "to start the range")
		low = p.expectNumber("the minimum")
		p.expect(",", "between the minimum and the maximum")
		high = p.expectNumber("the maximum")
		p.expect("]", "to end the range")
	}
	switch {
	case low >= high || value < low || value > high:
		name.fail("the default %g of %s must lie in its range [%g, %g], whose minimum must be below its maximum", value, name.text, low, high)
	case len(f.parameters) == MaxParameters:
		name.fail("the file has more than %d parameters", MaxParameters)
	}
	f.parameters = append(f.parameters, energy.Parameter{
		Name: name.text, Label: name.text, Help: cmp.Or(p.peek().comment, "A parameter of the terms file."),
		Group: energy.ParametersGroup, Default: value, Min: low, Max: high,
	})
}

// parseInput parses NAME, with an optional "[CHANNELS]".
func (f *File) parseInput(p *parser) {
	name, channels := f.declareName(p, "an input"), 1.0
	if _, ok := p.accept("["); ok {
		channels = p.expectNumber("the channel count")
		p.expect("]", "after the channel count")
	}
	switch {
	case channels < 1 || channels > maxChannels || channels != math.Trunc(channels):
		name.fail("%s has %g channels; expected 1 to %d", name.text, channels, maxChannels)
	case len(f.inputs) == MaxInputs:
		name.fail("the file has more than %d inputs", MaxInputs)
	}
	f.inputs = append(f.inputs, energy.Input{Name: name.text, Help: p.peek().comment, Channels: []int{int(channels)}})
}

// parseResidual parses NAME = VALUE, and the clauses in any order.
func (f *File) parseResidual(p *parser) {
	s := statement{name: p.expectName("a term"), isResidual: true, clauses: map[string]*node{}}
	p.expect("=", "after the term's name")
	s.value = p.parseExpression()
	for {
		keyword, ok := p.accept(clauseKeywords...)
		if !ok {
			break
		}
		if s.clauses[keyword.text] != nil || p.peek().text == "=" {
			keyword.fail("%s is a keyword; a residual may have one clause such as: %[2]s VALUE", keyword, keyword.text)
		}
		s.clauses[keyword.text] = p.parseExpression()
	}
	f.statements = append(f.statements, s)
	if name := s.name.text; !slices.ContainsFunc(f.terms, func(t energy.Term) bool { return t.Name == name }) {
		f.termPositions[name] = s.name.Position
		help := cmp.Or(p.peek().comment, fmt.Sprintf("The weight of the term in line %d of the terms file.", s.name.Line))
		f.terms = append(f.terms, energy.Term{Name: name, Label: name, Help: help, SliderOrder: 1})
	}
}
