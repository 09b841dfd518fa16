package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// checkLayers checks that each layer is finite on the surface, and NaN or 0 elsewhere.
func checkLayers(t *testing.T, s *sfs.Snapshot) {
	t.Helper()
	depth := readLayer(t, s, sfs.DepthLayer).Values
	for _, l := range sfs.Layers {
		if !s.Has(l) || l.NeedsTruth {
			continue
		}
		for i, value := range readLayer(t, s, l).Values {
			v, isValid := float64(value), false
			switch {
			case l.Kind == sfs.FractionKind && depth[i] > 0:
				isValid = v >= 0 && v <= 1
			case l == sfs.ImageLayer || depth[i%len(depth)] > 0:
				isValid = isFinite(v)
			case l.Kind == sfs.DepthKind:
				isValid = v == 0
			default:
				isValid = math.IsNaN(v)
			}
			if !isValid {
				t.Fatalf("before %v, layer %s has %g where the depth is %g", s.Next, l.Name, v, depth[i%len(depth)])
			}
		}
	}
}

func testLayers(t *testing.T, backend sfs.Backend, o sfs.Options) {
	f := newIrregularFrame(83, 41, 11)
	solver := newSolver(t, f, o, backend)
	stages := o.Stages()
	for i, stage := range stages[:len(stages)-1] {
		s := takeSnapshot(t, solver)
		if s.Next != stage || s.Has(sfs.ShadingLayer) != slices.Contains(stages[:i], "light") || !s.Preparing || s.Has(sfs.GradientLayer) {
			t.Fatalf("stage %v is next, not %v, or has the wrong layers", s.Next, stage)
		}
		checkLayers(t, s)
		must(t, solver.StepStage())
	}
	must(t, solver.Step(2))
	before := takeSnapshot(t, solver)
	kept := slices.Clone(readLayer(t, takeSnapshot(t, solver), sfs.DepthLayer).Values)
	must(t, solver.Step(1))
	s := takeSnapshot(t, solver)
	checkLayers(t, s)

	// The residual layers add up to the recorded energies.
	for _, term := range getLastRecord(s).Terms {
		l, expected := sfs.ResidualLayer(term.Name), term.Energy
		if expected == 0 && !s.Has(l) {
			continue
		}
		var actual float64
		for _, v := range readLayer(t, s, l).Values {
			if !math.IsNaN(float64(v)) {
				actual += float64(v) * float64(v)
			}
		}
		if math.Abs(actual-expected) > 1e-3*expected {
			t.Errorf("layer %s adds up to %g, but the record has %g", l.Name, actual, expected)
		}
	}
	if !slices.Equal(readLayer(t, before, sfs.DepthLayer).Values, kept) {
		t.Error("a step changed an earlier snapshot")
	}
	depth, step := readLayer(t, s, sfs.DepthLayer), readLayer(t, s, sfs.StepLayer)
	for i, z := range depth.Values {
		if expected := 1000 * (z - kept[i]); z > 0 && math.Abs(float64(step.Values[i]-expected)) > 1e-3 {
			t.Fatalf("the last step is %g mm at pixel %d, not %g", step.Values[i], i, expected)
		}
	}

	normals := readLayer(t, s, sfs.NormalsLayer)
	probed, err := s.Probe(80, 33, sfs.NormalsLayer)
	must(t, err)
	sample, err := s.Sample(sfs.NormalsLayer, 4)
	must(t, err)
	for c := range 3 {
		if probed[c] != normals.At(80, 33, c) || sample.At(20, 9, c) != normals.At(80, 36, c) {
			t.Errorf("the probe or the sample differs from the layer in channel %d", c)
		}
	}
}

// testLight fits the light on rendered spheres, and compares its shading with the image.
func testLight(t *testing.T, backend sfs.Backend) {
	for _, light := range []sfs.Light{scene.DefaultLight, {0.6, 0.2, -0.3, 0.25, 0.05, -0.04, 0.03, 0.06, -0.05}} {
		for _, energy := range []sfs.Energy{sfs.Wu, sfs.Robust} {
			f := scene.Spheres(light).Frame(200, 150)
			o := sfs.DefaultOptions()
			o.Energy = energy
			fitted := refine(t, f, o, backend).Light
			o.Iterations = 0 // which gives the normals of the true depth
			normals := readLayer(t, refine(t, f, o, backend), sfs.NormalsLayer)
			var deviation, total float64
			for i, z := range f.Depth.Values {
				if at := func(m *sfs.Map, c int) float64 { return float64(m.Plane(c)[i]) }; z > 0 {
					seen := 0.2126*at(f.Image, 0) + 0.7152*at(f.Image, 1) + 0.0722*at(f.Image, 2)
					deviation, total = deviation+math.Abs(fitted.Shade(at(normals, 0), at(normals, 1), at(normals, 2))-seen), total+seen
				}
			}
			if t.Logf("%s has a shading error of %.3f%%", energy, 100*deviation/total); !(deviation < 0.01*total) {
				t.Errorf("%s: that is more than 1%%", energy)
			}
		}
	}
}
