package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
)

const randomTermsWidth, randomTermsHeight = 41, 14

// testTerms checks users' terms on a back end.
func testTerms(t *testing.T, backend sfs.Backend) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("Random", seed), func(t *testing.T) { testRandomTerm(t, backend, seed) })
	}
	t.Run("Examples", func(t *testing.T) { testExampleTerms(t, backend) })
	t.Run("NotFinite", func(t *testing.T) { testNonFiniteTerm(t, backend) })
	t.Run("Opt", func(t *testing.T) {
		s := refine(t, loadOptFrame(t), withWuTerms(t, newTargetOptions()), backend)
		if first := s.Records[0].Energy; math.Abs(first-257.446) > 0.001 || s.Stop != sfs.TargetReached || s.Iteration > 36 {
			t.Errorf("wu.terms went from %g to %g in %d steps", first, getLastRecord(s).Energy, s.Iteration)
		}
	})
}

func readExample(t testing.TB, name string) string {
	text, err := assets.Terms.ReadFile("terms/" + name + ".terms")
	must(t, err)
	return string(text)
}

func withWuTerms(t testing.TB, o sfs.Options) sfs.Options {
	o.Energy = sfs.None
	must(t, o.SetTerms(readExample(t, "wu")))
	return o
}

// testRandomTerm compares a random term's cost with float64, and its gradient and Gauss-Newton product
// with central differences in float64.
func testRandomTerm(t *testing.T, backend sfs.Backend, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 17))
	expression, loss := newRandomExpression(random, 2+int(seed%3)), randomLosses[seed%uint64(len(randomLosses))]
	o := sfs.DefaultOptions()
	o.Energy, o.Solver = sfs.None, sfs.GaussNewton
	must(t, o.SetTerms(fmt.Sprintf("%sresidual r = %s + 5 * depth - 3 loss %s weight 1 + x / 10", randomTermsHeader, expression.text, loss.text)))
	t.Log(o.TermsText())
	solver := newSolver(t, newIrregularFrame(randomTermsWidth, randomTermsHeight, seed), o, backend)
	must(t, solver.Step(0))
	s := takeSnapshot(t, solver)
	start, gradient, root := readLayer(t, s, sfs.FilteredLayer), readLayer(t, s, sfs.GradientLayer), readLayer(t, s, sfs.ResidualLayer("r"))

	// forEachResidual visits the defined residuals at the start moved by step along a direction.
	forEachResidual := func(direction []float64, step float64, visit func(index int, weight, residual float64)) {
		z := func(x, y int) float64 {
			if x < 0 || y < 0 || x >= start.Width || y >= start.Height || start.At(x, y, 0) == 0 {
				return math.NaN()
			}
			return float64(start.At(x, y, 0)) + step*direction[y*start.Width+x]
		}
		for i := range direction {
			x, y := i%start.Width, i/start.Width
			if r := expression.evaluate(z, x, y) + 5*z(x, y) - 3; !math.IsNaN(r) {
				visit(i, 1+float64(x)/10, r)
			}
		}
	}
	const h = 1e-9
	noise, descent, expectedCosts := make([]float64, len(start.Values)), make([]float64, len(start.Values)), make([]float64, len(start.Values))
	var slope, slopeScale, squaredGradient, energy float64
	for i, z := range start.Values {
		if g := float64(gradient.Values[i]); z > 0 {
			noise[i], descent[i] = random.NormFloat64(), -g
			slope, slopeScale, squaredGradient = slope+g*noise[i], slopeScale+g*g*noise[i]*noise[i], squaredGradient+g*g
		}
	}
	forEachResidual(noise, 0, func(i int, weight, r float64) { expectedCosts[i] = weight * loss.apply(r*r) })
	for i, expected := range expectedCosts {
		if actual := float64(root.Values[i] * root.Values[i]); start.Values[i] > 0 && !(math.Abs(actual-expected) <= 1e-3*expected+1e-4) {
			t.Fatalf("the cost at (%d, %d) is %g, expected %g", i%start.Width, i/start.Width, actual, expected)
		}
		energy += expected
	}
	if actual := s.Records[0].Energy; !(math.Abs(actual/energy-1) < 1e-4) {
		t.Errorf("the energy is %g, expected %g", actual, energy)
	}
	var expectedSlope float64
	for _, sign := range []float64{1, -1} {
		forEachResidual(noise, sign*h, func(_ int, weight, r float64) { expectedSlope += sign * weight * loss.apply(r*r) / (2 * h) })
	}
	if !(math.Abs(slope-expectedSlope) <= 1e-3*math.Sqrt(slopeScale)) {
		t.Errorf("the directional derivative is %g, expected %g", slope, expectedSlope)
	}

	// The first CG step is -g times g·g / g·Hg.
	var curvature float64
	step, behind := h/math.Sqrt(squaredGradient), make([]float64, len(descent))
	forEachResidual(descent, -step, func(i int, _, r float64) { behind[i] = r })
	forEachResidual(descent, step, func(i int, weight, r float64) {
		rate := (r - behind[i]) / (2 * step)
		curvature += 2 * weight * (loss.apply(r*r+1e-7) - loss.apply(r*r)) / 1e-7 * rate * rate
	})
	must(t, solver.StepLinear())
	var along, squaredNorm float64
	for i, millimetres := range readLayer(t, takeSnapshot(t, solver), sfs.StepLayer).Values {
		if isFinite(float64(millimetres)) { // not in holes, nor where the step passes the camera
			along, squaredNorm = along+float64(millimetres)/1000*descent[i], squaredNorm+descent[i]*descent[i]
		}
	}
	if length, expected := along/squaredNorm, squaredGradient/curvature; !(math.Abs(length/expected-1) < 2e-3) {
		t.Errorf("the first CG step has the length %g, expected %g", length, expected)
	}
}

