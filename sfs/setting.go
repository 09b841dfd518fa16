package sfs

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/energy"
)

// Setting declares one value of [Options]. Its flag, slider, JSON key and line in the manual all
// come from this.
type Setting struct {
	Name     string // the flag, or in ParametersGroup the NAME of --parameter; and the JSON key
	Label    string
	Help     string
	Group    Group
	Advanced bool
	Only     Energy // the one energy that it affects, or "" for all
	Default  string

	// Choices lists the words that the setting takes. Without them it is a number.
	Choices  []string
	Min, Max float64
	Integer  bool
	// LogFrom is the least positive value on a logarithmic slider, or 0 for a linear one.
	LogFrom float64

	// Exactly one of these locates the value.
	stringField func(*Options) *string
	floatField  func(*Options) *float64
	intField    func(*Options) *int
	parameter   *energy.Parameter
}

// newParameterSetting returns the setting of a term's weight or of an energy's parameter.
func newParameterSetting(p energy.Parameter) Setting {
	s := Setting{
		Name: p.Name, Label: p.Label, Help: p.Help, Group: p.Group, Advanced: p.Group != WeightsGroup,
		Default: formatNumber(p.Default), Min: p.Min, Max: p.Max, Integer: p.Integer, parameter: &p,
	}
	if p.Min >= 0 && p.Default > 0 && p.Max >= 10*p.Default {
		if s.LogFrom = max(p.Min, p.Default/100); p.Integer {
			s.LogFrom = max(s.LogFrom, 1)
		}
	}
	return s
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// Affects reports whether the setting has an effect on the options' energy.
func (s Setting) Affects(o Options) bool {
	if s.parameter != nil {
		return declaresParameter(o.definition(), s.Name)
	}
	return s.Only == "" || s.Only == o.Energy
}

// Format returns the setting's value in o, as Parse reads it.
func (s Setting) Format(o *Options) string {
	switch {
	case s.stringField != nil:
		return *s.stringField(o)
	case s.intField != nil:
		return strconv.Itoa(*s.intField(o))
	}
	return formatNumber(s.Number(o))
}

// Parse stores text as the setting's value in o, or returns an error that gives the valid values.
func (s Setting) Parse(o *Options, text string) error {
	text = strings.TrimSpace(text)
	if s.stringField != nil {
		if !slices.Contains(s.Choices, text) {
			return fmt.Errorf("%s must be %s, not %q", s.Name, strings.Join(s.Choices, " or "), text)
		}
		if s.Name == energySettingName {
			o.SetEnergy(Energy(text))
		}
		*s.stringField(o) = text
		return nil
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v >= s.Min && v <= s.Max) || s.Integer && v != math.Trunc(v) {
		kind := "a number"
		if s.Integer {
			kind = "an integer"
		}
		return fmt.Errorf("%s must be %s from %g to %g, not %q", s.Name, kind, s.Min, s.Max, text)
	}
	s.SetNumber(o, v)
	return nil
}

// Number returns the value in o of a setting without choices.
func (s Setting) Number(o *Options) float64 {
	switch {
	case s.parameter != nil:
		return o.values.Get(*s.parameter)
	case s.intField != nil:
		return float64(*s.intField(o))
	}
	return *s.floatField(o)
}

// SetNumber stores the valid value nearest to v, for a setting without choices.
func (s Setting) SetNumber(o *Options, v float64) {
	if v = min(max(v, s.Min), s.Max); s.Integer {
		v = math.Round(v)
	}
	switch {
	case s.parameter != nil:
		o.values = o.values.With(*s.parameter, v)
	case s.intField != nil:
		*s.intField(o) = int(v)
	default:
		*s.floatField(o) = v
	}
}

// Reset stores the setting's default in o.
func (s Setting) Reset(o *Options) {
	if err := s.Parse(o, s.Default); err != nil {
		panic(err) // the declaration is wrong
	}
}
