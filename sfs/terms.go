package sfs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/terms"
)

// TermsError is a fault in the user's terms, with its line and column.
type TermsError = terms.Error

// TermsText returns the text of the user's terms, or "".
func (o Options) TermsText() string { return o.terms.Text() }

// SetTerms replaces the user's terms with those of a terms file, or removes them if text is blank.
// docs/terms.md describes the language. Weights and parameters keep their values where the new text
// still allows them.
//
// It reports a syntax error as a [*TermsError], and then changes nothing. Other faults depend on the
// energy, and are reported by [Options.Validate], which compiles the terms.
func (o *Options) SetTerms(text string) error {
	file, err := terms.Parse(text)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(file.Text()) == "":
		file = nil
	case file.Text() == o.TermsText():
		return nil
	}
	o.CopyTerms(Options{terms: file})
	return nil
}

// CopyTerms is [Options.SetTerms] with the terms of other options, whose compiled programs it shares.
func (o *Options) CopyTerms(from Options) {
	previous := o.values
	o.terms, o.values = from.terms, energy.Values{}
	for name, value := range previous.All() {
		_ = o.Set(name, formatNumber(value)) // an error drops the value
	}
}

// TermsSettings lists the weights and parameters that the user's terms declare.
func (o Options) TermsSettings() (settings []Setting) {
	base, d := o.getBaseDefinition(), o.definition()
	return appendDeclaredSettings(nil, &energy.Definition{Terms: d.Terms[len(base.Terms):], Parameters: d.Parameters[len(base.Parameters):]})
}

func (o Options) validateTerms() error {
	base, d := o.getBaseDefinition(), o.definition()
	if len(d.Terms) == 0 {
		return errors.New("the energy none has no terms of its own: give a --terms file with at least one residual")
	}
	if o.terms == nil {
		return nil
	}
	for _, p := range d.Parameters[len(base.Parameters):] {
		if _, isTaken := FindSetting(p.Name); isTaken {
			return &TermsError{Position: o.terms.LocateParameter(p.Name), Message: p.Name + " is the name of a built-in setting"}
		}
	}
	for _, t := range d.Terms[len(base.Terms):] {
		if IsRecordKey(t.Name) {
			return &TermsError{Position: o.terms.LocateTerm(t.Name), Message: t.Name + " is reserved for a column of the records, and cannot name a term"}
		}
	}
	return o.terms.Extend(base).Compile()
}

// explainNonFiniteEnergy names the first term of a record that is not finite, and its first such pixel.
// For one of the user's terms, the error is a [*TermsError].
func (s *Solver) explainNonFiniteEnergy(r compute.Record) error {
	names := s.objective.Energy.Terms
	index := max(0, slices.IndexFunc(r.Terms[:len(names)], func(v float64) bool { return !(math.Abs(v) < math.MaxFloat64) }))
	scope := s.config.Inputs.Scope()
	defer scope.Close()
	_, costs := scope.Inspect(s.objective, s.getUnknown())
	values := costs[index].Values()
	message := fmt.Sprintf("the sum of the term %s overflows float32", names[index])
	if i := slices.IndexFunc(values, func(v float32) bool { return !(max(v, -v) <= math.MaxFloat32) }); i >= 0 {
		message = fmt.Sprintf("the term %s is not finite: its cost is %g at pixel (%d, %d)", names[index], values[i], i%scope.Width, i/scope.Width)
	}
	if file := s.options.terms; file != nil && file.LocateTerm(names[index]).Line > 0 {
		return &TermsError{Position: file.LocateTerm(names[index]), Message: message}
	}
	return errors.New(message)
}
