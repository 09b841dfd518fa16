package sfs_test

import (
	"image"
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestSidesOfTheDocumentedLengthAreRefined(t *testing.T) {
	const side = 65536
	for _, size := range []image.Point{{side, 1}, {1, side}, {side + 1, 1}} {
		depth := sfs.NewMap(size.X, size.Y, 1)
		for i := range depth.Values {
			depth.Values[i] = 1 + 1e-4*float32(i%2)
		}
		options := sfs.DefaultOptions()
		options.Energy, options.Iterations = sfs.Wu, 1
		result, err := sfs.Refine(t.Context(), &sfs.Frame{Depth: depth, Image: depth, Camera: sfs.Camera{Fx: 500, Fy: 500}}, options, sfs.CPU())
		if (err == nil) != (len(depth.Values) == side) {
			t.Fatalf("%v: the error is %v", size, err)
		}
		if err == nil {
			if last, err := result.Probe(size.X-1, size.Y-1, sfs.FilteredLayer); err != nil || math.Abs(float64(last[0])-1) > 1e-3 {
				t.Errorf("%v: the last pixel is %v, %v", size, last, err)
			}
			result.Release()
		}
	}
}

func TestSizeLimitDownsamplesWithinSurfaces(t *testing.T) {
	f := scene.Step().Frame(240, 180)
	near, far := f.Depth.At(0, 0, 0), f.Depth.At(239, 0, 0)
	options := sfs.DefaultOptions()
	options.SizeLimit, options.Iterations = 67, 0
	result, err := sfs.Refine(t.Context(), f, options, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer result.Release()
	depth, err := result.Read(sfs.DepthLayer)
	if err != nil || result.Frame != f || depth.Width != 67 || depth.Height != 50 || result.Camera != f.Camera.Scaled(67.0/240, 50.0/180) {
		t.Fatalf("the result is %dx%d with the camera %v: %v", result.Width, result.Height, result.Camera, err)
	}
	for i, z := range depth.Values {
		if math.Abs(float64(z-near)) > 1e-5 && math.Abs(float64(z-far)) > 1e-5 {
			t.Fatalf("pixel %d has the depth %g, between the surfaces at %g and %g", i, z, near, far)
		}
	}
}

func TestMemoryEstimateBoundsTheSolve(t *testing.T) {
	f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(96, 72), 1)
	f.Previous, f.Albedo, f.Truth = f.Truth, f.Image, nil
	for _, energy := range []sfs.Energy{sfs.Robust, sfs.Wu} {
		for _, method := range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
			options := sfs.DefaultOptions()
			options.Energy, options.Solver, options.LinearIterations = energy, method, 2
			solver, err := sfs.NewSolver(f, options, sfs.CPU())
			var peak int64
			for err == nil && solver.Stopped() == sfs.Running {
				err = solver.StepStage()
				peak = max(peak, solver.Bytes())
			}
			if err != nil {
				t.Fatal(err)
			}
			solver.Close()
			// Another back end's estimate is the host's share alone.
			if estimate := sfs.EstimateHostBytes(f, options, sfs.CPU()) - sfs.EstimateHostBytes(f, options, nil); peak > estimate {
				t.Errorf("%s with %s holds %d bytes, but its PeakImageCount allows %d", energy, method, peak, estimate)
			}
		}
	}
}
