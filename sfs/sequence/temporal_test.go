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

func refine(t testing.TB, frame *sfs.Frame, o sfs.Options) *sfs.Snapshot {
	t.Helper()
	s, err := sfs.Refine(t.Context(), frame, o, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Release)
	return s
}

func newState(t testing.TB, s *sfs.Snapshot, cameraToWorld *pose.Pose) *sequence.TemporalState {
	t.Helper()
	c, err := sequence.NewTemporalState(s, cameraToWorld)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTemporalStateWarpsSurfaceAndLight(t *testing.T) {
	table := scene.Table()
	frames := st.RenderFrames(table, scene.Sensor{}, 240, 180, st.OrbitPoses(table.Pose, [3]float64{}, 3, 2))
	first, next, light := frames[0].Frame, frames[1].Frame, scene.DefaultLight
	for name, cameraToWorld := range map[string][2]*pose.Pose{"with poses": {frames[0].Pose, frames[1].Pose}, "without": {}} {
		got := sequence.NewExactTemporalState(first, light, cameraToWorld[0]).Apply(next, cameraToWorld[1])
		if got.Previous == nil || next.Previous != nil {
			t.Fatalf("%s: nothing was propagated, or the frame was changed", name)
		}
		var errs []float64
		for i, z := range got.Previous.Values {
			if truth := float64(next.Depth.Values[i]); z > 0 {
				errs = append(errs, math.Abs(float64(z)-truth)*next.Camera.Fx/truth)
			}
		}
		slices.Sort(errs)
		if n := len(errs); n < len(next.Depth.Values)*85/100 || errs[n/2] > 0.05 || errs[n*99/100] > 1 {
			t.Errorf("%s: %d pixels are propagated, off by %.3f footprints at the median and %.3f at 99%%", name, n, errs[n/2], errs[n*99/100])
		}
		n := [3]float64{0.48, -0.6, -0.64}
		old := frames[0].Pose.Inverse().Mul(*frames[1].Pose).Rotate(n)
		if a, b := got.PreviousLight.Shade(n[0], n[1], n[2]), light.Shade(old[0], old[1], old[2]); math.Abs(a-b) > 1e-3 {
			t.Errorf("%s: one surface has the shading %g, and had %g", name, a, b)
		}
	}
	if cut := scene.Bumpy().Frame(240, 180); sequence.NewExactTemporalState(first, light, nil).Apply(cut, nil) != cut {
		t.Error("a surface was propagated across a cut")
	}
}

func BenchmarkTemporalState(b *testing.B) {
	table := scene.Table()
	frames := st.RenderFrames(table, scene.DefaultSensor, 640, 480, st.OrbitPoses(table.Pose, [3]float64{}, 1, 2))
	c := newState(b, refine(b, frames[0].Frame, sfs.DefaultOptions()), nil)
	for b.Loop() {
		c.Apply(frames[1].Frame, nil)
	}
}