// testExampleTerms adds each example to an energy, and minimises it both ways.
func testExampleTerms(t *testing.T, backend sfs.Backend) {
	f := newIrregularFrame(75, 23, 1)
	for _, example := range []struct {
		name, term string
		energy     sfs.Energy
	}{{"total-variation", "tv", sfs.Robust}, {"planarity", "planarity", sfs.Wu}, {"specular", "glossy", sfs.Wu}} {
		name, term, o := example.name, example.term, sfs.DefaultOptions()
		o.Energy = example.energy
		must(t, o.SetTerms(readExample(t, name)))
		for _, o.Solver = range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
			o.Iterations, o.LinearIterations = 30, 3
			o.SetWeight(term, 0)
			off := refine(t, f, o, backend)
			o.SetWeight(term, 10)
			on := refine(t, f, o, backend)
			checkInvariants(t, on)
			if first, final := on.Records[0].Term(term), getLastRecord(on).Term(term); !(final > 0 && first > 0) || getLastRecord(off).Term(term) != 0 {
				t.Errorf("%s with %s and %s: the term went from %g to %g, and is %g when off", name, o.Energy, o.Solver, first, final, getLastRecord(off).Term(term))
			}
			builtIn := o
			must(t, builtIn.SetTerms(""))
			if actual, expected := off.Records[0].Energy, refine(t, f, builtIn, backend).Records[0].Energy; math.Abs(actual/expected-1) > 1e-4 {
				t.Errorf("%s at the weight 0 changes the %s energy from %g to %g", name, o.Energy, expected, actual)
			}
		}
	}
}

func testNonFiniteTerm(t *testing.T, backend sfs.Backend) {
	f, o := newIrregularFrame(45, 6, 3), sfs.DefaultOptions()
	f.Depth.Set(7, 2, 0, 0.6)
	solver := newSolver(t, f, o, backend)
	must(t, solver.Step(2))
	good := takeSnapshot(t, solver)
	must(t, o.SetTerms("residual fine = 1 / depth\nresidual broken = depth / (abs(x - 7) + abs(y - 2))"))
	must(t, solver.Load(f, o))
	err := solver.Run(t.Context())
	fault, ok := errors.AsType[*sfs.TermsError](err)
	if !ok || fault.Line != 2 || !strings.Contains(fault.Message, "broken") || !strings.Contains(fault.Message, "(7, 2)") || errors.Is(err, sfs.ErrBackend) {
		t.Errorf("the error is %v, expected the term broken at line 2 and pixel (7, 2)", err)
	}
	readLayer(t, good, sfs.DepthLayer) // the earlier result stays readable
}
