package terms

import (
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/compiler"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// Extension is an energy with a file's terms appended. It is safe for concurrent use.
type Extension struct {
	Definition *energy.Definition

	compile func() (*programs, error)
}

// programs holds the compiled form of an extension.
type programs struct {
	bindings
	setup  *compiler.Executable // computes the hoisted images
	energy *compiler.Executable
	// extendsBase is true if the energy's leaves start with those of the base's objective.
	extendsBase bool
}

// Extend returns the base energy with the file's terms, parameters and inputs. Calls with the same
// base share their result.
func (f *File) Extend(base *energy.Definition) *Extension {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.extensions[base] != nil {
		return f.extensions[base]
	}
	d := *base
	x := &Extension{Definition: &d, compile: sync.OnceValues(func() (*programs, error) { return f.compile(base) })}
	if len(f.terms) > 0 {
		d.Terms, d.Inputs = slices.Concat(base.Terms, f.terms), slices.Concat(base.Inputs, f.inputs)
		d.ExtendObjective = x.extendObjective
		d.PeakImageCount += maxHoisted + maxChannels*len(f.inputs)
	}
	d.Parameters = slices.Concat(base.Parameters, f.parameters)
	f.extensions[base] = x
	return x
}

// Compile resolves the file's names and compiles its programs, once. The error is an [*Error].
func (x *Extension) Compile() error {
	_, err := x.compile()
	return err
}

func (f *File) compile(base *energy.Definition) (_ *programs, err error) {
	defer recoverError(&err)
	f.checkTermNames(base)
	p := &programs{
		bindings:    bindings{map[string]func(energy.Context) float64{}, map[string]channelSource{}},
		extendsBase: base.Extensibility.Kernel.Build != nil,
	}
	spec := &KernelSpec{Graph: NewGraph()}
	if p.extendsBase {
		spec = base.Extensibility.Kernel.NewSpec()
	}
	spec.Name = "Terms"
	e := &evaluator{file: f, base: base, graph: spec.Graph, names: map[string]value{}, dependencies: map[Expr]bool{}, bindings: p.bindings}
	if base.Extensibility.BuildLogDepth != nil {
		e.logDepth = base.Extensibility.BuildLogDepth(spec)
	}
	e.maxNodeCount = spec.Graph.NodeCount() + MaxOperations
	blocks := e.evaluateFile()
	if len(blocks) == 0 {
		return p, nil
	}

	setup := &KernelSpec{Name: "TermsSetup", Graph: NewGraph()}
	hoisted := e.hoistInvariants(blocks)
	setup.Output("Hoisted", hoisted...)
	p.declareLeaves(setup, hoisted)
	for _, block := range blocks {
		spec.AddBlock(block)
		p.declareLeaves(spec, append([]Expr{block.Cost()}, block.Residuals...))
	}
	if f.preconditionTap == 0 {
		spec.Preconditioner = nil
	} else if f.preconditionTap > 0 {
		depth := e.getStartDepth()
		p.declareLeaves(spec, []Expr{depth})
		spec.Preconditioner = pixel.NewBlurPreconditioner(f.preconditionTap, depth)
	}
	if p.setup, err = compiler.CompileToIR(setup, compiler.Interactive); err == nil {
		p.energy, err = compiler.CompileToIR(spec, compiler.Interactive)
	}
	if err != nil {
		f.statements[len(f.statements)-1].name.fail("the terms are too large: %v", err)
	}
	return p, nil
}

func (f *File) checkTermNames(base *energy.Definition) {
	for i, term := range f.terms {
		switch position := f.termPositions[term.Name]; {
		case slices.ContainsFunc(base.Terms, func(t energy.Term) bool { return t.Name == term.Name }):
			position.fail("the %s energy already has a term %s: rename this one, or use --energy none", base.Name, term.Name)
		case len(base.Terms)+i == compute.MaxTerms:
			position.fail("the energy has more than %d terms; residuals with the same name form one term", compute.MaxTerms)
		}
	}
}

// extendObjective implements energy.Definition.ExtendObjective.
func (x *Extension) extendObjective(c energy.Context, base compute.Objective) (compute.Objective, error) {
	p, err := x.compile()
	if err != nil {
		return base, err
	}
	loaded := map[string]images{}
	inputs, params, err := p.resolve(c, p.setup.Spec, loaded, nil, nil)
	if err != nil {
		return base, err
	}
	loaded[hoistedSource], _ = c.Scope.Run(p.setup.Program, inputs, p.setup.BindUniforms(c.Inputs.Layout, params))
	if !p.extendsBase {
		base = compute.Objective{}
	}
	if inputs, params, err = p.resolve(c, p.energy.Spec, loaded, base.Inputs, base.RawParams); err != nil {
		return base, err
	}
	return compute.Objective{Energy: p.energy.Energy, Inputs: inputs, Uniforms: p.energy.BindUniforms(c.Inputs.Layout, params)}, nil
}
