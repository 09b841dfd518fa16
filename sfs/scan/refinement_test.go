package scan

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// measureNormalError returns the mean angle in degrees between a mesh's normals and a shape's.
func measureNormalError(m *export.Mesh, shape scene.Shape) (mean float64) {
	for i, p := range m.Positions {
		at, n := r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])}, m.Normals[i]
		truth := r3.Gradient(at, r3.Vec{X: 1e-5, Y: 1e-5, Z: 1e-5}, shape)
		mean += math.Acos(min(1, r3.Cos(truth, r3.Vec{X: float64(n[0]), Y: float64(n[1]), Z: float64(n[2])})))
	}
	return mean / float64(len(m.Positions)) * 180 / math.Pi
}

// measureDistanceError returns the mean distance in millimetres from a mesh's vertices to a shape.
func measureDistanceError(m *export.Mesh, shape scene.Shape) (mean float64) {
	for _, p := range m.Positions {
		mean += math.Abs(shape(r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])}))
	}
	return 1000 * mean / float64(len(m.Positions))
}

func TestRefinedFramesFuseToBetterNormals(t *testing.T) {
	for _, c := range []struct {
		name     string
		world    scene.World
		sensor   scene.Sensor
		maxRatio float64
	}{
		{"plain", scene.Bumpy(), scene.DefaultSensor, 0.85},
		{"painted", scene.Painted(), scene.DefaultSensor, 0.85},
		{"painted, sharp noisy depth", scene.Painted(), scene.Sensor{Noise: 0.3}, 1},
		{"painted, exact depth", scene.Painted(), scene.Sensor{}, 1.02},
	} {
		frames, shape := st.RenderFrames(c.world, c.sensor, 320, 240, st.OrbitPoses(pose.Identity(), [3]float64{0, 0, 1}, 30, 12)), c.world.Solids[0].Shape
		settings := newRawSettings(0)
		raw := extractMesh(t, runScan(t, frames, settings))
		settings.Raw = false
		refined := extractMesh(t, runScan(t, frames, settings))
		rawError, refinedError := measureNormalError(raw, shape), measureNormalError(refined, shape)
		t.Logf("%s: %.2f degrees and %.3f mm raw, %.2f degrees and %.3f mm refined", c.name, rawError, measureDistanceError(raw, shape), refinedError, measureDistanceError(refined, shape))
		if !(refinedError <= c.maxRatio*rawError) {
			t.Errorf("%s: the refined normal error exceeds %g times the raw one", c.name, c.maxRatio)
		}
		if !(measureDistanceError(refined, shape) <= c.maxRatio*measureDistanceError(raw, shape)) {
			t.Errorf("%s: the refined distance exceeds %g times the raw one", c.name, c.maxRatio)
		}
	}
}
