package conformance

import (
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compiler"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/specs"
)

// hostDrivenBackend hides a back end's fused minimiser, and may replace programs with their IR.
type hostDrivenBackend struct {
	sfs.Backend
	programs map[string]*compute.Program
}

type hostDrivenDevice struct {
	compute.Device
	programs map[string]*compute.Program
}

// HostDriven returns a back end that minimises through Device.Run alone.
func HostDriven(backend sfs.Backend) sfs.Backend { return hostDrivenBackend{Backend: backend} }

// ThroughIR is [HostDriven], and runs every built-in program that the IR can express from its IR.
func ThroughIR(backend sfs.Backend) sfs.Backend { return hostDrivenBackend{backend, compileBuiltIns()} }

var compileBuiltIns = sync.OnceValue(func() map[string]*compute.Program {
	programs := map[string]*compute.Program{}
	for _, definition := range specs.ListDefinitions() {
		switch executable, err := compiler.CompileToIR(definition.NewSpec(), compiler.Generated); {
		case err != nil: // it is dense or strided
		case executable.Energy == nil:
			programs[definition.Name] = executable.Program
		default:
			e := executable.Energy
			for _, p := range []*compute.Program{e.Evaluate, e.Linearise, e.Product, e.Inspect} {
				programs[p.Name] = p
			}
		}
	}
	return programs
})

func (b hostDrivenBackend) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := b.Backend.Open(layout, tiles)
	return hostDrivenDevice{d, b.programs}, err
}

func (d hostDrivenDevice) Run(p *compute.Program, args *compute.Args, sums []float64) error {
	if replacement := d.programs[p.Name]; replacement != nil && p.IR == nil {
		p = replacement
	}
	return d.Device.Run(p, args, sums)
}
