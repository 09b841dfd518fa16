package bundletest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/pose"
)

// suite holds the options with the back end under test.
type suite struct{ options bundle.Options }

// Run tests a back end; nil is the CPU.
func Run(t *testing.T, backend bundle.Backend) {
	s := suite{bundle.DefaultOptions()}
	s.options.Backend = backend
	t.Run("MixedObservations", s.testMixedObservations)
	t.Run("MonocularOnlyRepeats", s.testMonocularOnlyRepeats)
	t.Run("FixedVertices", s.testFixedVertices)
	t.Run("NoEdges", s.testNoEdges)
	t.Run("PointBehindCamera", s.testPointBehindCamera)
	t.Run("DisconnectedGraphs", s.testDisconnectedGraphs)
	t.Run("Intrinsics", s.testIntrinsics)
	t.Run("Losses", s.testLosses)
	t.Run("DenseFactor", s.testDenseFactor)
	t.Run("DistantOrigin", s.testDistantOrigin)
	t.Run("Cancellation", s.testCancellation)
}

func generateMixed(poseCount int) *bundle.Problem {
	return Route{PoseCount: poseCount, LandmarksPerPose: 20, Kinds: []bundle.Kind{bundle.Monocular, bundle.Stereo, bundle.Depth, bundle.Depth}}.Generate()
}

func getFinalChi2(result bundle.Result) float64 {
	return result.Iterations[len(result.Iterations)-1].Chi2
}

// solve checks what holds for every run: chi2 falls, its record is that of the problem, and fixed vertices stay.
func (s suite) solve(t *testing.T, p *bundle.Problem) bundle.Result {
	t.Helper()
	before := Clone(p)
	result, err := bundle.Solve(t.Context(), p, s.options)
	if err != nil {
		t.Fatal(err)
	}
	for k := 1; k < len(result.Iterations); k++ {
		if !(result.Iterations[k].Chi2 < result.Iterations[k-1].Chi2) {
			t.Errorf("chi2 does not fall in step %d of %+v", k, result.Iterations)
		}
	}
	for _, pair := range [][2]float64{{result.Iterations[0].Chi2, floats.Sum(before.ComputeChi2s())}, {getFinalChi2(result), floats.Sum(p.ComputeChi2s())}} {
		if s.options.Loss == bundle.Squared && !(math.Abs(pair[0]-pair[1]) <= 1e-6*(1+pair[1])) {
			t.Errorf("the recorded chi2 is %g, and the problem's %g", pair[0], pair[1])
		}
	}
	for i, v := range before.Poses {
		if v.Fixed && v != p.Poses[i] {
			t.Errorf("fixed pose %d moved", i)
		}
	}
	for i, v := range before.Landmarks {
		if v.Fixed && v != p.Landmarks[i] {
			t.Errorf("fixed landmark %d moved", i)
		}
	}
	return result
}

// solveExactly expects noise-free observations to be fitted in a few steps, which takes correct linear algebra.
func (s suite) solveExactly(t *testing.T, p *bundle.Problem) bundle.Result {
	t.Helper()
	s.options.TargetChi2, s.options.MaxIterations = 1e-9, 25
	result := s.solve(t, p)
	if result.Stop != bundle.TargetReached || result.Iterations[0].Chi2 < 100 {
		t.Fatalf("stop reason %q, expected %q after a start above 100: %+v", result.Stop, bundle.TargetReached, result.Iterations)
	}
	return result
}

// measurePoseError returns the largest distance between corresponding camera centres.
func measurePoseError(a, b *bundle.Problem) (largest float64) {
	for i := range a.Poses {
		largest = max(largest, floats.Distance(a.Poses[i].CameraToWorld.T[:], b.Poses[i].CameraToWorld.T[:], 2))
	}
	return largest
}

func (s suite) expectRecovery(t *testing.T, start, truth *bundle.Problem) {
	t.Helper()
	s.solveExactly(t, start)
	if distance := measurePoseError(start, truth); !(distance < 1e-4) {
		t.Errorf("a pose is %g m from the truth", distance)
	}
}

func (s suite) testMixedObservations(t *testing.T) {
	truth := generateMixed(200)
	truth.Observations = append(truth.Observations, truth.Observations[:500]...) // a pose may observe a landmark twice
	s.expectRecovery(t, Perturb(truth), truth)
}

