package energy

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Parameter declares a number that users can set.
type Parameter struct {
	// Name is unique among all energies, unless they share the parameter.
	Name, Label, Help string
	// Group is ParametersGroup for a parameter that is set with --parameter. Any other gives it a flag.
	Group             Group
	Default, Min, Max float64
	Integer           bool
}

// Group is a section of the settings.
type Group string

// The groups.
const (
	InputGroup      Group = "Input"
	LightGroup      Group = "Light"
	WeightsGroup    Group = "Weights"
	SolverGroup     Group = "Solver"
	ParametersGroup Group = "Parameters"
)

// ParameterStruct describes a struct type T whose fields are an energy's parameters. Each float64 or
// int field, also of an embedded struct, is declared by its tag:
//
//	NoiseFloor float64 `name:"noise-floor" default:"0.33" range:"0.001,100" help:"..."`
//
// The optional keys group and label give the parameter a flag and a slider of its own.
type ParameterStruct[T any] struct {
	Parameters   []Parameter
	fieldIndices [][]int
}

// DeclareParameters reads the tags of T. It panics on a malformed tag, which is a programming error.
func DeclareParameters[T any]() (s ParameterStruct[T]) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous {
			continue
		}
		tag := field.Tag
		p := Parameter{Name: tag.Get("name"), Help: tag.Get("help"), Integer: field.Type.Kind() == reflect.Int}
		if p.Label, p.Group = tag.Get("label"), Group(tag.Get("group")); p.Group == "" {
			p.Label, p.Group = p.Name, ParametersGroup
		}
		minText, maxText, _ := strings.Cut(tag.Get("range"), ",")
		p.Default, p.Min, p.Max = parseFloatOrNaN(tag.Get("default")), parseFloatOrNaN(minText), parseFloatOrNaN(maxText)
		if p.Name == "" || p.Help == "" || !(p.Min <= p.Default && p.Default <= p.Max) {
			panic(fmt.Sprintf("parameter %s needs a name, a help text and a default within its range, but has the tag %q", field.Name, tag))
		}
		s.Parameters, s.fieldIndices = append(s.Parameters, p), append(s.fieldIndices, field.Index)
	}
	return s
}

func parseFloatOrNaN(text string) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	return math.NaN()
}

// Bind returns the struct with each field at its value.
func (s ParameterStruct[T]) Bind(values Values) *T {
	bound := new(T)
	for i, p := range s.Parameters {
		if field := reflect.ValueOf(bound).Elem().FieldByIndex(s.fieldIndices[i]); p.Integer {
			field.SetInt(int64(values.Get(p)))
		} else {
			field.SetFloat(values.Get(p))
		}
	}
	return bound
}

// Values holds the parameters and weights that differ from their defaults. It is immutable and
// comparable, and its zero value has every default.
type Values struct {
	encoded string // a line NAME=VALUE for each, sorted by name
}

// All yields the name and value of each entry, sorted by name.
func (v Values) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for line := range strings.Lines(v.encoded) {
			name, text, _ := strings.Cut(line[:len(line)-1], "=")
			value, _ := strconv.ParseFloat(text, 64) // With has formatted it
			if !yield(name, value) {
				return
			}
		}
	}
}

// Get returns the value of a parameter.
func (v Values) Get(p Parameter) float64 {
	for name, value := range v.All() {
		if name == p.Name {
			return value
		}
	}
	return p.Default
}

// Weight returns the weight of a term.
func (v Values) Weight(t Term) float64 { return v.Get(t.Weight()) }

// With returns a copy in which the parameter has the given value.
func (v Values) With(p Parameter, value float64) Values {
	entries := maps.Collect(v.All())
	if entries[p.Name] = value; value == p.Default {
		delete(entries, p.Name)
	}
	var encoded []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		encoded = fmt.Appendf(encoded, "%s=%g\n", name, entries[name])
	}
	return Values{string(encoded)}
}
