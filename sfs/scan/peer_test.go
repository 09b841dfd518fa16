package scan

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/internal/scantest"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

const peerScript = "testdata/open3d_peer.py"

func TestMeshAgreesWithOpen3D(t *testing.T) {
	directory, python := testkit.Data(t, "sequence"), testkit.Python(t, "open3d,scipy")
	path := filepath.Join(t.TempDir(), "mesh.ply")
	st.WriteFiles(t, export.MeshFile(path, extractMesh(t, runScan(t, st.ReadFrames(t, directory), newRawSettings(0.01))), false))
	var seconds, forward, backward float64
	_, err := fmt.Sscan(testkit.Run(t, python, peerScript, directory, path), &seconds, &forward, &backward)
	requireNoError(t, err)
	t.Logf("%.2f mm to Open3D's mesh and %.2f mm back", 1000*forward, 1000*backward)
	if !(forward < 0.003 && backward < 0.003) {
		t.Error("the meshes are more than 3 mm apart")
	}
}

func TestTrackingFollowsTheGivenPoses(t *testing.T) {
	settings := newRawSettings(0.01)
	settings.Track = true
	m := runScan(t, st.ReadFrames(t, testkit.Data(t, "sequence")), settings)
	t.Log(m.Summary())
	for _, o := range m.FrameResults() {
		requireNoError(t, o.SkipReason)
	}
	if pathError, ok := m.MeasurePathError(); !ok || !(pathError < 0.03) {
		t.Error("the path is more than 3 cm from the given one")
	}
}

func TestLoopIsTrackedWithoutPoses(t *testing.T) {
	frames := st.ReadFrames(t, testkit.Data(t, "loop"))
	var given, estimated []pose.Pose
	var givenPath, estimatedPath [][3]float64
	for _, f := range frames {
		given, givenPath, f.Pose = append(given, *f.Pose), append(givenPath, f.Pose.T), nil
	}
	for _, r := range runScan(t, frames, newRawSettings(0.03)).FrameResults() {
		requireNoError(t, r.SkipReason)
		estimated, estimatedPath = append(estimated, r.Pose), append(estimatedPath, r.Pose.T)
	}
	_, pathError := pose.Align(estimatedPath, givenPath)
	before, after := scantest.MeasureDisagreement(frames, given), scantest.MeasureDisagreement(frames, estimated)
	t.Logf("path error %.1f mm RMS; frames disagree by %.1f mm under the given poses and %.1f mm under the estimated", 1000*pathError, 1000*before, 1000*after)
	if !(pathError < 0.035 && after < before) {
		t.Error("expected a path error below 35 mm and less disagreement than under the given poses")
	}
}

// BenchmarkIntegrate starts, as Open3D does, from decoded frames and an empty volume.
func BenchmarkIntegrate(b *testing.B) {
	directory, python := testkit.Data(b, "sequence"), testkit.Python(b, "open3d,scipy")
	frames := st.ReadFrames(b, directory)
	for b.Loop() {
		v, err := fusion.NewVolume(fusion.Grid{VoxelSize: 0.01}, nil)
		requireNoError(b, err)
		for _, f := range frames {
			view, err := fusion.NewView(f.Frame.Depth, f.Frame.Image, f.Frame.Camera)
			requireNoError(b, err)
			requireNoError(b, v.Integrate(view, *f.Pose))
		}
		v.Close()
	}
	chiaroSeconds, open3dSeconds := b.Elapsed().Seconds()/float64(b.N*len(frames)), 0.0
	_, err := fmt.Sscan(testkit.Run(b, python, peerScript, directory), &open3dSeconds)
	requireNoError(b, err)
	b.ReportMetric(1000*chiaroSeconds, "ms/frame")
	b.ReportMetric(1000*open3dSeconds, "open3d-ms/frame")
	b.ReportMetric(open3dSeconds/chiaroSeconds, "times-as-fast")
}

func BenchmarkTrackAndIntegrate(b *testing.B) {
	frames, settings := st.ReadFrames(b, testkit.Data(b, "sequence")), newRawSettings(0.01)
	settings.Track = true
	for b.Loop() {
		runScan(b, frames, settings).Close()
	}
	b.ReportMetric(1000*b.Elapsed().Seconds()/float64(b.N*len(frames)), "ms/frame")
}

func BenchmarkExtract(b *testing.B) {
	m := runScan(b, st.ReadFrames(b, testkit.Data(b, "sequence")), newRawSettings(0.01))
	for b.Loop() {
		extractMesh(b, m)
	}
}