func (s suite) testMonocularOnlyRepeats(t *testing.T) {
	start := Perturb(Route{PoseCount: 12, LandmarksPerPose: 50, Kinds: []bundle.Kind{bundle.Monocular}, PixelNoise: 1}.Generate())
	s.options.MaxIterations = 4
	expected := Clone(start)
	result := s.solve(t, expected)
	if chi2 := getFinalChi2(result); !(chi2 < float64(2*len(start.Observations)-2*len(start.Landmarks))) {
		t.Errorf("chi2 is %g for %d observations with unit noise", chi2, len(start.Observations))
	}
	for run := range 100 {
		if p := Clone(start); getFinalChi2(s.solve(t, p)) != getFinalChi2(result) || !reflect.DeepEqual(p, expected) {
			t.Fatalf("run %d differs from the first", run)
		}
	}
}

func (s suite) testFixedVertices(t *testing.T) {
	for name, fix := range map[string]struct{ poseStride, landmarkStride int }{"Landmarks": {1000, 1}, "Poses": {1, 1000}, "Some": {3, 2}, "All": {1, 1}} {
		t.Run(name, func(t *testing.T) {
			truth := generateMixed(20)
			for i := range truth.Poses {
				truth.Poses[i].Fixed = i%fix.poseStride == 0
			}
			for i := range truth.Landmarks {
				truth.Landmarks[i].Fixed = i%fix.landmarkStride == 0
			}
			if name != "All" {
				s.expectRecovery(t, Perturb(truth), truth)
				return
			}
			truth.Observations[0].Measurement[0] += 3
			if result := s.solve(t, truth); len(result.Iterations) != 1 || result.Stop != bundle.Converged {
				t.Errorf("result %+v, expected convergence without a step", result)
			}
		})
	}
}

func (s suite) testNoEdges(t *testing.T) {
	vertices := generateMixed(5)
	vertices.Observations = nil
	for _, p := range []*bundle.Problem{{}, vertices} {
		before := Clone(p)
		if result := s.solve(t, p); len(result.Iterations) != 1 || getFinalChi2(result) != 0 || !reflect.DeepEqual(p, before) {
			t.Errorf("result %+v, expected chi2 0 and no change", result)
		}
	}
}

func (s suite) testPointBehindCamera(t *testing.T) {
	truth := generateMixed(10)
	truth.Poses[0].CameraToWorld = pose.Identity()
	truth.Observations = slices.DeleteFunc(truth.Observations, func(o bundle.Observation) bool { return o.Pose == 0 })
	truth.Poses[1].Fixed = true
	p := Perturb(truth)
	// Pose 0 sees a point behind it, one in its plane, and one at its centre.
	for _, position := range [][3]float64{{1, 2, -5}, {1, 2, 0}, {0, 0, 0}} {
		o := Observe(p.Cameras[0], [3]float64{1.1, 2, 5}, bundle.Monocular)
		o.Landmark = int32(len(p.Landmarks))
		p.Landmarks, p.Observations = append(p.Landmarks, bundle.Landmark{Position: position}), append(p.Observations, o)
	}
	s.expectRecovery(t, p, truth)
	if err := p.Validate(); err != nil {
		t.Error(err)
	}
}

func (s suite) testDisconnectedGraphs(t *testing.T) {
	p, other := Perturb(generateMixed(15)), Perturb(generateMixed(8))
	other.Poses[0].Fixed = false // nothing holds the second graph
	for _, o := range other.Observations {
		o.Pose, o.Landmark = o.Pose+int32(len(p.Poses)), o.Landmark+int32(len(p.Landmarks))
		p.Observations = append(p.Observations, o)
	}
	isolatedPose, isolatedLandmark := other.Poses[3], other.Landmarks[3]
	p.Poses = append(append(p.Poses, other.Poses...), isolatedPose)
	p.Landmarks = append(append(p.Landmarks, other.Landmarks...), isolatedLandmark)
	s.solveExactly(t, p)
	if p.Poses[len(p.Poses)-1] != isolatedPose || p.Landmarks[len(p.Landmarks)-1] != isolatedLandmark {
		t.Error("a vertex without observations moved")
	}
}

