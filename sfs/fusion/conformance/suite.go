// Package conformance holds the tests that a volume passes on every back end.
package conformance

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

// Run tests volumes on the device, or on the CPU where it is nil.
func Run(t *testing.T, device voxel.Device) {
	for _, c := range []struct {
		name string
		test func(fixture)
	}{
		{"EmptyVolume", testEmptyVolume},
		{"EmptyFrame", testEmptyFrame},
		{"UnusualSizes", testUnusualSizes},
		{"UnknownColour", testUnknownColour},
		{"MemoryLimit", testMemoryLimit},
		{"Extraction", testExtraction},
		{"Raycast", testRaycast},
		{"DepthStep", testDepthStep},
		{"FarFromOrigin", testFarFromOrigin},
		{"RepeatedViews", testRepeatedViews},
		{"InterleavedVolumes", testInterleavedVolumes},
		{"AgreesWithCPU", testAgreesWithCPU},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(fixture{t, device}) })
	}
}

// voxelSize is the voxel size of all tests. A pixel is about two thirds as wide on the ball.
const voxelSize = 0.01

const radius = 0.25 // of the ball

var (
	viewport = fusion.Viewport{Camera: scene.Camera(150, 113), Width: 150, Height: 113}
	centre   = r3.Vec{X: 0.03, Y: -0.02, Z: 0.01}
	albedo   = [3]float64{0.6, 0.3, 0.1}
	ball     = scene.World{Solids: []scene.Solid{{Shape: scene.Ball(centre, radius), Paint: scene.Plain(albedo[0], albedo[1], albedo[2])}}, Light: [9]float64{1}}
)

// fixture is a test and the device under it.
type fixture struct {
	*testing.T
	device voxel.Device
}

func (f fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) newVolume(g fusion.Grid) *fusion.Volume {
	f.Helper()
	v, err := fusion.NewVolume(g, f.device)
	f.requireNoError(err)
	f.Cleanup(v.Close)
	return v
}

func (f fixture) renderView(w scene.World, from pose.Pose) *fusion.View {
	f.Helper()
	frame := w.Render(viewport.Width, viewport.Height, viewport.Camera, from).Frame
	view, err := fusion.NewView(frame.Depth, frame.Image, frame.Camera)
	f.requireNoError(err)
	return view
}

// listOrbitPoses returns poses that see the ball from all sides.
func listOrbitPoses() (poses []pose.Pose) {
	const n = 14
	for i := range n {
		y := 1 - (2*float64(i)+1)/n
		sin, cos := math.Sincos(2.4 * float64(i))
		poses = append(poses, pose.LookAt([3]float64{cos * math.Sqrt(1-y*y), y, sin * math.Sqrt(1-y*y)}, [3]float64{}, [3]float64{0, -1, 0}))
	}
	return poses
}

// fuseBall returns a volume that has seen the whole ball, in a world moved by shift.
func (f fixture) fuseBall(shift pose.Pose) *fusion.Volume {
	v := f.newVolume(fusion.Grid{VoxelSize: voxelSize})
	for _, from := range listOrbitPoses() {
		f.requireNoError(v.Integrate(f.renderView(ball, from), shift.Mul(from)))
	}
	return v
}

func (f fixture) extractSurface(v *fusion.Volume) *fusion.Surface {
	f.Helper()
	s, err := v.Extract()
	f.requireNoError(err)
	return s
}

func (f fixture) raycast(v *fusion.Volume, from pose.Pose) *fusion.RaycastResult {
	f.Helper()
	p, err := v.Raycast(viewport, from)
	f.requireNoError(err)
	return p
}

// expectQuantile fails unless the values' quantile is at most limit.
func (f fixture) expectQuantile(quantity string, values []float64, quantile, limit float64) {
	f.Helper()
	if len(values) == 0 || slices.ContainsFunc(values, math.IsNaN) {
		f.Fatalf("%s: there are no values, or some are NaN", quantity)
	}
	slices.Sort(values)
	if actual := values[int(quantile*float64(len(values)-1))]; actual > limit {
		f.Errorf("%s: %g at the quantile %g, expected at most %g", quantity, actual, quantile, limit)
	}
}

func toVec[T float32 | float64](p [3]T) r3.Vec {
	return r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])}
}

func measureAngle(a, b r3.Vec) float64 { return math.Acos(min(1, r3.Cos(a, b))) * 180 / math.Pi }
