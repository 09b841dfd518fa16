package compiler

import (
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// reservedScratch is the number of buffers that the linearisation leaves for scratch.
const reservedScratch = 28

// workImages holds the leaves of the minimisers' programs. An energy's unknown is the trial.
type workImages struct {
	all                 []Expr // by slot
	unknowns, gradients []Expr // L-BFGS's history
	current, trial      Expr

	residual, direction, product  Expr // of CG
	alpha, beta, restart, isFirst Expr // CG's coefficients
}

func (u *Unit) newWorkImages() workImages {
	all := make([]Expr, compute.WorkBufferCount)
	for i := range all {
		all[i] = u.spec.Graph.Image(fmt.Sprint("work ", i))
	}
	all[compute.TrialSlot] = u.spec.Graph.Intern(Unknown)
	c := u.coefficients
	return workImages{
		all: all, unknowns: all[:compute.GradientSlot], gradients: all[compute.GradientSlot:compute.RawGradientSlot],
		current: all[compute.CurrentSlot], trial: all[compute.TrialSlot],
		residual: all[compute.ResidualSlot], direction: all[compute.DirectionSlot], product: all[compute.ProductSlot],
		alpha: c[0], beta: c[1], restart: c[2], isFirst: c[3],
	}
}

// getNextDelta returns CG's solution after its current step.
func (w workImages) getNextDelta() Expr {
	return Add(w.all[compute.DeltaSlot], Mul(w.alpha, w.direction))
}

func (p *program) addDot(index int, a, b Expr) {
	p.sums = append(p.sums, result{index, Mul(a, b), true})
}

// addTermSums sums each term's cost, from the sum index first on.
func (p *program) addTermSums(first int) {
	for i, term := range p.unit.spec.Terms {
		p.sums = append(p.sums, result{index: first + i, value: p.unit.spec.TermCost(term)})
	}
}

// CompileUpdates compiles the minimisers' vector updates, which do not depend on the energy.
func CompileUpdates() (units []*Unit, err error) {
	add := func(name, help string, slot int, getValue func(w workImages, coefficients []Expr) Expr) {
		u := newUnit(&KernelSpec{Name: name, Help: help, Graph: NewGraph()})
		w := u.newWorkImages()
		u.kind, units = updateUnit, append(units, u)
		u.addProgram(name, w.all...).addStore(slot, getValue(w, u.coefficients))
		if err == nil {
			err = u.compilePrograms(Generated)
		}
	}
	add("Advance", "sets the trial to the current unknown plus a linear combination of the work buffers,\n"+
		"// with the current unknown subtracted from each earlier one.", compute.TrialSlot, func(w workImages, coefficients []Expr) Expr {
		step := Dot(coefficients[compute.GradientSlot:compute.RawGradientSlot], w.gradients)
		for i := 1; i < len(w.unknowns); i++ {
			step = Add(step, Mul(coefficients[i], Sub(w.unknowns[i], w.current)))
		}
		return Add(w.current, step)
	})
	add("Backtrack", "halves the step from the current unknown to the trial.", compute.TrialSlot, func(w workImages, _ []Expr) Expr {
		return Add(w.current, Scale(0.5, Sub(w.trial, w.current)))
	})
	add("ApplyDelta", "sets the trial to the current unknown plus CG's solution plus alpha times its direction,\n"+
		"// so that the last CG step needs no product.", compute.TrialSlot, func(w workImages, _ []Expr) Expr {
		return Add(w.current, w.getNextDelta())
	})
	add("Restart", "prepares a restart of CG from its residual.", compute.ProductSlot, func(w workImages, _ []Expr) Expr { return w.residual })
	return units, err
}

// addEnergyPrograms fuses an energy's derivatives with the sums that each minimiser needs, so that
// those take no pass of their own. The order is Evaluate, Linearise, Product, Inspect.
func (u *Unit) addEnergyPrograms(profile Profile) {
	u.kind = energyUnit
	spec, w := u.spec, u.newWorkImages()
	derivatives, inputs := Derive(spec), Flatten(spec.InputFields)
	gradient, buffers := spec.Graph.Intern(derivatives.Gradient()), slices.Concat(w.all, inputs)

	u.addProgram(spec.Name+"Evaluate", buffers...).defineEvaluate(w, gradient)

	linearise, product := u.addProgram(spec.Name+"Linearise", buffers...), u.addProgram(spec.Name+"Product", buffers...)
	store := func(e Expr) Expr {
		image := spec.Graph.Image(fmt.Sprint("cached ", u.cachedCount))
		linearise.addStore(linearise.bufferCount, e)
		linearise.addInputs(image)
		product.addInputs(image)
		u.cachedCount++
		return image
	}
	matrixProduct := spec.Graph.Intern(derivatives.Product(w.product))
	var row stencil
	if profile == Generated { // an assembled matrix would lengthen the compilation that a user waits for
		row = extractStencil(spec.Graph, matrixProduct, w.product)
	}
	if u.hasMatrix = row != nil; u.hasMatrix {
		matrixProduct = row.multiplySymmetric(w.product, store)
	} else {
		// Coefficients for which there is no buffer are recomputed from the current unknown.
		cached, coefficients := map[Expr]Expr{w.trial: w.current}, derivatives.Linearisation()
		for _, e := range coefficients[:min(len(coefficients), max(compute.MaxBuffers-len(buffers)-reservedScratch, 0))] {
			cached[e] = store(e)
		}
		matrixProduct = spec.Graph.Replace([]Expr{matrixProduct}, cached)[0]
	}
	for _, slot := range []int{compute.ResidualSlot, compute.DirectionSlot, compute.ProductSlot} {
		linearise.addStore(slot, Neg(gradient))
	}
	step := Sub(w.trial, w.current)
	linearise.addTermSums(compute.LineariseSumCount)
	linearise.addDot(compute.StepSum, step, step)
	linearise.addDot(compute.GradientSum, gradient, gradient)
	product.defineCGStep(w, matrixProduct)

	inspect := u.addProgram(spec.Name+"Inspect", append([]Expr{w.trial}, inputs...)...)
	inspect.addOutput(gradient)
	for _, term := range spec.Terms {
		inspect.addOutput(spec.TermCost(term))
	}
}

// defineEvaluate makes p compute the gradient at the trial, and L-BFGS's dot products.
func (p *program) defineEvaluate(w workImages, gradient Expr) {
	preconditioned, change := gradient, Sub(gradient, w.gradients[0])
	if precondition := p.unit.spec.Preconditioner; precondition != nil {
		preconditioned, change = precondition(gradient), Sub(gradient, w.all[compute.RawGradientSlot])
		p.addStore(compute.NextRawGradientSlot, gradient)
		p.pinned = gradient
	}
	p.addStore(compute.GradientSlot+compute.HistorySize, preconditioned)
	p.addTermSums(compute.EvaluateSumCount)
	s, y := Sub(w.trial, w.current), Sub(preconditioned, w.gradients[0])
	p.addDot(compute.StepSum, s, s)
	p.addDot(compute.GradientSum, preconditioned, preconditioned)
	p.addDot(compute.SYSum, s, change)
	p.addDot(compute.YYSum, y, change)
	for k := range compute.HistorySize {
		p.addDot(compute.SGSum+k, s, gradient)
		p.addDot(compute.YGSum+k, y, gradient)
		s, y = Sub(w.unknowns[k], w.unknowns[k+1]), Sub(w.gradients[k], w.gradients[k+1])
	}
}

// defineCGStep makes p a pipelined CG step, given the matrix times the direction's product. With
// alpha = beta = 0 and restart = 1 it initialises CG, once Linearise or Restart has stored the residual
// in ProductSlot. With isFirst = 1 it also resets the solution to 0.
func (p *program) defineCGStep(w workImages, secondProduct Expr) {
	delta, r := Select(w.isFirst, Const(0), w.getNextDelta()), Sub(w.residual, Mul(w.alpha, w.product))
	ar := Select(w.restart, secondProduct, Sub(w.all[compute.ResidualProductSlot], Mul(w.alpha, secondProduct)))
	d, q := Add(r, Mul(w.beta, w.direction)), Add(ar, Mul(w.beta, w.product))
	p.stores = []result{
		{compute.DeltaSlot, delta, true},
		{compute.ResidualSlot, r, true}, {compute.DirectionSlot, d, true},
		{compute.ResidualProductSlot, ar, true}, {compute.NextProductSlot, q, true},
	}
	p.addDot(compute.RRSum, r, r)
	p.addDot(compute.PQSum, d, q)
	p.addDot(compute.RQSum, r, q)
	p.addDot(compute.QQSum, q, q)
}
