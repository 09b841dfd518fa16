package sequence_test

import (
	"math"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// measureFlicker refines frames in order, and returns the mean change from one to the next, once the first two have
// passed: of the depth in footprints, and of the normals in degrees.
func measureFlicker(t *testing.T, frames st.Frames, temporal float64) (depth, normals float64) {
	o := sfs.DefaultOptions()
	o.SetWeight("temporal", temporal)
	var propagated *sequence.TemporalState
	var last [2]*sfs.Map
	count := 0.0
	for i, f := range frames {
		frame := f.Frame
		if propagated != nil {
			frame = propagated.Apply(frame, nil)
		}
		s := refine(t, frame, o)
		propagated = newState(t, s, nil)
		var now [2]*sfs.Map
		for k, layer := range []*sfs.Layer{sfs.DepthLayer, sfs.NormalsLayer} {
			var err error
			if now[k], err = s.Read(layer); err != nil {
				t.Fatal(err)
			}
		}
		for p := 0; i > 2 && p < len(now[0].Values); p++ {
			cos := 0.0
			for c := range 3 {
				cos += float64(now[1].Plane(c)[p] * last[1].Plane(c)[p])
			}
			if z := float64(now[0].Values[p]); z > 0 && !math.IsNaN(cos) {
				depth += math.Abs(z-float64(last[0].Values[p])) * s.Camera.Fx / z
				normals += math.Acos(min(cos, 1)) * 180 / math.Pi
				count++
			}
		}
		last = now
	}
	return depth / count, normals / count
}

func TestTemporalTermHalvesFlicker(t *testing.T) {
	for name, world := range map[string]scene.World{"bumpy": scene.Bumpy(), "table": scene.Table()} {
		frames := st.RenderFrames(world, scene.DefaultSensor, 200, 150, slices.Repeat([]pose.Pose{world.Pose}, 7))
		depth0, normals0 := measureFlicker(t, frames, 0)
		depth, normals := measureFlicker(t, frames, 1)
		t.Logf("%s: depth %.3f to %.3f footprints, normals %.2f to %.2f degrees", name, depth0, depth, normals0, normals)
		if !(depth <= depth0/2 && normals <= normals0/2) {
			t.Errorf("%s: the flicker is not halved", name)
		}
	}
}

// A propagated surface that lagged behind the camera, or blurred, would show as error. The light is
// given, so that its fit has no effect.
func TestTemporalStateLowersErrorUnderMotion(t *testing.T) {
	world := scene.Bumpy()
	var propagated *sequence.TemporalState
	var played, alone *sfs.Snapshot
	for i, cameraToWorld := range st.OrbitPoses(pose.Identity(), [3]float64{0, 0, 1}, 1.3, 5) {
		frame := scene.DefaultSensor.Observe(world.Render(200, 150, scene.Camera(200, 150), cameraToWorld).Frame, uint64(i))
		o := sfs.DefaultOptions()
		o.Light = sequence.RotateLight(world.Light, cameraToWorld)
		if i == 4 {
			alone = refine(t, frame, o)
		}
		if propagated != nil {
			frame = propagated.Apply(frame, nil)
		}
		played = refine(t, frame, o)
		propagated = newState(t, played, nil)
	}
	got, without := *played.Records[played.Iteration].Error, *alone.Records[alone.Iteration].Error
	t.Logf("played %+v, alone %+v", got, without)
	if !(got.Normal < without.Normal && got.Depth < without.Depth) {
		t.Error("the last frame is no better for the ones before it")
	}
}

func TestLongPlaybackDoesNotDrift(t *testing.T) {
	still := scene.Bumpy().Frame(200, 150)
	var propagated *sequence.TemporalState
	var errors []float64
	for i := range 100 {
		frame := scene.DefaultSensor.Observe(still, uint64(i))
		if propagated != nil {
			frame = propagated.Apply(frame, nil)
		}
		s := refine(t, frame, sfs.DefaultOptions())
		propagated, errors = newState(t, s, nil), append(errors, s.Records[s.Iteration].Error.Normal)
	}
	if worst := slices.Max(errors[90:]); worst > errors[0] {
		t.Errorf("the normal error grew from %.2f to %.2f degrees", errors[0], worst)
	}
}
