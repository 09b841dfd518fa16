package conformance

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/expr"
)

// directionName names the image along which derivatives are checked.
const directionName = "direction"

// checkDerivatives compares an energy's gradient and Gauss-Newton product with central differences in
// float64, and shows that a slightly wrong gradient would not have passed.
func checkDerivatives(t *testing.T, spec *expr.KernelSpec, env expr.Env, valid []float64) {
	const tolerance = 1e-5
	d := expr.Derive(spec)
	p := newFiniteDifference(spec, env, valid)
	if deviation := p.measureGradientError(d.Gradient()); !(deviation < tolerance) {
		t.Errorf("%s's gradient differs from finite differences by %g", spec.Name, deviation)
	}
	if deviation := p.measureProductError(d.Product(spec.Graph.Image(directionName))); !(deviation < tolerance) {
		t.Errorf("%s's product differs from finite differences by %g", spec.Name, deviation)
	}
	wrong := expr.Add(d.Gradient(), expr.Scale(0.02, d.Gradient().At(1, 0)))
	if deviation := p.measureGradientError(wrong); !(deviation > tolerance) {
		t.Errorf("a wrong gradient of %s passed, with an error of only %g", spec.Name, deviation)
	}
	if spec.Preconditioner != nil {
		p.checkPreconditioner(t)
	}
}

// checkPreconditioner shows symmetry on a random field, and definiteness on the patterns that a blur
// damps most: stripes and a chessboard.
func (p finiteDifference) checkPreconditioner(t *testing.T) {
	apply := func(field []float64) []float64 {
		env := p.centre
		env.Images = maps.Clone(env.Images)
		env.Images[directionName] = field
		return env.Eval(p.spec.Preconditioner(p.spec.Graph.Image(directionName)))[0]
	}
	for _, wave := range [][2]int{{1, 0}, {0, 1}, {1, 1}} {
		pattern := make([]float64, len(p.direction))
		for i, v := range p.direction {
			if v != 0 {
				pattern[i] = float64(1 - (wave[0]*(i%p.centre.Width)+wave[1]*(i/p.centre.Width))%2*2)
			}
		}
		preconditioned := apply(pattern)
		forwardProduct, backwardProduct := floats.Dot(p.direction, preconditioned), floats.Dot(pattern, apply(p.direction))
		if kept := floats.Dot(pattern, preconditioned) / floats.Dot(pattern, pattern); !(kept > 0.01) || math.Abs(forwardProduct-backwardProduct) > 1e-9 {
			t.Errorf("%s's preconditioner keeps %g of the wave %v, and its mirrored products are %g and %g", p.spec.Name, kept, wave, forwardProduct, backwardProduct)
		}
	}
}

// finiteDifference is an energy with its unknown moved a little each way, along a random direction.
type finiteDifference struct {
	spec                      *expr.KernelSpec
	centre, forward, backward expr.Env
	direction                 []float64
	step                      float64
}

func newFiniteDifference(spec *expr.KernelSpec, env expr.Env, valid []float64) finiteDifference {
	p := finiteDifference{spec: spec, direction: make([]float64, len(valid)), step: 1e-8}
	random := rand.New(rand.NewPCG(1, 2))
	for i, z := range valid {
		if z > 0 {
			p.direction[i] = random.NormFloat64()
		}
	}
	moved := func(by float64) expr.Env {
		e := env
		e.Images = maps.Clone(env.Images)
		e.Images[directionName], e.Images[expr.Unknown.Name] = p.direction, slices.Clone(env.Images[expr.Unknown.Name])
		for i, v := range p.direction {
			e.Images[expr.Unknown.Name][i] += by * v
		}
		return e
	}
	p.centre, p.forward, p.backward = moved(0), moved(p.step), moved(-p.step)
	return p
}

// differentiate returns the rate at which each value changes along the direction.
func (p finiteDifference) differentiate(values ...expr.Expr) [][]float64 {
	rates, backward := p.forward.Eval(values...), p.backward.Eval(values...)
	for k := range rates {
		for i := range rates[k] {
			rates[k][i] = (rates[k][i] - backward[k][i]) / (2 * p.step)
		}
	}
	return rates
}

// measureError returns the relative error of a field's component along the direction.
func (p finiteDifference) measureError(field expr.Expr, expected float64) float64 {
	var actual, squares float64
	for i, v := range p.centre.Eval(field)[0] {
		actual, squares = actual+v*p.direction[i], squares+v*v*p.direction[i]*p.direction[i]
	}
	return math.Abs(actual-expected) / (math.Abs(expected) + math.Sqrt(squares))
}

func (p finiteDifference) measureGradientError(gradient expr.Expr) float64 {
	var costs []expr.Expr
	for _, g := range p.spec.Blocks {
		costs = append(costs, g.Cost())
	}
	var expected float64
	for _, v := range p.differentiate(expr.Add(costs...))[0] {
		expected += v
	}
	return p.measureError(gradient, expected)
}

// measureProductError uses that p·Hp is twice the squared rates of the residuals, each weighted by the slope
// of its loss.
func (p finiteDifference) measureProductError(product expr.Expr) float64 {
	var expected float64
	for _, g := range p.spec.Blocks {
		const h = 1e-7
		q := expr.Dot(g.Residuals, g.Residuals)
		rise := expr.Sub(g.Loss(expr.Add(q, expr.Const(h))), g.Loss(expr.Sub(q, expr.Const(h))))
		slopes := p.centre.Eval(expr.Mul(g.Weight, expr.Scale(0.5/h, rise)))[0]
		for _, rates := range p.differentiate(g.Residuals...) {
			for i, v := range rates {
				expected += 2 * slopes[i] * v * v
			}
		}
	}
	return p.measureError(product, expected)
}
