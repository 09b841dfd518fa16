//go:build cuda

package gpu

import (
	"errors"
	"reflect"
	"testing"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/bundle/bundletest"
	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

func TestBundleConformance(t *testing.T) { bundletest.Run(t, requireGPU(t)) }

// shortLaunches splits each factorisation into many launches.
type shortLaunches struct {
	*backend
	module *cuda.Module
}

func (b shortLaunches) NewBundleStepper(system *kernel.System) (bundle.Stepper, error) {
	return b.newBundleStepper(system, b.module, 200)
}

func TestBundleConformanceOnSmallGPU(t *testing.T) {
	b := newSmallGPU(t)
	bundletest.Run(t, shortLaunches{b, b.context.Load(cuda.Code{PTX: loadEmbeddedCode("bundle").PTX})})
}

func TestBundleReportsExhaustedGPUMemory(t *testing.T) {
	b, options := requireGPU(t), bundle.DefaultOptions()
	p := bundletest.Perturb(bundletest.Route{PoseCount: 400, LandmarksPerPose: 100, Kinds: []bundle.Kind{bundle.Stereo}}.Generate())
	before := bundletest.Clone(p)
	options.Backend, options.TargetChi2 = b, 1e-3
	release := allocateAllMemory(t, b)
	_, err := bundle.Solve(t.Context(), p, options)
	if release(); !errors.Is(err, sfs.ErrBackend) || !reflect.DeepEqual(p, before) {
		t.Fatalf("error %v, expected ErrBackend and an unchanged problem", err)
	}
	if result, err := bundle.Solve(t.Context(), p, options); err != nil || result.Stop != bundle.TargetReached {
		t.Errorf("after the failure: result %+v, error %v", result, err)
	}
}

func BenchmarkBundle(b *testing.B) { bundletest.RunBenchmarks(b, requireGPU(b)) }
