package scan

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/scantest"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// mapPoses returns copies of the frames with changed poses.
func mapPoses(frames st.Frames, change func(i int, p pose.Pose) pose.Pose) (changed st.Frames) {
	for i, f := range frames {
		changed = append(changed, new(*f))
		changed[i].Pose = new(change(i, *f.Pose))
	}
	return changed
}

func expressIn(c tracking.Convention, p pose.Pose) pose.Pose {
	p = tracking.Convention{OpenGLAxes: c.OpenGLAxes}.Convert(p)
	for axis := range p.T {
		p.T[axis] *= map[string]float64{"": 1, "cm": 100, "mm": 1000}[c.Unit]
	}
	return tracking.Convention{WorldToCamera: c.WorldToCamera}.Convert(p)
}

func expectConventionsDetected(t *testing.T, frames st.Frames) {
	for _, expected := range []tracking.Convention{
		{}, {WorldToCamera: true}, {OpenGLAxes: true}, {Unit: "mm"}, {Unit: "cm"}, {WorldToCamera: true, OpenGLAxes: true, Unit: "mm"},
	} {
		p := pipeline{Settings: newRawSettings(0), frames: mapPoses(frames, func(_ int, p pose.Pose) pose.Pose { return expressIn(expected, p) })}
		if err := p.calibrate(t.Context()); err != nil || p.calibration.Convention != expected {
			t.Errorf("poses that are %s are read as %s (error %v)", expected, p.calibration.Convention, err)
		}
	}
}

func TestPoseConventionIsDetected(t *testing.T) {
	expectConventionsDetected(t, st.TableFrames(8))
	tilt := pose.FromRotationVector([3]float64{0.4, 0.1, -0.7})
	room := st.RenderFrames(scantest.SmallRoom.BuildWorld(), scene.Sensor{Noise: 0.2}, 128, 96, scantest.SmallRoom.ListPoses(0, 10, 6))
	expectConventionsDetected(t, mapPoses(room, func(_ int, p pose.Pose) pose.Pose { return tilt.Mul(p) }))
}

func TestPoseConventionIsDetectedOnTexturedWall(t *testing.T) {
	wall := scene.World{Light: sfs.Light{1}, Solids: []scene.Solid{{Shape: scene.Wall(r3.Vec{Z: 1}, r3.Vec{Z: -1}), Paint: scantest.NewMosaic(0.15)}}}
	var poses []pose.Pose
	for i := range 5 {
		poses = append(poses, pose.FromTranslation([3]float64{0.06 * float64(i), 0.04 * float64(i), 0}))
	}
	frames := st.RenderFrames(wall, scene.Sensor{Noise: 0.2}, 128, 96, poses)
	expectConventionsDetected(t, mapPoses(frames, func(_ int, p pose.Pose) pose.Pose { return pose.FromRotationVector([3]float64{0.3, 1, 0}).Mul(p) }))
}

func TestPoseConventionIsDetectedOnRealFrames(t *testing.T) {
	expectConventionsDetected(t, st.ReadFrames(t, testkit.Data(t, "sequence"))[10:16])
}

func TestConvertedPosesAreFusedAndReported(t *testing.T) {
	frames, convention := st.TableFrames(6), tracking.Convention{WorldToCamera: true, Unit: "mm"}
	m := runScan(t, mapPoses(frames, func(_ int, p pose.Pose) pose.Pose { return expressIn(convention, p) }), newRawSettings(0.02))
	for i, r := range m.FrameResults() {
		if pose.Distance(r.Pose.T, frames[i].Pose.T) > 1e-9 {
			t.Errorf("frame %d is fused at %v, expected %v", i, r.Pose.T, frames[i].Pose.T)
		}
	}
	if text := strings.Join(m.Calibration().Describe(), " "); !strings.Contains(text, "world-to-camera, in mm") {
		t.Errorf("the description is %q", text)
	}
}

