package sfs_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func solveAndRead(t *testing.T, f *sfs.Frame, energy sfs.Energy, iterations int, layer *sfs.Layer) (*sfs.Snapshot, *sfs.Map) {
	t.Helper()
	options := sfs.DefaultOptions()
	options.Energy, options.Iterations = energy, iterations
	result, err := sfs.Refine(t.Context(), f, options, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer result.Release()
	values, err := result.Read(layer)
	if err != nil {
		t.Fatal(err)
	}
	return result, values
}

func TestFirstErrorIsThatOfTheSensorDepth(t *testing.T) {
	exact := scene.Bumpy().Frame(96, 72)
	noisy := scene.DefaultSensor.Observe(exact, 1)
	external, err := sfs.NewDepthSnapshot(noisy, noisy.Depth, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	external.Release()
	for _, energy := range []sfs.Energy{sfs.Robust, sfs.Wu} {
		result, depth := solveAndRead(t, exact, energy, 0, sfs.DepthLayer)
		if first := *result.Records[0].Error; first.Normal > 1e-4 || first.Depth != 0 || !slices.Equal(depth.Values, exact.Depth.Values) {
			t.Errorf("%s: the truth itself has the error %+v, or no step changed it", energy, first)
		}
		if result, _ = solveAndRead(t, noisy, energy, 3, sfs.DepthLayer); *result.Records[0].Error != *external.Accuracy() {
			t.Errorf("%s: the first error is %+v, expected %+v", energy, *result.Records[0].Error, *external.Accuracy())
		}
	}
}

// Nearest-neighbour enlargement turns a slope into stairs, and a steep one into discontinuities.
func TestInputOfASmallDepthIsTheSensorSurface(t *testing.T) {
	for _, zoom := range []int{2, 7} {
		wall := scene.World{Solids: []scene.Solid{{Shape: scene.Wall(r3.Vec{Z: 1}, r3.Vec{X: 0.4, Y: -1, Z: -1}), Paint: scene.Plain(1, 1, 1)}}}
		large := wall.Frame(32*zoom, 24*zoom)
		f := wall.Render(32, 24, large.Camera.Scaled(1/float64(zoom), 1/float64(zoom)), wall.Pose).Frame
		f.Image, f.Truth = large.Image, large.Truth
		result, input := solveAndRead(t, f, sfs.Robust, 1, sfs.InputLayer)
		for i, z := range input.Values {
			if expected := large.Depth.Values[i]; math.Abs(float64(z/expected-1)) > 0.01 {
				t.Fatalf("zoom %d: pixel %d has the depth %g, expected %g", zoom, i, z, expected)
			}
		}
		if first := result.Records[0].Error.Normal; first > 1 {
			t.Errorf("zoom %d: an exact plane has a first error of %.2f°", zoom, first)
		}
	}
}

func TestDepthSnapshotKeepsAnExternalDepthUntouched(t *testing.T) {
	f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1)
	depth := scene.Bumpy().Frame(128, 96).Depth
	snapshot, err := sfs.NewDepthSnapshot(f, depth, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	var names []string
	for _, layer := range sfs.Layers {
		values, err := snapshot.Read(layer)
		if err == nil {
			names = append(names, layer.Name)
		}
		if layer == sfs.DepthLayer && (err != nil || !slices.Equal(values.Values, depth.Values)) {
			t.Errorf("the depth was changed: %v", err)
		}
	}
	if expected := []string{"input", "depth", "difference", "normals", "image", "truth", "depth-error", "normal-error"}; !slices.Equal(names, expected) {
		t.Errorf("the layers are %v, expected %v", names, expected)
	}
}
