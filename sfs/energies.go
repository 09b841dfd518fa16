package sfs

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/robust"
	"github.com/chiaro/chiaro/sfs/energy/wu"
)

// Energy names what a solver minimises.
type Energy string

// The energies.
const (
	Robust Energy = robust.Name
	Wu     Energy = wu.Name
	// None has no terms but the user's; see [Options.SetTerms].
	None Energy = wu.NoneName
)

// definitions lists the built-in energies, the default first.
var definitions = []*energy.Definition{robust.Definition, wu.Definition}

// mergeDeclarations lists what the built-in energies declare, each name once.
func mergeDeclarations[T any](list func(*energy.Definition) []T, nameOf func(T) string) (merged []T) {
	for _, d := range definitions {
		for _, item := range list(d) {
			if !slices.ContainsFunc(merged, func(other T) bool { return nameOf(other) == nameOf(item) }) {
				merged = append(merged, item)
			}
		}
	}
	return merged
}

// definition returns the declaration of the options' energy, from which everything else about it
// follows. It includes the user's terms.
func (o Options) definition() *energy.Definition {
	if o.terms != nil {
		return o.terms.Extend(o.getBaseDefinition()).Definition
	}
	return o.getBaseDefinition()
}

// getBaseDefinition omits the user's terms. An unknown name, which Validate rejects, gives the default energy.
func (o Options) getBaseDefinition() *energy.Definition {
	if o.Energy == None {
		return wu.NoneDefinition
	}
	return definitions[max(0, slices.IndexFunc(definitions, func(d *energy.Definition) bool { return d.Name == string(o.Energy) }))]
}

// Terms lists the terms of the options' energy, in the order of [Record.Terms].
func (o Options) Terms() []Term { return slices.Clone(o.definition().Terms) }

// Stage names one step of a run's pipeline.
type Stage string

// SolveStage is the last stage of every outer iteration: the minimiser's steps.
const SolveStage Stage = "solve"

// String returns the stage's name.
func (s Stage) String() string { return string(s) }

// Stages lists the stages of the options' energy in order, SolveStage last.
func (o Options) Stages() (stages []Stage) {
	for _, stage := range o.definition().Stages {
		stages = append(stages, Stage(stage.Name))
	}
	return append(stages, SolveStage)
}
