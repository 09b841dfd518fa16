package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/expr"
	"github.com/chiaro/chiaro/sfs/internal/specs"
	"github.com/chiaro/chiaro/sfs/optimize"
)

// testKernels runs the real pipeline, and compares each program in it with its spec in float64.
func testKernels(t *testing.T, backend sfs.Backend, o sfs.Options) {
	f := newIrregularFrame(75, 23, 1)
	f.Previous = f.Truth
	checker := &checkingBackend{Backend: backend, t: t, checkCounts: map[string]int{}}
	solver := newSolver(t, f, o, checker)
	for solver.Stopped() == sfs.Running {
		must(t, solver.StepLinear())
	}
	s := takeSnapshot(t, solver)
	for _, l := range sfs.Layers {
		if s.Has(l) {
			readLayer(t, s, l)
		}
	}
	if len(checker.checkCounts) < 10 || checker.checkCounts["derivatives"] == 0 || o.Solver == sfs.GaussNewton && checker.checkCounts["product"] == 0 {
		t.Errorf("too little was checked: %v", checker.checkCounts)
	}
}

// checkingBackend is a back end that checks another.
type checkingBackend struct {
	sfs.Backend
	t           *testing.T
	checkCounts map[string]int
}

type checkingDevice struct {
	compute.Device
	*checkingBackend
	compute.Layout
	valid []float64 // the depth
	jobs  int       // since the last start
}

func (s *checkingBackend) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := s.Backend.Open(layout, tiles)
	return &checkingDevice{Device: d, checkingBackend: s, Layout: layout}, err
}

// buildSpec returns the spec of a built-in kernel or energy, or nil.
func buildSpec(name string) *expr.KernelSpec {
	for _, definition := range specs.ListDefinitions() {
		if definition.Name == name {
			return definition.NewSpec()
		}
	}
	return nil
}

func (d *checkingDevice) readValues(b compute.Buffer) []float64 {
	singles, doubles := make([]float32, d.Width*d.Height), make([]float64, d.Width*d.Height)
	must(d.t, d.Read(b, singles, 0, 1))
	for i, v := range singles {
		doubles[i] = float64(v)
	}
	return doubles
}

func (d *checkingDevice) newEnv(spec *expr.KernelSpec, inputs []compute.Buffer, uniforms compute.Uniforms) expr.Env {
	env := expr.Env{Width: d.Width, Height: d.Height, Images: map[string][]float64{}, Params: map[string]float64{}}
	for i, image := range expr.Flatten(spec.InputFields) {
		env.Images[image.Name] = d.readValues(inputs[i])
	}
	for i, param := range expr.Flatten(spec.ParamFields) {
		env.Params[param.Name] = uniforms.RawParams[i]
	}
	env.Params[expr.Stride.Name] = float64(uniforms.Stride)
	return env
}

func (d *checkingDevice) Run(p *compute.Program, args *compute.Args, sums []float64) error {
	must(d.t, d.Device.Run(p, args, sums))
	must(d.t, d.Finish())
	spec := buildSpec(p.Name)
	if d.checkCounts[p.Name]++; spec == nil || d.checkCounts[p.Name] > 3 && d.valid != nil {
		return nil
	}
	env := d.newEnv(spec, args.Buffers, args.Uniforms)
	expected := env.Eval(slices.Concat(expr.Flatten(spec.OutputFields), expr.Flatten(spec.SumFields))...)
	if d.valid == nil && p.Name == "CleanDepth" {
		d.valid = expected[0]
	}
	for i, b := range args.Buffers[len(env.Images):][:p.OutputCount] {
		d.compare(p.Name, d.readValues(b), expected[i])
	}
	for i, actual := range sums {
		d.compareSum(p.Name, actual, expected[p.OutputCount+i])
	}
	return nil
}

// compare checks the pixels with depth. A few may fall on the other side of a threshold in float32.
func (d *checkingDevice) compare(name string, actual, expected []float64) {
	var size, count float64
	for i, v := range expected {
		if d.valid != nil && d.valid[i] > 0 && isFinite(v) {
			size, count = size+math.Abs(v), count+1
		}
	}
	var wrong []int
	for i, v := range expected {
		near := math.Abs(actual[i]-v) <= 2e-3*(math.Abs(v)+size/count)+1e-9 || math.IsNaN(v) && math.IsNaN(actual[i])
		if count > 0 && d.valid[i] > 0 && !near {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) > 3 {
		i := wrong[0]
		d.t.Errorf("%s differs from its spec at %d pixels: (%d, %d) is %g, not %g", name, len(wrong), i%d.Width, i/d.Width, actual[i], expected[i])
	}
}

func (d *checkingDevice) compareSum(name string, actual float64, parts []float64) {
	var expected, size float64
	for _, v := range parts {
		expected, size = expected+v, size+math.Abs(v)
	}
	if !(math.Abs(actual-expected) <= 1e-3*size+1e-12) {
		d.t.Errorf("%s gives the sum %g, not %g", name, actual, expected)
	}
}

func (*checkingDevice) CanMinimise(*compute.Energy) bool { return true }

// Minimise checks the first few jobs of each outer iteration.
func (d *checkingDevice) Minimise(j *compute.Job) error {
	if d.jobs++; j.Start {
		d.jobs = 0
	}
	if d.jobs > 3 || !j.Start && j.Steps == 0 {
		return optimize.RunJob(d.Device, j)
	}
	spec, work := buildSpec(j.Energy.Name), j.Args.Buffers
	derivatives := expr.Derive(spec)
	env := d.newEnv(spec, work[compute.WorkBufferCount:], j.Args.Uniforms)
	must(d.t, optimize.RunJob(d.Device, j))
	env.Images[expr.Unknown.Name] = d.readValues(work[compute.CurrentSlot])

	if len(j.Records) == 0 {
		if j.State.LinearIteration > 0 && j.SingleLinearIteration {
			d.checkCounts["product"]++
			env.Images[directionName] = d.readValues(work[compute.DirectionSlot])
			d.compare(j.Energy.Product.Name, d.readValues(work[compute.ProductSlot]), env.Eval(derivatives.Product(spec.Graph.Image(directionName)))[0])
		}
		return nil
	}
	for i, term := range j.Energy.Terms {
		d.compareSum(spec.Name+"'s term "+term, j.Records[len(j.Records)-1].Terms[i], env.Eval(spec.TermCost(term))[0])
	}
	gradient := derivatives.Gradient()
	if j.LinearIterations > 0 {
		gradient = expr.Neg(gradient) // CG's first residual
	} else if spec.Preconditioner != nil {
		d.compare(spec.Name+"'s raw gradient", d.readValues(work[compute.RawGradientSlot]), env.Eval(gradient)[0])
		gradient = spec.Preconditioner(gradient)
	}
	d.compare(spec.Name+"'s gradient", d.readValues(work[compute.GradientSlot]), env.Eval(gradient)[0])
	if !j.Start {
		d.checkCounts["derivatives"]++
		checkDerivatives(d.t, spec, env, d.valid)
	}
	return nil
}
