package sfs

import (
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/robust"
)

// Preset is a named starting point for a kind of scene.
type Preset struct {
	Name, Help string
	// Shading and Smooth are the weights that the preset sets.
	Shading, Smooth float64
}

// Presets lists the presets, the default first.
var Presets = []Preset{
	{"default", "Suits most frames.", 1, 1},
	{"statue", "One matt material: trusts shading most.", 2.5, 1},
	{"painted", "Printed or painted objects: keeps paint out of the surface.", 0.5, 1},
	{"room", "Large flat surfaces under mixed light.", 0.7, 1.5},
}

// Apply sets the preset's weights.
func (p Preset) Apply(o *Options) {
	o.SetWeight(energy.FitTerm.Name, 1)
	o.SetWeight(robust.PriorTerm.Name, 1)
	o.SetWeight(energy.ShadingTerm.Name, p.Shading)
	o.SetWeight(energy.SmoothTerm.Name, p.Smooth)
}
