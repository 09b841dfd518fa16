//go:build cuda

package gpu

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/scene"
)

// deviceRecorder keeps the last device that it opened.
type deviceRecorder struct {
	*backend
	last *device
}

func (r *deviceRecorder) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := r.backend.Open(layout, tiles)
	if err == nil {
		r.last = d.(*device)
	}
	return d, err
}

// newFrameWithHoles has rectangular holes, which may leave whole tiles inactive. Its background reaches the border.
func newFrameWithHoles(width, height, holeCount int, hasBackground bool) *sfs.Frame {
	f, random := scene.DefaultSensor.Observe(scene.Bumpy().Frame(width, height), 1), rand.New(rand.NewPCG(1, uint64(width)))
	if background := slices.Max(f.Depth.Values); hasBackground {
		for i, z := range f.Depth.Values {
			f.Depth.Values[i] = cmp.Or(z, background)
		}
	}
	for range holeCount {
		left, top, holeWidth, holeHeight := random.IntN(width), random.IntN(height), random.IntN(100), random.IntN(12)
		for y := top; y < min(top+holeHeight, height); y++ {
			clear(f.Depth.Values[y*width+left : y*width+min(left+holeWidth, width)])
		}
	}
	return f
}

func TestPatchesGiveTheDepthOfTiles(t *testing.T) {
	requireGPU(t)
	// Counts of CG steps, with 0 for L-BFGS. Beside a background, long solves amplify rounding on any back end.
	short, long := []int{0, 10}, []int{0, compute.RestartInterval + 3}
	for _, c := range []struct {
		frame            *sfs.Frame
		maxPatchCount    int
		linearIterations []int
	}{
		{newFrameWithHoles(37, 29, 0, false), 3, long},
		{newFrameWithHoles(200, 150, 30, false), 132, long},
		{newFrameWithHoles(96, 90, 6, true), 8, short},
		{newFrameWithHoles(333, 250, 90, true), 132, short},
		{newFrameWithHoles(96, 156, 9, true), 6, []int{0}}, // too tall for the inputs to be resident
	} {
		f := c.frame
		// With equal grids, the stages round alike.
		newRecorder := func(maxSharedBytes int) *deviceRecorder {
			b := must(newBackend(loadEmbeddedCode))(t)
			b.multiprocessors, b.maxSharedBytes = min(c.maxPatchCount, b.multiprocessors), maxSharedBytes
			return &deviceRecorder{backend: b}
		}
		withPatches, withTiles := newRecorder(math.MaxInt), newRecorder(0)
		for _, linearIterations := range c.linearIterations {
			t.Run(fmt.Sprintf("%dx%d with %d CG steps", f.Depth.Width, f.Depth.Height, linearIterations), func(t *testing.T) {
				o := sfs.DefaultOptions()
				if o.Energy, o.Iterations = sfs.Wu, 4; linearIterations > 0 {
					o.Solver, o.LinearIterations = sfs.GaussNewton, linearIterations
				}
				solve := func(b *deviceRecorder) (depth []float32, energy float64) {
					s := must(sfs.Refine(t.Context(), f, o, b))(t)
					defer s.Release()
					return must(s.Read(sfs.DepthLayer))(t).Values, s.Records[len(s.Records)-1].Energy
				}
				depth, energy := solve(withPatches)
				expected, expectedEnergy := solve(withTiles)
				if withTiles.last.patches.round != 0 {
					t.Fatal("the minimiser used patches without shared memory")
				}
				if withPatches.last.patches.round == 0 {
					t.Skip("the patches exceed this GPU's shared memory")
				}
				var maxDifference float64 // in footprints
				for i, z := range expected {
					maxDifference = max(maxDifference, math.Abs(float64(depth[i]-z))*f.Camera.Fx/max(float64(z), 1e-9))
				}
				if !(maxDifference < 0.01 && math.Abs(energy/expectedEnergy-1) < 1e-4) {
					t.Errorf("the depth differs by %g footprints, and the energy is %g, expected %g", maxDifference, energy, expectedEnergy)
				}
			})
		}
	}
}
