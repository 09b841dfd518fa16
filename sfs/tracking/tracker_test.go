package tracking_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/scantest"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/sfs/tracking"
)

var sensor = scene.Sensor{Noise: 0.25, Grain: 1, Step: 0.3}

func renderFrames(world scene.World, poses []pose.Pose) st.Frames {
	return st.RenderFrames(world, sensor, 128, 96, poses)
}

// trackFrames gives the first frame its true pose, and the others theirs as priors if usePriors is set.
func trackFrames(t *testing.T, frames st.Frames, usePriors bool) *tracking.Trajectory {
	t.Helper()
	tracker := new(tracking.Tracker)
	for i, f := range frames {
		prior := f.Pose
		if i > 0 && !usePriors {
			prior = nil
		}
		if _, err := tracker.Add(i, tracking.NewFrame(f.Frame, nil), prior); err != nil && !errors.Is(err, tracking.ErrLost) {
			t.Fatal(err)
		}
	}
	trajectory, err := tracker.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return trajectory
}

// expectPoses checks that the frames at lostIndices are lost, and all others within tolerance metres.
func expectPoses(t *testing.T, trajectory *tracking.Trajectory, frames st.Frames, tolerance float64, lostIndices ...int) {
	t.Helper()
	for i, f := range trajectory.Frames {
		if slices.Contains(lostIndices, i) {
			if !errors.Is(f.Err, tracking.ErrLost) {
				t.Errorf("frame %d: error %v, expected ErrLost", i, f.Err)
			}
		} else if distance := pose.Distance(f.Pose.T, frames[i].Pose.T); f.Err != nil || !(distance < tolerance) {
			t.Errorf("frame %d is %.1f mm from its true position (error %v)", i, 1000*distance, f.Err)
		}
	}
}

func TestTrackingIsAccurateAndRepeatable(t *testing.T) {
	frames := st.TableFrames(12)
	trajectory := trackFrames(t, frames, false)
	expectPoses(t, trajectory, frames, 0.003)
	if !reflect.DeepEqual(trajectory, trackFrames(t, frames, false)) {
		t.Error("two runs differ")
	}
}

func TestLoopClosureCutsDriftFivefold(t *testing.T) {
	room := scantest.Room{PathRadius: 3.8} // 24 m of path
	frames := st.RenderFrames(room.BuildWorld(), scene.DefaultSensor, 128, 96, room.ListPoses(0, 2.5, 145))
	trajectory := trackFrames(t, frames, false)
	expectPoses(t, trajectory, frames, 0.05)
	last := trajectory.Frames[len(frames)-1]
	before, after := pose.Distance(last.OdometryPose.T, frames[0].Pose.T), pose.Distance(last.Pose.T, frames[0].Pose.T)
	var odometry, adjusted, truth [][3]float64
	for i, f := range trajectory.Frames {
		odometry, adjusted, truth = append(odometry, f.OdometryPose.T), append(adjusted, f.Pose.T), append(truth, frames[i].Pose.T)
	}
	_, odometryError := pose.Align(odometry, truth)
	_, adjustedError := pose.Align(adjusted, truth)
	t.Logf("drift at the end %.1f mm before and %.1f mm after; RMS path error %.1f and %.1f mm; chi2 %.3g", 1000*before, 1000*after, 1000*odometryError, 1000*adjustedError, trajectory.Chi2)
	if !(after < before/5 && adjustedError < min(odometryError/2, 0.007)) || trajectory.Chi2[len(trajectory.Chi2)-1] >= trajectory.Chi2[0] {
		t.Error("expected a fifth of the drift, half the path error and under 7 mm of it, and a smaller chi2")
	}
}