func TestContradictedPosesAreRefusedUnlessTracked(t *testing.T) {
	frames, random := st.TableFrames(10), rand.New(rand.NewPCG(1, 1))
	for name, change := range map[string]func(int, pose.Pose) pose.Pose{
		"in inches": func(_ int, p pose.Pose) pose.Pose {
			p.T = [3]float64{p.T[0] / 0.0254, p.T[1] / 0.0254, p.T[2] / 0.0254}
			return p
		},
		"of a body frame": func(_ int, p pose.Pose) pose.Pose {
			return p.Mul(pose.FromRotationVector([3]float64{1.209, -1.209, 1.209}))
		},
		"random": func(_ int, p pose.Pose) pose.Pose {
			return p.Mul(pose.FromRotationVector([3]float64{random.NormFloat64() / 5, random.NormFloat64() / 5, 0}))
		},
	} {
		wrong, settings := mapPoses(frames, change), newRawSettings(0.02)
		var m Model
		if err := m.Run(t.Context(), wrong, settings, func(FrameEvent) {}); !errors.Is(err, tracking.ErrInconsistentPoses) {
			t.Errorf("poses %s: error %v", name, err)
		}
		m.Close()
		settings.Track = true
		results := runScan(t, wrong, settings).FrameResults()
		actual, expected := results[0].Pose.Inverse().Mul(results[9].Pose), frames[0].Pose.Inverse().Mul(*frames[9].Pose)
		if distance := pose.Distance(actual.T, expected.T); !(distance < 0.005) {
			t.Errorf("poses %s: tracking ends %g m off", name, distance)
		}
	}
}

func TestPosesThatCannotBeCheckedAreKept(t *testing.T) {
	room := scantest.SmallRoom.BuildWorld()
	for name, poses := range map[string][]pose.Pose{"without overlap": scantest.SmallRoom.ListPoses(0, 90, 4), "without motion": scantest.SmallRoom.ListPoses(20, 0, 4)} {
		m := runScan(t, st.RenderFrames(room, scene.Sensor{Noise: 0.2}, 128, 96, poses), newRawSettings(0.05))
		if sentences := m.Calibration().Describe(); sentences != nil {
			t.Errorf("frames %s: %q", name, sentences)
		}
	}
}

// On surfaces that look the same from everywhere, shrinking the motion increases the overlap.
func TestCorrectPosesAreKeptInSelfSimilarScenes(t *testing.T) {
	for name, frames := range map[string]st.Frames{
		"a wall":             renderWallScan(scene.Plain(0.5, 0.5, 0.5)),
		"a sphere":           st.RenderFrames(scene.Sphere(sfs.Light{1}), scene.Sensor{Noise: 0.2}, 128, 96, st.OrbitPoses(pose.Identity(), [3]float64{0, 0, 1}, 20, 8)),
		"a large bumpy ball": st.RenderFrames(scene.Painted(), scene.DefaultSensor, 320, 240, st.OrbitPoses(pose.Identity(), [3]float64{0, 0, 1}, 30, 8)),
		"a bumpy ball":       st.RenderFrames(scene.Bumpy(), scene.DefaultSensor, 128, 96, st.OrbitPoses(pose.Identity(), [3]float64{0, 0, 1}, 45, 8)),
	} {
		p := pipeline{Settings: newRawSettings(0), frames: frames}
		if err := p.calibrate(t.Context()); err != nil || p.calibration.Describe() != nil {
			t.Errorf("%s: %q (error %v)", name, p.calibration.Describe(), err)
		}
	}
}

func TestSharedCaptureWithOpenGLPoses(t *testing.T) {
	m := runScan(t, st.ReadFrames(t, testkit.Data(t, "captures/opengl-poses/input")), newRawSettings(0.02))
	if vertexCount := len(extractMesh(t, m).Positions); !m.Calibration().Convention.OpenGLAxes || vertexCount < 20_000 || vertexCount > 24_000 {
		t.Errorf("the poses are read as %s, and give %d vertices; expected about 22,000", m.Calibration().Convention, vertexCount)
	}
}

func TestLargePoseOffsetMovesTheSameMesh(t *testing.T) {
	frames := st.TableFrames(4)
	expected := extractMesh(t, runScan(t, frames, newRawSettings(0.01)))
	for _, offset := range [][3]float64{{500_124, 5_400_000, 82}, {-4_052_052, 4_212_836, -2_545_104}} { // whole blocks
		moved := mapPoses(frames, func(_ int, p pose.Pose) pose.Pose { return pose.FromTranslation(offset).Mul(p) })
		actual := extractMesh(t, runScan(t, moved, newRawSettings(0.01)))
		if len(actual.Positions) != len(expected.Positions) {
			t.Fatalf("offset %v: %d vertices, expected %d", offset, len(actual.Positions), len(expected.Positions))
		}
		for i, p := range actual.Positions {
			for axis, c := range p {
				if d := actual.Origin[axis] - offset[axis] + float64(c) - float64(expected.Positions[i][axis]); d > 1e-5 || d < -1e-5 {
					t.Fatalf("offset %v: vertex %d is %g m off", offset, i, d)
				}
			}
		}
	}
}
