//go:build cuda

package gpu

import (
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compiler/ptx"
	"github.com/chiaro/chiaro/sfs/compute"
)

// countBlocks returns the number of blocks that gives each warp one tile, up to a limit per multiprocessor.
func (d *device) countBlocks(tileCount, threads, maxPerMultiprocessor int) int {
	warps := threads / compute.TileWidth
	return min(max((tileCount+warps-1)/warps, 1), maxPerMultiprocessor*d.backend.multiprocessors)
}

func (d *device) Run(p *compute.Program, args *compute.Args, sums []float64) error {
	bound, tileCount := d.bindPass(p, args)
	for pass := range p.PassCount {
		blocks := d.countBlocks(tileCount, passThreads, passBlocks)
		kernel, err := d.getKernel(p, pass)
		if err == nil && p.SumPassMask>>pass&1 != 0 {
			var partials cuda.Pointer
			blocks = d.countBlocks(tileCount, passThreads, sumBlocks)
			partials, err = d.reserveSums(sums, blocks)
			bound.partials = address(partials)
		}
		if err == nil {
			err = d.Launch(kernel, blocks, passThreads, &bound)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Preload implements compute.Preloader.
func (d *device) Preload(p *compute.Program) (err error) {
	for pass := 0; pass < p.PassCount && err == nil; pass++ {
		_, err = d.getKernel(p, pass)
	}
	return err
}

func (d *device) getKernel(p *compute.Program, pass int) (cuda.Kernel, error) {
	if p.IR != nil {
		module, err := d.getRuntimeModule(p)
		if err != nil {
			return cuda.Kernel{}, err
		}
		return module.Kernels[pass], nil
	}
	name := p.Name + "_" + strconv.Itoa(pass)
	if d.backend.energies.HasKernel(name) {
		return d.backend.energies.Kernel(name)
	}
	return d.backend.stages.Kernel(name)
}

// runtimeModule is the machine code of a program that has IR. It belongs to one queue, so that it can
// be unloaded as soon as that stream is idle.
type runtimeModule struct {
	*cuda.CompiledModule
	digest [32]byte
}

// maxRuntimeModules bounds a queue's cache of modules.
const maxRuntimeModules = 16

func (d *device) getRuntimeModule(p *compute.Program) (runtimeModule, error) {
	if i := slices.IndexFunc(d.modules, func(m runtimeModule) bool { return m.digest == p.IR.Digest }); i >= 0 {
		module := d.modules[i]
		d.modules = append(slices.Delete(d.modules, i, i+1), module)
		return module, nil
	}
	if len(d.modules) == maxRuntimeModules {
		if err := d.Finish(); err != nil {
			return runtimeModule{}, err
		}
		d.modules[0].Unload()
		d.modules = slices.Delete(d.modules, 0, 1)
	}
	var names []string
	for pass := range p.PassCount {
		names = append(names, ptx.KernelName(pass))
	}
	compiled, err := d.backend.context.Compile(ptx.Emit(p), names)
	if err != nil {
		return runtimeModule{}, err
	}
	d.modules = append(d.modules, runtimeModule{compiled, p.IR.Digest})
	return d.modules[len(d.modules)-1], nil
}