// Two identical bays, 4 m apart, are joined by a wall with its own paint.
func TestIdenticalRoomsAreNotMerged(t *testing.T) {
	const period = 4
	mosaic := scantest.NewMosaic(0.15)
	toFirstBay := func(p r3.Vec) r3.Vec {
		if p.X > period-1.3 {
			p.X -= period
		}
		return p
	}
	world := scene.World{Light: sfs.Light{0.9}}
	for _, shape := range []scene.Shape{
		scene.Wall(r3.Vec{Z: 1.6}, r3.Vec{Z: -1}), scene.Wall(r3.Vec{Y: 0.5}, r3.Vec{Y: -1}),
		scene.Ball(r3.Vec{X: 0.2, Y: 0.2, Z: 1.4}, 0.25), scene.Ball(r3.Vec{X: period + 0.2, Y: 0.2, Z: 1.4}, 0.25),
	} {
		world.Solids = append(world.Solids, scene.Solid{Shape: shape, Paint: func(p r3.Vec) [3]float64 { return mosaic(toFirstBay(p)) }})
	}
	var poses []pose.Pose
	for i := range 43 {
		poses = append(poses, pose.FromTranslation([3]float64{0.1 * float64(i), 0, 0}))
	}
	frames := renderFrames(world, poses)
	first, twin := tracking.NewFrame(frames[0].Frame, nil), tracking.NewFrame(frames[40].Frame, nil)
	if motion, err := tracking.EstimateMotion(twin, first, pose.Identity()); err != nil || motion.TranslationNorm() > 0.01 {
		t.Fatalf("the bays do not look alike: %v", err)
	}
	trajectory := trackFrames(t, frames, false)
	expectPoses(t, trajectory, frames, 0.1)
	if len(trajectory.Loops) > 0 {
		t.Errorf("false loops %v", trajectory.Loops)
	}
}

func listWallPoses(count int) (poses []pose.Pose) {
	for i := range count {
		at := pose.FromRotationVector([3]float64{0, 0, 0.01 * float64(i)})
		at.T = [3]float64{0.04 * float64(i), 0.01 * float64(i), 0}
		poses = append(poses, at)
	}
	return poses
}

func newWall(paint scene.Paint) scene.World {
	return scene.World{Light: sfs.Light{0.9}, Solids: []scene.Solid{{Shape: scene.Wall(r3.Vec{Z: 1}, r3.Vec{X: 0.1, Z: -1}), Paint: paint}}}
}

func TestTrackingHoldsOnTexturedWall(t *testing.T) {
	for _, world := range []scene.World{newWall(scantest.NewMosaic(0.1)), scene.Poster()} {
		frames := renderFrames(world, listWallPoses(12))
		for i, f := range frames { // automatic exposure
			for j := range f.Frame.Image.Values {
				f.Frame.Image.Values[j] *= 1 - 0.04*float32(i)
			}
		}
		expectPoses(t, trackFrames(t, frames, false), frames, 1/frames[0].Frame.Camera.Fx) // one pixel on the wall
	}
}

func TestPlainWallIsLostUnlessPriorsAreGiven(t *testing.T) {
	frames := renderFrames(newWall(scene.Plain(0.5, 0.5, 0.5)), listWallPoses(4))
	expectPoses(t, trackFrames(t, frames, false), frames, 1e-9, 1, 2, 3)
	expectPoses(t, trackFrames(t, frames, true), frames, 1e-4)
}

func TestPriorsLinkViewsWithoutOverlap(t *testing.T) {
	frames := renderFrames(scantest.SmallRoom.BuildWorld(), append(scantest.SmallRoom.ListPoses(0, 90, 2), scantest.SmallRoom.ListPoses(270, 120, 2)...))
	expectPoses(t, trackFrames(t, frames, true), frames, 0.01)
}

func TestPriorsAreImproved(t *testing.T) {
	frames, truth := renderFrames(scantest.SmallRoom.BuildWorld(), scantest.SmallRoom.ListPoses(0, 12, 6)), st.Frames{}
	for i, f := range frames {
		truth = append(truth, new(*f))
		f.Pose = new(f.Pose.Mul(pose.FromTranslation([3]float64{0.03 * float64(i%2), 0, 0.01 * float64(i)})))
	}
	expectPoses(t, trackFrames(t, frames, true), truth, 0.008)
}

