package cpu

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/isa"
	"github.com/chiaro/chiaro/sfs/internal/isa/builtin"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// maxCachedPrograms bounds a device's cache of programs that are not built in.
const maxCachedPrograms = 32

// program is a fused program with its kernels. It is immutable.
type program struct {
	images []ir.Image
	passes []pass
}

type pass struct {
	kernel isa.Kernel
	reads  []rowRead
	// intermediates lists the intermediate images that the pass writes.
	intermediates []int
}

// rowRead is a row that a pass loads from: that of an image at the offset dy + stridedY*stride.
type rowRead struct{ image, dy, stridedY int }

// newProgram compiles the IR, unless there are generated kernels for it.
func newProgram(code *ir.Program, compile isa.Compiler, generated []isa.Kernel) (*program, error) {
	fused, err := code.Fuse()
	if err != nil {
		return nil, err
	}
	p := &program{images: fused.Images, passes: make([]pass, len(fused.Passes))}
	isFetched := make([]bool, len(p.images))
	for i, image := range p.images {
		isFetched[i] = image.Buffer == ir.None
	}
	for level, instructions := range fused.Passes {
		pass := &p.passes[level]
		fused.Passes[level] = insertPrefetches(instructions, isFetched)
		for _, i := range fused.Passes[level] {
			if read := (rowRead{i.Index, i.DY, i.StridedY}); (i.Op == ir.Load || i.Op == ir.Prefetch) && !slices.Contains(pass.reads, read) {
				pass.reads = append(pass.reads, read)
			} else if i.Op == ir.Store && p.images[i.Index].Buffer == ir.None {
				pass.intermediates = append(pass.intermediates, i.Index)
			}
		}
	}
	err = parallel.Try(len(p.passes), func(level int) (err error) {
		if generated != nil {
			p.passes[level].kernel = generated[level]
		} else {
			p.passes[level].kernel, err = compile(fused.Passes[level], len(p.images), compute.TileWidth)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// insertPrefetches makes a pass prefetch the next row of each image that no earlier pass has fetched. A
// wavefront has too many short streams for the processor's own prefetcher.
func insertPrefetches(pass ir.Pass, isFetched []bool) ir.Pass {
	var prefetches ir.Pass
	for _, i := range pass {
		if i.Op != ir.Load && i.Op != ir.Store {
			continue
		}
		k := slices.IndexFunc(prefetches, func(p ir.Instruction) bool { return p.Index == i.Index })
		if k >= 0 {
			prefetches[k].DY, prefetches[k].StridedY = max(prefetches[k].DY, i.DY+1), max(prefetches[k].StridedY, i.StridedY)
		} else if !isFetched[i.Index] {
			isFetched[i.Index] = true
			prefetches.AppendInstruction(ir.Instruction{Op: ir.Prefetch, Index: i.Index, DY: i.DY + 1, StridedY: i.StridedY})
		}
	}
	return append(pass, prefetches...)
}

// builtInPrograms compiles each built-in program, by its name, at its first use.
type builtInPrograms map[string]func() (*program, error)

// newBuiltInPrograms uses the generated scalar kernels if compile is nil.
func newBuiltInPrograms(compile isa.Compiler) builtInPrograms {
	programs := make(builtInPrograms, len(builtin.Programs))
	for _, source := range builtin.Programs {
		if compile != nil {
			source.Kernels = nil
		}
		programs[source.Name] = sync.OnceValues(func() (*program, error) { return newProgram(ir.Parse(source.IR), compile, source.Kernels) })
	}
	return programs
}

func (d *device) getProgram(p *compute.Program) (compiled *program, err error) {
	if p.IR == nil {
		if get := d.backend.programs[p.Name]; get != nil {
			return get()
		}
		return nil, fmt.Errorf("program %s has no generated code: run make generate", p.Name)
	}
	if compiled = d.programs[p.IR.Digest]; compiled == nil {
		if d.programs == nil || len(d.programs) == maxCachedPrograms {
			d.programs = map[[32]byte]*program{}
		}
		compiled, err = newProgram(p.IR, d.backend.compile, nil)
		d.programs[p.IR.Digest] = compiled
	}
	return compiled, err
}
