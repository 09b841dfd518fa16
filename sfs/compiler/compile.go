package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// Unit holds the compiled programs of one spec, which share their parameter indices. It is immutable.
type Unit struct {
	spec         *KernelSpec
	kind         unitKind
	programs     []*program
	params       []Expr // the uniform values that the host computes
	coefficients []Expr
	cachedCount  int  // the buffers of Gauss-Newton's linearisation
	hasMatrix    bool // those hold the upper triangle of an assembled matrix
}

type unitKind int

const (
	stageUnit unitKind = iota
	energyUnit
	updateUnit // a minimiser's vector update
)

// program is what one call of Device.Run computes.
type program struct {
	name         string
	unit         *Unit
	slots        map[Expr]int // the buffer index of each image that it reads
	stores, sums []result
	pinned       Expr // a stored value that other pixels must load, whatever the cost; or nil
	bufferCount  int  // without scratch
	outputCount  int
	scratchCount int
	passes       []pass
}

// result is a value with the index of the buffer or sum that receives it.
type result struct {
	index int
	value Expr
	late  bool // it is computed in the last pass, even if an earlier one could
}

// pass is a loop over the pixels that reads at offsets only what earlier passes wrote.
type pass struct{ stores, sums []result }

// Compile compiles a spec, whose graph it extends.
func Compile(spec *KernelSpec, profile Profile) (*Unit, error) {
	u := newUnit(spec)
	switch {
	case len(spec.Blocks) == 0:
		u.addStageProgram()
	case len(spec.Terms) > compute.MaxTerms:
		return nil, fmt.Errorf("%s has %d terms; the limit is %d", spec.Name, len(spec.Terms), compute.MaxTerms)
	default:
		u.addEnergyPrograms(profile)
	}
	return u, u.compilePrograms(profile)
}

func newUnit(spec *KernelSpec) *Unit {
	u := &Unit{spec: spec}
	// Coefficients change between runs. As images, they are not folded into the host's parameters.
	for i := range compute.WorkBufferCount {
		u.coefficients = append(u.coefficients, spec.Graph.Image(fmt.Sprint("coefficient ", i)))
	}
	return u
}

func (u *Unit) compilePrograms(profile Profile) error {
	for _, p := range u.programs {
		for _, results := range [][]result{p.stores, p.sums} {
			for i := range results {
				results[i].value = u.spec.Graph.Intern(results[i].value)
			}
		}
	}
	// Scheduling only reads the graph, and takes most of the time.
	plans, errs := make([]*plan, len(u.programs)), make([]error, len(u.programs))
	var group sync.WaitGroup
	for i, p := range u.programs {
		group.Go(func() { plans[i], errs[i] = schedule(p, profile) })
	}
	if group.Wait(); cmp.Or(errs...) != nil {
		return cmp.Or(errs...)
	}
	for i, p := range u.programs {
		p.lower(plans[i])
		if err := p.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (u *Unit) addProgram(name string, inputs ...Expr) *program {
	p := &program{name: name, unit: u, slots: map[Expr]int{}}
	p.addInputs(inputs...)
	u.programs = append(u.programs, p)
	return p
}

func (u *Unit) addStageProgram() {
	p := u.addProgram(u.spec.Name, Flatten(u.spec.InputFields)...)
	// The last tile of a row can extend past the image, where buffers must stay zero.
	for _, e := range Flatten(u.spec.OutputFields) {
		p.addOutput(IfLess(X, Width, e, Const(0)))
	}
	for i, e := range Flatten(u.spec.SumFields) {
		p.sums = append(p.sums, result{i, e, true})
	}
}

// addInputs assigns the next buffer indices to the images.
func (p *program) addInputs(images ...Expr) {
	for _, image := range images {
		p.slots[p.unit.spec.Graph.Intern(image)] = p.bufferCount
		p.bufferCount++
	}
}

// addOutput stores e in the next buffer.
func (p *program) addOutput(e Expr) {
	p.addStore(p.bufferCount, e)
	p.bufferCount++
	p.outputCount++
}

func (p *program) addStore(slot int, e Expr) {
	p.stores = append(p.stores, result{index: slot, value: e})
}

// validate assigns the parameter indices, and rejects what the back ends cannot run.
func (p *program) validate() (err error) {
	u := p.unit
	for _, pass := range p.passes {
		Walk(pass.getRoots(), isLeaf, func(n Expr) {
			if n.Uniform && n.Op != ConstOp && !slices.Contains(u.params, n) {
				u.params = append(u.params, n)
			}
			if o := n.Offset; max(o.X, -o.X, o.Y, -o.Y) > compute.HaloRadius {
				err = fmt.Errorf("%s reads at the offset (%d, %d); the limit is %d", p.name, o.X, o.Y, compute.HaloRadius)
			}
			if n.Op == ShiftOp {
				n = n.Args()[0]
			}
			if _, ok := p.slots[n]; n.Op == ImageOp && !ok && !slices.Contains(u.coefficients, n) {
				err = fmt.Errorf("%s reads the undeclared image %q", p.name, n.Name)
			}
		})
	}
	switch buffers := p.bufferCount + p.scratchCount; {
	case buffers > compute.MaxBuffers:
		return fmt.Errorf("%s needs %d buffers; the limit is %d", p.name, buffers, compute.MaxBuffers)
	case len(p.sums) > compute.MaxSums:
		return fmt.Errorf("%s has %d sums; the limit is %d", p.name, len(p.sums), compute.MaxSums)
	case len(u.params) > compute.MaxParams:
		return fmt.Errorf("%s needs %d uniform values; the limit is %d", p.name, len(u.params), compute.MaxParams)
	case len(p.passes) > compute.MaxPasses:
		return fmt.Errorf("%s needs %d passes; the limit is %d", p.name, len(p.passes), compute.MaxPasses)
	case u.spec.Dense && (p.scratchCount > 0 || len(p.sums) > 0):
		return fmt.Errorf("%s is dense, so it may have neither sums nor scratch buffers", p.name)
	}
	return err
}

// describe returns the program's descriptor, without IR.
func (p *program) describe() *compute.Program {
	d := &compute.Program{
		Name: p.name, OutputCount: p.outputCount, ScratchCount: p.scratchCount,
		PassCount: len(p.passes), SumCount: len(p.sums), Dense: p.unit.spec.Dense,
	}
	for i, pass := range p.passes {
		if len(pass.sums) > 0 {
			d.SumPassMask |= 1 << i
		}
	}
	return d
}

func (p pass) getRoots() []Expr { return getValues(slices.Concat(p.stores, p.sums)) }

func getValues(results []result) (list []Expr) {
	for _, r := range results {
		list = append(list, r.value)
	}
	return list
}

// isLeaf reports whether a lowered node is a load, a coordinate, a parameter or a constant.
func isLeaf(n Expr) bool { return n.Uniform || n.Op == ShiftOp || len(n.Args()) == 0 }