func (s suite) testIntrinsics(t *testing.T) {
	t.Run("Shared", func(t *testing.T) {
		truth := generateMixed(150)
		p := Perturb(truth)
		p.Cameras[0] = bundle.Camera{
			Fx: 690, Fy: 725, Cx: 605, Cy: 176, Bf: truth.Cameras[0].Bf,
			Free: bundle.FreeFocal | bundle.FreeAspect | bundle.FreePrincipalPoint | bundle.FreeDistortion,
		}
		s.expectRecovery(t, p, truth)
		a, b := p.Cameras[0], truth.Cameras[0]
		if !floats.EqualApprox([]float64{a.Fx, a.Fy, a.Cx, a.Cy, a.K1, a.K2}, []float64{b.Fx, b.Fy, b.Cx, b.Cy, b.K1, b.K2}, 1e-5) {
			t.Errorf("camera %+v, expected %+v", a, b)
		}
	})
	t.Run("PerPose", func(t *testing.T) {
		truth := generateMixed(12)
		p, expected := Perturb(truth), truth.Cameras[0]
		for i := range p.Poses[1:] { // pose 0 keeps the constant camera
			c := expected
			c.Fx, c.Fy, c.Free = c.Fx*1.02, c.Fy*1.02, bundle.FreeFocal
			p.Cameras, p.Poses[i+1].Camera = append(p.Cameras, c), int32(i+1)
		}
		s.expectRecovery(t, p, truth)
		for i, c := range p.Cameras {
			if math.Abs(c.Fx-expected.Fx) > 1e-2 || c.Cx != expected.Cx || c.K1 != expected.K1 {
				t.Errorf("camera %d is %+v, expected %+v", i, c, expected)
			}
		}
	})
}

func (s suite) testLosses(t *testing.T) {
	truth := Route{PoseCount: 10, LandmarksPerPose: 100, Kinds: []bundle.Kind{bundle.Depth}, PixelNoise: 0.1}.Generate()
	for i := 0; i < len(truth.Observations); i += 23 {
		truth.Observations[i].Measurement[0] += 80
	}
	p, distances := Perturb(truth), map[bundle.Loss]float64{}
	for _, s.options.Loss = range []bundle.Loss{bundle.Squared, bundle.Huber, bundle.Tukey} {
		s.solve(t, p) // each starts from the last one's result
		distances[s.options.Loss] = measurePoseError(p, truth)
	}
	if !(distances[bundle.Huber] < distances[bundle.Squared]/4 && distances[bundle.Tukey] < distances[bundle.Huber]) {
		t.Errorf("pose errors by loss: %v", distances)
	}
}

// testDenseFactor has columns that the GPU splits between several thread blocks.
func (s suite) testDenseFactor(t *testing.T) {
	truth := generateMixed(70)
	truth.Landmarks = append(truth.Landmarks, bundle.Landmark{Position: [3]float64{300, 0, 200}})
	for i, v := range truth.Poses {
		o := Observe(truth.Cameras[0], v.CameraToWorld.Inverse().Apply([3]float64{300, 0, 200}), bundle.Depth)
		o.Pose, o.Landmark, o.Information = int32(i), int32(len(truth.Landmarks)-1), 0.01
		truth.Observations = append(truth.Observations, o)
	}
	start := Perturb(truth)
	s.expectRecovery(t, Clone(start), truth)

	// The first step is that of the CPU, up to rounding.
	s.options.MaxIterations = 1
	chi2 := getFinalChi2(s.solve(t, Clone(start)))
	s.options.Backend = nil
	if expected := getFinalChi2(s.solve(t, start)); !(math.Abs(chi2-expected) < 1e-6*expected) {
		t.Errorf("chi2 after one step is %g, and %g on the CPU", chi2, expected)
	}
}

func (s suite) testDistantOrigin(t *testing.T) {
	truth, offset := generateMixed(10), pose.FromTranslation([3]float64{5e5, 100, 5e6})
	for i := range truth.Poses {
		truth.Poses[i].CameraToWorld = offset.Mul(truth.Poses[i].CameraToWorld)
	}
	for i := range truth.Landmarks {
		truth.Landmarks[i].Position = offset.Apply(truth.Landmarks[i].Position)
	}
	s.expectRecovery(t, Perturb(truth), truth)
}

func (s suite) testCancellation(t *testing.T) {
	p := Perturb(generateMixed(10))
	before := Clone(p)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.options.Progress = func(iteration bundle.Iteration) {
		if iteration.Damping > 0 {
			cancel()
		}
	}
	if _, err := bundle.Solve(ctx, p, s.options); !errors.Is(err, context.Canceled) || !reflect.DeepEqual(p, before) {
		t.Errorf("error %v, expected cancellation and an unchanged problem", err)
	}
}
