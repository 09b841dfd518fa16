package bundle_test

import (
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/bundle/bundletest"
)

func TestCPUConformance(t *testing.T) { bundletest.Run(t, nil) }

func BenchmarkBundle(b *testing.B) { bundletest.RunBenchmarks(b, nil) }

func generateStereo(poseCount int) *bundle.Problem {
	return bundletest.Perturb(bundletest.Route{PoseCount: poseCount, LandmarksPerPose: 30, Kinds: []bundle.Kind{bundle.Stereo}, PixelNoise: 1}.Generate())
}

func TestResultDoesNotDependOnCoreCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	options := bundle.DefaultOptions()
	options.MaxIterations = 2
	var results []*bundle.Problem
	for _, coreCount := range []int{1, 3} {
		runtime.GOMAXPROCS(coreCount)
		p := generateStereo(400)
		result, err := bundle.Solve(t.Context(), p, options)
		if err != nil || result.Stop != bundle.IterationLimit || len(result.Iterations) != 3 {
			t.Fatalf("result %+v, error %v", result, err)
		}
		results = append(results, p)
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("the results on 1 and 3 cores differ")
	}
}

func TestSolveRejectsInvalidInput(t *testing.T) {
	for expected, change := range map[string]func(*bundle.Problem, *bundle.Options){
		"observation 3: pose index 99":     func(p *bundle.Problem, _ *bundle.Options) { p.Observations[3].Pose = 99 },
		"observation 0: landmark index -1": func(p *bundle.Problem, _ *bundle.Options) { p.Observations[0].Landmark = -1 },
		"kind 7":                           func(p *bundle.Problem, _ *bundle.Options) { p.Observations[0].Kind = 7 },
		"information -1":                   func(p *bundle.Problem, _ *bundle.Options) { p.Observations[0].Information = -1 },
		"measurement [NaN":                 func(p *bundle.Problem, _ *bundle.Options) { p.Observations[0].Measurement[0] = math.NaN() },
		"pose 1: camera index 1":           func(p *bundle.Problem, _ *bundle.Options) { p.Poses[1].Camera = 1 },
		"not orthonormal":                  func(p *bundle.Problem, _ *bundle.Options) { p.Poses[1].CameraToWorld.R[0][0] = 2 },
		"landmark 2: position":             func(p *bundle.Problem, _ *bundle.Options) { p.Landmarks[2].Position[1] = math.Inf(1) },
		"camera 0":                         func(p *bundle.Problem, _ *bundle.Options) { p.Cameras[0].Fx = 0 },
		"overflow":                         func(p *bundle.Problem, _ *bundle.Options) { p.Observations[0].Measurement[0] = 1e200 },
		"iteration limit is -1":            func(_ *bundle.Problem, o *bundle.Options) { o.MaxIterations = -1 },
		"loss scale is 0":                  func(_ *bundle.Problem, o *bundle.Options) { o.Loss, o.LossScale = bundle.Huber, 0 },
		"exceeds the memory limit":         func(_ *bundle.Problem, o *bundle.Options) { o.MemoryLimit = 3000 },
	} {
		p, options := generateStereo(8), bundle.DefaultOptions()
		change(p, &options)
		if _, err := bundle.Solve(t.Context(), p, options); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v, expected one with %q", err, expected)
		}
	}
}