func TestRelocalizationAfterLoss(t *testing.T) {
	room := scantest.SmallRoom.BuildWorld()
	unrelated := renderFrames(scene.Bumpy(), []pose.Pose{pose.Identity()})
	empty := renderFrames(scene.World{}, []pose.Pose{pose.Identity()})
	frames := slices.Concat(renderFrames(room, scantest.SmallRoom.ListPoses(0, 8, 14)), unrelated, empty, renderFrames(room, scantest.SmallRoom.ListPoses(11, 5, 3)))
	expectPoses(t, trackFrames(t, frames, false), frames, 0.015, 14, 15)
}

func TestSegmentsAreJoinedWhereTheyMeet(t *testing.T) {
	room := scantest.SmallRoom.BuildWorld()
	first := renderFrames(room, scantest.SmallRoom.ListPoses(0, 8, 6))
	frames := slices.Concat(first, renderFrames(room, scantest.SmallRoom.ListPoses(140, -8, 15)))
	expectPoses(t, trackFrames(t, frames, false), frames, 0.02)
	frames = frames[:9]
	expectPoses(t, trackFrames(t, frames, false), frames, 0.01, 6, 7, 8)
}

func TestRevisitsAddNoKeyframes(t *testing.T) {
	forward := renderFrames(scantest.SmallRoom.BuildWorld(), scantest.SmallRoom.ListPoses(0, 6, 12))
	backward := slices.Clone(forward)
	slices.Reverse(backward)
	countKeyframes := func(repeatCount int) (count int) {
		for _, f := range trackFrames(t, slices.Repeat(slices.Concat(forward, backward), repeatCount), false).Frames {
			if f.Keyframe {
				count++
			}
		}
		return count
	}
	if short, long := countKeyframes(2), countKeyframes(6); long > short {
		t.Errorf("%d keyframes after 2 round trips, and %d after 6", short, long)
	}
}

func TestEstimateMotionFromDepth(t *testing.T) {
	table := scene.Table()
	expected := pose.FromRotationVector([3]float64{0.02, -0.03, 0.01}).Mul(pose.FromTranslation([3]float64{0.02, 0, -0.01}))
	reduce := func(at pose.Pose) *tracking.Frame {
		frame := table.Render(160, 120, scene.Camera(160, 120), at).Frame
		frame.Image = nil
		return tracking.NewFrame(frame, nil)
	}
	actual, err := tracking.EstimateMotion(reduce(table.Pose.Mul(expected)), reduce(table.Pose), pose.Identity())
	if d := actual.Inverse().Mul(expected); err != nil || d.TranslationNorm() > 1e-3 || d.RotationAngle() > 1e-3 {
		t.Errorf("the motion is off by %g m and %g radians (error %v)", d.TranslationNorm(), d.RotationAngle(), err)
	}
}

func TestDegenerateFrameSizesAreLost(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {67, 1}, {1, 67}, {17, 131}, {2, 2}, {5, 40000}} {
		frame := &sfs.Frame{Depth: sfs.NewMap(size[0], size[1], 1), Image: sfs.NewMap(3, 2, 1), Camera: sfs.Camera{Fx: 20, Fy: 21}}
		for i := range frame.Depth.Values {
			frame.Depth.Values[i] = 1
		}
		tracker := new(tracking.Tracker)
		_, firstErr := tracker.Add(0, tracking.NewFrame(frame, nil), nil)
		if _, err := tracker.Add(1, tracking.NewFrame(frame, nil), nil); firstErr != nil || !errors.Is(err, tracking.ErrLost) {
			t.Errorf("a %dx%d plane gives %v and %v", size[0], size[1], firstErr, err)
		}
		if color := tracking.EstimateColorCamera([]*tracking.EdgeSample{tracking.NewEdgeSample(frame)}); color != nil {
			t.Errorf("a %dx%d plane has the colour camera %v", size[0], size[1], color)
		}
	}
}
